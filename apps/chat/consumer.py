"""The socket only relays: it records what arrives, and sends the events that it has not sent yet."""

import json
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import QueryDict
from django.utils import translation
from django.utils.translation import gettext as _

from apps.accounts.authentication import user_for_token
from apps.accounts.models import User
from apps.chat.intake import message_send
from apps.chat.rendering import PageRenderer
from apps.chat.serializers import MessageSerializer, PositionSerializer
from apps.conversations.events import MOST_AT_ONCE, conversation_group, events_after
from apps.conversations.runs import run_request_stop
from apps.conversations.selectors import conversation_get
from apps.core.api import describe_refusal, validated
from apps.core.errors import InvalidInput, Refusal
from apps.core.threads import in_thread

# A close code is 4000 plus the HTTP status of the same refusal.
CLOSE_CODES = 4000


class ConversationConsumer(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        scope: Any = self.scope
        self.user, self.conversation_id = scope["user"], scope["url_route"]["kwargs"]["conversation_id"]
        if not self.user.is_authenticated:
            await self.close(CLOSE_CODES + 401)
            return
        query = QueryDict(scope["query_string"])
        page = query.get("page", "")
        self.renderer = PageRenderer(page) if page in dict(settings.LANGUAGES) else None
        try:
            self.language = (await in_thread(conversation_get, self.user, self.conversation_id)).language
            self.sent_up_to = validated(PositionSerializer, query)["after"]
        except Refusal as refusal:
            await self.close(CLOSE_CODES + describe_refusal(refusal)[0])
            return
        # Listen before reading, so that nothing falls between the two.
        self.groups = [conversation_group(self.conversation_id)]
        await self.channel_layer.group_add(self.groups[0], self.channel_name)
        await self.accept()
        await self.events_stored()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        frame = _read_frame(text_data)
        translation.activate(self.language)
        if not await in_thread(_is_still_signed_in, self.scope):
            await self.close(CLOSE_CODES + 401)
            return
        try:
            if frame.get("type") == "ping":
                await self.events_stored()
                await self.send_frame({"type": "pong"})
            elif frame.get("type") == "stop":
                await in_thread(run_request_stop, user=self.user, conversation_id=self.conversation_id)
            elif frame.get("type", "message") == "message" and frame:
                message = validated(MessageSerializer, frame)
                await in_thread(message_send, user=self.user, conversation_id=self.conversation_id, **message)
            else:
                raise InvalidInput({"type": _("Send a JSON object whose type is message, stop or ping.")})
        except Refusal as refusal:
            status, errors = describe_refusal(refusal)
            client_id = str(frame.get("client_id", ""))[:100]
            await self.send_frame(
                {"type": "error", "data": {"status": status, "errors": errors, "client_id": client_id}}
            )

    async def events_stored(self, _announcement: object = None) -> None:
        while events := await in_thread(self._unsent):
            for event in events:
                await self.send_frame(event)
            self.sent_up_to = events[-1]["seq"]
            if len(events) < MOST_AT_ONCE:
                return

    async def title_changed(self, announcement: dict[str, str]) -> None:
        if self.renderer:
            await self.send_frame({"type": "title", "data": {"title": announcement["title"]}})

    async def send_frame(self, frame: dict[str, Any]) -> None:
        await self.send(json.dumps(frame))

    def _unsent(self) -> list[Any]:
        events = events_after(self.conversation_id, self.sent_up_to)
        return self.renderer.render(events) if self.renderer else events


def _is_still_signed_in(scope: Any) -> bool:
    """A socket outlasts a sign-out, a revoked token and a deactivation."""
    if "token" in scope:
        return user_for_token(scope["token"]) is not None
    session = scope["session"]
    return session.exists(session.session_key) and User.objects.filter(pk=scope["user"].pk, is_active=True).exists()


def _read_frame(text: str | None) -> dict[str, Any]:
    try:
        frame = json.loads(text or "")
    except (ValueError, RecursionError):
        return {}
    return frame if isinstance(frame, dict) else {}
