"""The way of a message: continuation, routing, then the fast lane, an agent, or guided mode."""

import asyncio
import logging

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.agents.briefing import Briefing
from apps.agents.cards import CARD_KINDS
from apps.agents.context import Answer, TravelContext
from apps.agents.definitions import AGENTS, MASTER
from apps.chat import guided
from apps.chat.answers import card_answered_by_message, card_conclude, outcome_for_model
from apps.chat.availability import Availability, model_availability, provider_trouble
from apps.chat.output import RunOutput
from apps.conversations.models import Card, Run
from apps.conversations.runs import RunEnd
from apps.core.errors import Refusal
from apps.core.redaction import MASK
from apps.core.threads import in_thread
from apps.intents.catalogue import AGENT_OF
from apps.intents.routing import Routing, route
from apps.llm.errors import Failure, ProviderError
from apps.runtime.agent import Agent
from apps.runtime.context import Ending, OutOfBudget
from apps.runtime.hooks.standard import STANDARD_HOOKS
from apps.runtime.loop import run_agent

logger = logging.getLogger(__name__)

HOOKS = (*STANDARD_HOOKS, Briefing())


class Pipeline:
    """One run's way, from its message or card to its end."""

    def __init__(self, run: Run) -> None:
        conversation, user = run.conversation, run.conversation.user
        self.output = RunOutput(conversation.id, run.id)
        self.context = TravelContext(
            user_id=user.pk,
            scope=str(conversation.id),
            output=self.output,
            hooks=HOOKS,
            user=user,
            conversation=conversation,
            run=run,
        )
        self.end = RunEnd()
        self.model = Availability()
        self.is_first_for_agents = False
        self._was_guided = False
        self._card: Card | None = run.card
        self._settled: Answer | None = None

    async def prepare(self) -> None:
        await in_thread(self._prepare)

    async def respond(self) -> None:
        text = self.context.run.text
        if MASK in text:
            self.output.say(
                _("I masked a personal number in your message. Enter such numbers under [Profile](/profile/).")
            )
        if self._card and self._settled:
            await self._continue_from(self._card, self._settled)
        elif self._settled:
            self._say(self._settled)
        else:
            routing = await in_thread(route, text, today=timezone.localdate())
            self.output.event("routing", intents=routing.intents, layer=routing.layer)
            await self._dispatch(text, routing)

    def give_up(self, status: Run.Status, why: str) -> None:
        self.end.status = status
        self.output.say(why)

    async def close(self) -> RunEnd:
        end, context = self.end, self.context
        end.model_calls, end.usage = context.budget.model_calls, context.budget.usage
        end.trace, end.deferred, end.events = context.trace, context.deferred, await self.output.close()
        return end

    def _prepare(self) -> None:
        context = self.context
        self.model = model_availability(context.user)
        context.budget.most_tokens = min(context.budget.most_tokens, self.model.tokens_left)
        self.end.mode = Run.Mode.FAST if self.model.is_up else Run.Mode.GUIDED
        modes = list(context.conversation.runs.exclude(mode="").order_by("started_at").values_list("mode", flat=True))
        self._was_guided, self.is_first_for_agents = modes[-1:] == [Run.Mode.GUIDED], Run.Mode.AGENTS not in modes
        try:
            self._card = self._card or card_answered_by_message(context)
        except Refusal as refusal:
            self._settled = Answer(str(refusal))
        if self._card:
            self._settled = card_conclude(context, self._card)

    async def _dispatch(self, text: str, routing: Routing) -> None:
        intent = routing.intents[0] if len(routing.intents) == 1 else None
        if self.model.is_up and intent not in guided.FAST_LANE:
            direct = AGENT_OF[intent] if intent and AGENT_OF[intent] in settings.GOGO_DIRECT_AGENTS else ""
            if await self._ask(AGENTS.get(direct, MASTER), _with_routing(text, routing)):
                return
        self._say(await in_thread(guided.answer, self.context, text, routing))

    async def _continue_from(self, card: Card, outcome: Answer) -> None:
        """The answer goes to the agent that asked, and what was put off then goes to the master."""
        self.context.deferred = list(card.deferred)
        agent = AGENTS.get(CARD_KINDS[card.kind].next_agent(card))
        if (
            agent
            and self.model.is_up
            and await self._ask(agent, outcome_for_model(card, outcome), session=card.session)
        ):
            self.end.suggestions = outcome.suggestions
        else:
            self._say(outcome)
        if not self.context.deferred or self.end.status != Run.Status.COMPLETED or await self._is_waiting():
            return
        requests, self.context.deferred = self.context.deferred, []
        if self.model.is_up and await self._ask(MASTER, "\n".join(["[Still to do, in this order]", *requests])):
            return
        while requests and not await self._is_waiting():
            routing = await in_thread(route, text := requests.pop(0), today=timezone.localdate())
            self._say(await in_thread(guided.answer, self.context, text, routing))
        self.context.deferred = requests

    async def _ask(self, agent: Agent, message: str, *, session: str = "") -> bool:
        """False if the model gave nothing, so that guided mode should answer instead."""
        before = await self._progress()
        self.end.mode = Run.Mode.AGENTS
        try:
            async with asyncio.timeout(self.context.budget.seconds):
                outcome = await run_agent(agent, self.context, message, session=session)
            if outcome.ending is Ending.UNFINISHED:
                raise OutOfBudget("steps")
        except (OutOfBudget, TimeoutError):
            self.give_up(
                Run.Status.FAILED,
                _(
                    "I could not finish this. Nothing is submitted or booked unless you confirmed it on a card. "
                    "Try asking for one thing at a time."
                ),
            )
        except ProviderError as error:
            logger.warning("The model failed in run %s: %s", self.context.run.id, error)
            if error.failure is Failure.FILTERED:
                self.end.refused_by_filter = True
                self.output.withdraw_text()
            elif await self._progress() == before:
                return self._fall_back()
            self.give_up(Run.Status.FAILED, provider_trouble(error.failure))
        else:
            if outcome.ending is Ending.ANSWERED and await self._progress() == before:
                return self._fall_back()
        return True

    def _fall_back(self) -> bool:
        self.model, self.end.mode = Availability.down(), Run.Mode.GUIDED
        return False

    def _say(self, answer: Answer) -> None:
        if not self.model.is_up and not self._was_guided:
            self._was_guided = True
            self.output.say(self.model.why_not)
        self.output.say(answer.text)
        self.end.suggestions = answer.suggestions

    async def _progress(self) -> tuple[int, int]:
        return self.output.characters, await in_thread(self.context.run.cards.count)

    async def _is_waiting(self) -> bool:
        return await in_thread(self.context.run.cards.filter(asks=True).exists)


def _with_routing(text: str, routing: Routing) -> str:
    """Models miscount weekdays, so they are given what the parser read."""
    slots = routing.slots
    hints = {"intent": ", ".join(routing.intents), "start": slots.start_date, "return": slots.end_date}
    read = ", ".join(f"{name} {value}" for name, value in hints.items() if value)
    return f"{text}\n\n[Parsed, to be checked: {read}]" if read else text
