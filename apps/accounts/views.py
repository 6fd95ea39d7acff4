from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from apps.accounts.authentication import require_sign_in_attempts, signed_in
from apps.accounts.forms import DocumentForm, ProfileForm
from apps.accounts.models import User
from apps.accounts.services import document_add, document_remove, phone_set
from apps.core.errors import TooMany


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": _("The username or password is wrong.")}

    def clean(self) -> dict[str, Any]:
        try:
            require_sign_in_attempts(self.request, self.cleaned_data.get("username"))
        except TooMany as refusal:
            raise ValidationError(str(refusal)) from refusal
        return super().clean()


class SignInView(LoginView):
    form_class = SignInForm
    template_name = "accounts/login.html"
    redirect_authenticated_user = True


@require_POST
def choose_language(request: HttpRequest) -> HttpResponse:
    language = request.POST.get("language")
    if request.user.is_authenticated and language in dict(settings.LANGUAGES):
        User.objects.filter(pk=request.user.pk).update(language=language)
    return set_language(request)


def _limits() -> dict[str, str]:
    return {"messages": f"{settings.GOGO_MESSAGES_A_MINUTE:,}", "tokens": f"{settings.GOGO_DAILY_TOKENS:,}"}


@login_required
def profile(request: HttpRequest) -> HttpResponse:
    """Where personal numbers are entered, since the chat masks them."""
    user, action = signed_in(request), request.POST.get("action")
    phone_form = ProfileForm(request.POST if action == "phone" else None, instance=user)
    document_form = DocumentForm(request.POST if action == "document" else None)
    if phone_form.is_valid():
        phone_set(user=user, phone=phone_form.cleaned_data["phone"])
    elif document_form.is_valid():
        document = document_form.instance
        document_add(user=user, kind=document.kind, number=document.number, expires_on=document.expires_on)
    elif (document_id := request.POST.get("remove", "")).isdecimal():
        document_remove(user=user, document_id=int(document_id))
    else:
        return render(
            request,
            "accounts/profile.html",
            {"phone_form": phone_form, "document_form": document_form, "limits": _limits()},
        )
    messages.success(request, _("Saved."))
    return redirect("profile")
