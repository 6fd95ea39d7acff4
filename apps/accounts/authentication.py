from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from apps.accounts.attempts import password_check
from apps.accounts.models import ApiToken, User
from apps.accounts.selectors import account_named
from apps.accounts.services import token_digest


class LimitedPasswordBackend(ModelBackend):
    """Takes a username in any case, or an email address. Raises TooMany after too many wrong passwords."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **extra: Any
    ) -> User | None:
        if username is None or password is None:
            return None
        name = User.normalize_username(username).strip()
        user, address = account_named(name), request.META.get("REMOTE_ADDR") if request else None
        return user if password_check(user=user, name=name, password=password, address=address) else None


def user_for_token(token: str) -> User | None:
    stored = _stored_token(token)
    return stored.user if stored and not stored.has_expired else None


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if (token := _stored_token(key)) is None:
            raise exceptions.AuthenticationFailed(_("This token is not valid."))
        if token.has_expired:
            problem = _("This token expired on %(day)s. Get a new one from /api/v1/token/.")
            raise exceptions.AuthenticationFailed(problem % {"day": timezone.localdate(token.expires_at).isoformat()})
        return token.user, None


def signed_in(request: HttpRequest | Request) -> User:
    """The user of a view that requires one."""
    assert isinstance(request.user, User)
    return request.user


def _stored_token(token: str) -> ApiToken | None:
    return ApiToken.objects.filter(digest=token_digest(token), user__is_active=True).select_related("user").first()
