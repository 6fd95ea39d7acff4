"""The page on which users see, change and delete what the agents know of them."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.accounts.authentication import signed_in
from apps.accounts.forms import PreferencesForm
from apps.accounts.models import TravelPreferences, User
from apps.core.errors import InvalidInput, NotFound
from apps.core.text import storable
from apps.runtime.notes import LONGEST_NOTE, note_delete, note_edit


@login_required
def preferences(request: HttpRequest) -> HttpResponse:
    form = PreferencesForm(request.POST if request.method == "POST" else None, instance=_saved(signed_in(request)))
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("preferences")
    return _page(request, form)


@login_required
@require_POST
def change_note(request: HttpRequest, note_id: int) -> HttpResponse:
    user, text = signed_in(request), request.POST.get("text", "")
    try:
        if request.POST.get("action") == "delete":
            note_delete(user_id=user.pk, note_id=note_id)
            messages.success(request, _("I have forgotten that preference."))
        else:
            note_edit(user_id=user.pk, note_id=note_id, text=text)
            messages.success(request, _("Saved."))
    except NotFound as error:
        raise Http404 from error
    except InvalidInput as refusal:
        refused = {"id": note_id, "text": storable(text), "problem": str(refusal)}
        return _page(request, PreferencesForm(instance=_saved(user)), refused=refused)
    return redirect("preferences")


def _saved(user: User) -> TravelPreferences:
    return TravelPreferences.objects.filter(user=user).first() or TravelPreferences(user=user)


def _page(request: HttpRequest, form: PreferencesForm, **more: object) -> HttpResponse:
    notes = signed_in(request).notes.defer("embedding")
    return render(request, "agents/preferences.html", {"form": form, "notes": notes, "longest": LONGEST_NOTE, **more})
