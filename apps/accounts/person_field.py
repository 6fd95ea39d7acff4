"""Naming a colleague by typing, for those who may not browse the list of people."""

import re
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.fields import empty

from apps.accounts.models import User


class PersonField(serializers.CharField):
    """Takes a username, an employee number, an email address or a full name, and gives a `User`."""

    def run_validation(self, data: Any = empty) -> Any:
        text = super().run_validation(data)
        people = User.objects.filter(is_active=True)
        named = Q(username__iexact=text) | Q(employee_number=text) | Q(email__iexact=text) | Q(name__iexact=text)
        found = list(people.filter(username=text)) or list(people.filter(named)[:2])
        if len(found) == 1:
            return found[0]
        if found:
            problem = _("Several people are called “%(name)s”. Give the employee number or the username.")
        elif User.objects.filter(named).exists():
            problem = _("%(name)s has left the company. Name someone who works here.")
            text = str(User.objects.filter(named).latest("id"))
        else:
            problem = _("Nobody here is called “%(name)s”. Give the full name or the employee number.")
        raise serializers.ValidationError(problem % {"name": text})


def split_names(text: str) -> list[str]:
    return [name for name in re.split(r"[,，、;；\n]", text) if name.strip()]


def name_to_type(person: User) -> str:
    """What `PersonField` reads as this person: their name, unless it could be someone else's."""
    alike = User.objects.filter(Q(name__iexact=person.name) | Q(username__iexact=person.name))
    is_clear = split_names(person.name) == [person.name] and list(alike[:2]) == [person]
    return person.name if is_clear else person.username
