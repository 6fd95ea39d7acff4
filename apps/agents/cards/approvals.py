from typing import Any

from django.utils.translation import gettext as _

from apps.accounts.models import Delegation, User
from apps.agents.cards.base import DISMISS, CardKind
from apps.agents.context import Answer, TravelContext
from apps.approvals.delegations import delegation_add
from apps.approvals.models import Approval, Outcome
from apps.approvals.screen import screen_for
from apps.approvals.selectors import approvals_awaiting
from apps.approvals.serializers import ApprovalReasonSerializer, HandOverSerializer, NewDelegationSerializer
from apps.approvals.services import VERDICTS, approval_decide, approval_hand_over
from apps.conversations.models import Card
from apps.core.api import validated
from apps.core.errors import InvalidInput


class ApprovalDecision(CardKind):
    """A typed yes never answers it: a decision takes its button."""

    name = "approval_decision"
    actions = ("decide", DISMISS)
    editable = ("decision", "reason", "to")

    def template_context(self, card: Card) -> dict[str, Any]:
        approval = Approval.objects.get(id=card.values["approval"])
        return {"approval": approval, "screen": screen_for(approval, card.conversation.user) if card.is_open else None}

    def is_overtaken(self, card: Card) -> bool:
        return not approvals_awaiting(card.conversation.user).filter(id=card.values["approval"]).exists()

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        approval_id, decision = card.values["approval"], card.values.get("decision")
        if decision == "hand-over":
            terms = validated(HandOverSerializer, card.values)
            approval_hand_over(approval_id=approval_id, user=user, **terms)
            return {"to": str(terms["to"])}
        if not isinstance(decision, str) or decision not in VERDICTS:
            raise InvalidInput({"decision": _("Choose approve, reject, return or hand-over.")})
        terms = validated(ApprovalReasonSerializer, card.values)
        approval_decide(approval_id=approval_id, approver=user, verdict=VERDICTS[decision], **terms)
        return {"verdict": VERDICTS[decision]}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        approval, result = Approval.objects.get(id=card.values["approval"]), card.result
        done = _("Handed over to %(to)s") % result if "to" in result else Outcome(result["verdict"]).label
        # The title is left to the card: it holds someone else's words, which would be read as Markdown here.
        text = _("%(done)s: the request of %(requester)s.") % {"done": done, "requester": approval.requester}
        return Answer(text, [_("Waiting for my approval")] if approvals_awaiting(context.user).exists() else [])


class DelegationForm(CardKind):
    name = "delegation_form"
    actions = ("confirm", DISMISS)
    is_confirmation = True
    editable = ("delegate", "scope", "starts_on", "ends_on")

    def template_context(self, card: Card) -> dict[str, Any]:
        return {"shown": card.values, "scopes": Delegation.Scope.choices}

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        given = {name: value for name, value in card.values.items() if value}
        return {"name": str(delegation_add(user=user, **validated(NewDelegationSerializer, given)).delegate)}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        done = _("%(name)s is now your delegate.") % card.result
        return Answer(f"{done}\n\n" + _("You can end it under [Delegations](/delegations/)."))


APPROVAL_DECISION, DELEGATION_FORM = ApprovalDecision(), DelegationForm()
