from typing import ClassVar

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.accounts.models.people import UserManager


class LeaverManager(UserManager):
    def get_queryset(self) -> QuerySet[User]:
        return super().get_queryset().filter(Q(is_active=False) | Q(left_on__isnull=False))


class Leaver(User):
    """Someone who has left or has a last day. The desk and finance may see these, and no other people."""

    objects: ClassVar[LeaverManager] = LeaverManager()

    class Meta:
        proxy = True
        verbose_name = _("leaver")
        verbose_name_plural = _("leavers")


def leaver_url(person: User) -> str:
    return reverse("admin:leaving_leaver_change", args=[person.pk])
