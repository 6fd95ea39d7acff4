"""A model's field as a column: how its values are written, and the ways in which people write them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from apps.core.tables.reader import Column, folded, spellings
from apps.core.text import shortened

_YES = {"1", "yes", "y", "true", "t", "on", "是", "真", "启用", "√", "✓", "✔"}
_NO = {"0", "no", "n", "false", "f", "off", "否", "假", "停用", "×", "✗"}
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[, ]\d{3})+(?:\.0+)?")


class FieldColumn:
    """For a field of text, a whole number, a choice, or yes and no."""

    def __init__(self, field: Any, aliases: Sequence[str] = ()) -> None:
        self.field, self.form_field = field, field.formfield()
        self.column = Column(field.name, field.verbose_name, aliases, not (field.blank or field.has_default()))
        self.labels = {str(code): str(label) for code, label in field.flatchoices}
        self.codes = spellings({str(code): label for code, label in field.flatchoices})

    def written(self, value: Any) -> str | int:
        if isinstance(value, bool):
            return _("Yes") if value else _("No")
        if value is None:
            return ""
        return self.labels.get(str(value), value if isinstance(value, int) else str(value))

    def read(self, text: str, record: models.Model) -> Any:
        """The value, checked as a form checks it. Raises ValidationError."""
        if not text and self.field.has_default():
            return getattr(record, self.field.name)
        return self.field.clean(self.form_field.clean(self._understood(text) if text else text), record)

    def _understood(self, text: str) -> str | bool:
        plain, shown = unicodedata.normalize("NFKC", text).casefold(), {"value": shortened(text, 40)}
        if self.labels:
            if (code := self.codes.get(folded(text))) is None:
                raise ValidationError(_("“%(value)s” is not one of the choices listed below.") % shown)
            return code
        if isinstance(self.field, models.BooleanField):
            if plain not in _YES | _NO:
                raise ValidationError(_("“%(value)s” is neither yes nor no.") % shown)
            return plain in _YES
        if isinstance(self.field, models.IntegerField):
            # A form would read 1.000 as 1, where its writer may have meant a thousand.
            if re.fullmatch(r"\d{1,3}(\.\d{3})+", plain):
                raise ValidationError(_("Write “%(value)s” as a whole number, with no point.") % shown)
            return re.sub("[, ]", "", plain) if _GROUPED_DIGITS.fullmatch(plain) else plain
        return text
