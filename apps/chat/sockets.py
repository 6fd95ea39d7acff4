"""Who may open a socket: a page of ours with its login, or a program with a token."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.routing import URLRouter
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http.request import split_domain_port, validate_host
from django.urls import path, re_path

from apps.accounts.authentication import user_for_token
from apps.chat.consumer import CLOSE_CODES, ConversationConsumer
from apps.core.threads import in_thread


def _refusing(status: int) -> Any:
    async def refuse(scope: Any, receive: Any, send: Any) -> None:
        await receive()
        await send({"type": "websocket.close", "code": CLOSE_CODES + status})

    return refuse


_routes: list[Any] = [
    path("ws/conversations/<uuid:conversation_id>/", ConversationConsumer.as_asgi()),  # type: ignore[arg-type]
    re_path("", _refusing(404)),
]
_router: Any = URLRouter(_routes)
_with_login: Any = AuthMiddlewareStack(_router)


async def socket_application(scope: Any, receive: Any, send: Any) -> None:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if not _is_our_origin(headers.get("origin"), headers.get("host", "")):
        await _refusing(403)(scope, receive, send)
    elif scheme.lower() == "token":
        user = await in_thread(user_for_token, token.strip()) or AnonymousUser()
        await _router({**scope, "user": user, "token": token.strip()}, receive, send)
    else:
        await _with_login(scope, receive, send)


def _is_our_origin(origin: str | None, host: str) -> bool:
    """Browsers always name the origin and programs need not. The port counts: cookies go to every port of a host."""
    if origin is None or origin == settings.GOGO_PUBLIC_URL:
        return True
    same = origin in {f"http://{host}", f"https://{host}"}
    return same and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
