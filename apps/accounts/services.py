import secrets
from hashlib import sha256

from django.db import transaction

from apps.accounts.models import ApiToken, User
from apps.accounts.roles import Role
from apps.core.audit import audit
from apps.core.outbox import publish


@transaction.atomic
def token_issue(*, user: User) -> str:
    token = f"gogo_{secrets.token_hex(24)}"
    audit("apitoken.issued", ApiToken.objects.create(user=user, digest=token_digest(token)), actor=user)
    return token


def token_digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


@transaction.atomic
def role_grant(*, user_id: int, role: Role) -> None:
    user = User.objects.select_for_update(no_key=True).get(id=user_id)
    if role not in user.roles:
        user.roles.append(role)
        user.save(update_fields=["roles"])
        audit("user.roles_changed", user, actor=None, roles=user.roles)


def person_left(*, user: User, actor: User | None) -> None:
    """What follows a deactivation, in its transaction."""
    user.api_tokens.all().delete()
    audit("user.deactivated", user, actor=actor)
    publish("user.deactivated", user_id=user.pk)
