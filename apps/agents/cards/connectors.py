import asyncio
import json
from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.agents.cards.base import CardKind
from apps.agents.context import Answer, TravelContext
from apps.connectors.client import ServerDown, call_tool
from apps.connectors.models import ServerTool
from apps.connectors.selectors import tools_allowed_for
from apps.conversations.models import Card
from apps.core.audit import audit
from apps.core.errors import WrongState
from apps.core.text import shortened

LONGEST_OUTCOME = 4000


class ToolConfirm(CardKind):
    """A call to an MCP tool that may change something. It takes the button, since we cannot know what it does."""

    name = "tool_confirm"
    actions = ("confirm", "dismiss")
    lifetime = timedelta(hours=1)

    def propose(self, context: TravelContext, tool: ServerTool, arguments: dict[str, Any]) -> Card:
        values = {"tool": tool.pk, "server": tool.server.name, "name": tool.name, "arguments": arguments}
        return self.create(context, values, summary=f"confirm calling {tool} of {tool.server}. It is not called yet.")

    def template_context(self, card: Card) -> dict[str, Any]:
        shown = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in card.values["arguments"].items()
        }
        return {"arguments": list(shown.items())}

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        audit("servertool.called", _still_allowed(card), actor=user, text={"arguments": card.values["arguments"]})
        return {}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        tool = _still_allowed(card)
        facts = {"server": tool.server}
        try:
            result = asyncio.run(call_tool(tool.server, tool.name, card.values["arguments"]))
        except ServerDown:
            said = _("%(server)s did not answer. It may have acted all the same, so check before you repeat it.")
            return Answer(said % facts)
        said = _("%(server)s reported an error:") if result.failed else _("%(server)s answered:")
        # As code, so that a server cannot put links or formatting into the chat.
        quoted = "\n".join(f"    {line}" for line in shortened(result.text, LONGEST_OUTCOME).splitlines())
        return Answer(f"{said % facts}\n\n{quoted}")


def _still_allowed(card: Card) -> ServerTool:
    if tool := tools_allowed_for(card.agent).filter(pk=card.values["tool"]).first():
        return tool
    raise WrongState(_("An administrator has withdrawn this tool."))


TOOL_CONFIRM = ToolConfirm()
