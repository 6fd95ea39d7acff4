from typing import Any

from django.contrib.admin.views.autocomplete import AutocompleteJsonView

from apps.accounts.models import User


class ChooserView(AutocompleteJsonView):
    """Behind every chooser in the admin. Django's shows a person by name alone, which two may share."""

    def serialize_result(self, obj: Any, to_field_name: str) -> dict[str, Any]:
        result: dict[str, Any] = super().serialize_result(obj, to_field_name)  # type: ignore[misc]
        return result | {"text": obj.label_with_department} if isinstance(obj, User) else result
