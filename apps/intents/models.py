from django.db import models
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords

from apps.intents.catalogue import Intent
from apps.intents.patterns import validate_pattern


class IntentRule(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    position = models.PositiveIntegerField(_("position"), default=500, help_text=_("The first rule that matches wins."))
    intent = models.CharField(_("intent"), max_length=50, choices=Intent)
    pattern = models.TextField(
        _("pattern"),
        max_length=2000,
        validators=[validate_pattern],
        help_text=_("An RE2 regular expression, looked for anywhere in the message. Letter case is ignored."),
    )
    veto = models.TextField(
        _("veto words"),
        max_length=2000,
        blank=True,
        validators=[validate_pattern],
        help_text=_("Words or patterns separated by |. If the message has one, the rule is passed over."),
    )
    needs_destination = models.BooleanField(_("only if a destination is named"), default=False)
    needs_date = models.BooleanField(_("only if a date is named"), default=False)
    is_active = models.BooleanField(_("active"), default=True)
    history = HistoricalRecords()

    class Meta:
        verbose_name = _("intent rule")
        verbose_name_plural = _("intent rules")
        ordering = ["position", "id"]

    def __str__(self) -> str:
        return self.name
