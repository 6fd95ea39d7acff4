from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts.models import User
from apps.agents.cards.base import DISMISS, CardKind
from apps.agents.context import Answer, TravelContext
from apps.conversations.models import Card
from apps.core.api import first_message, validated
from apps.core.errors import InvalidInput, Refusal, WrongState
from apps.core.money import format_money
from apps.expenses.assessment import assess, statement_for
from apps.expenses.drafts import MOST_NIGHTS, Draft, RateField
from apps.expenses.models import Claim
from apps.expenses.progress import claim_row, where_it_stands
from apps.expenses.proposals import Proposal
from apps.expenses.saved_drafts import draft_restore, draft_to_save
from apps.expenses.selectors import account_of
from apps.expenses.serializers import ClaimSubmissionSerializer
from apps.expenses.services import claim_change, claim_create, claim_submit
from apps.expenses.statements import Statement

EDIT = "edit"


class ClaimCard(CardKind):
    """`answers` go with `questions`, which ask for what the invoices do not say: a rate, or a stay's nights."""

    name = "claim"
    actions = ("submit", EDIT, DISMISS)
    is_confirmation = True
    editable = ("explanation", "answers", "total")

    def propose(self, context: TravelContext, proposal: Proposal) -> str:
        claim, left_out = proposal.claim, proposal.left_out
        statement = assess(context.user, proposal.draft, claim)
        values = {
            **draft_to_save(proposal.draft),
            "claim": claim.pk if claim else None,
            "version": claim.version if claim else None,
            "notes": proposal.notes,
            "title": statement.title,
            "total": statement.claimed,
            "left_out": list(map(asdict, left_out)),
            "questions": _questions(statement),
            "answers": [],
        }
        summary = (
            f"a claim of ¥{statement.claimed} for {statement.title}, with {len(statement.exceptions)} exceptions, "
            f"{len(statement.missing)} invoices missing and {len(left_out)} left out. It is not submitted yet."
        )
        if claim:
            summary += f" It goes on with {claim.number} ({claim.status}). {claim.reason}"
        summary = " ".join([summary.strip(), *proposal.notes])
        return self.create(context, values, subject="claim", summary=summary).summary

    def template_context(self, card: Card) -> dict[str, Any]:
        if not card.is_open:
            return {"claim": Claim.objects.filter(id=card.result.get("claim", 0)).first()}
        user, claim = card.conversation.user, _continued(card)
        with suppress(Refusal):  # A trip has been deleted since. Pressing a button says so.
            return {"claim": claim, "statement": assess(user, draft_restore(user, card.values), claim)}
        return {}

    def is_overtaken(self, card: Card) -> bool:
        claim = _continued(card)
        return bool(card.values.get("claim")) and (claim is None or claim.version != card.values["version"])

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        is_edit = card.action_taken == EDIT
        draft = draft_restore(user, card.values)
        if card.values["questions"] and len(draft.lines) != len(card.values["lines"]):
            raise WrongState(_("One of its invoices has been deleted since. Ask for the claim again."))
        draft = _answered(draft, card.values["questions"], card.values["answers"], required=not is_edit)
        card.values["explanation"] = draft.explanation
        if claim_id := card.values.get("claim"):
            claim = claim_change(claim_id=claim_id, user=user, draft=draft, version=card.values["version"])
        else:
            claim = claim_create(user=user, draft=draft)
        if not is_edit:
            # An answer changes the total, which the card said that it would.
            seen = {} if card.values["questions"] else {"total": card.values["total"]}
            claim = claim_submit(claim_id=claim.pk, user=user, **validated(ClaimSubmissionSerializer, seen))
        return {"claim": claim.pk, "total": statement_for(claim, user).claimed}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        claim = Claim.objects.get(id=card.result["claim"])
        facts = {"claim": f"[{claim.number}]({claim.get_absolute_url()})", "total": format_money(claim.claimed)}
        if card.action_taken == EDIT:
            return Answer(_("Claim %(claim)s is kept as a draft. Open it to change it and submit it.") % facts)
        said = [_("Claim %(claim)s is submitted, for %(total)s.") % facts, where_it_stands(claim)]
        if account_of(claim.payee) is None:
            said.append(_("To be paid, add your bank account under Profile."))
        return Answer(" ".join(said), [_("Where is my reimbursement?")])

    def next_agent(self, card: Card) -> str:
        return ""


def _continued(card: Card) -> Claim | None:
    return Claim.objects.filter(id=card.values.get("claim") or 0).first()


def _questions(statement: Statement) -> list[dict[str, Any]]:
    questions: list[dict[str, Any]] = []
    for line, finding in statement.refusals:
        if finding.code == "no_rate":
            questions.append({"asks": "rate", "currency": line.currency})
        elif finding.code == "no_nights":
            questions.append({"asks": "nights", "line": line.position, "about": str(line)})
    return [question for index, question in enumerate(questions) if question not in questions[:index]]


def _answered(draft: Draft, questions: list[dict[str, Any]], answers: Any, *, required: bool) -> Draft:
    answers = answers if isinstance(answers, list) else []
    lines = list(draft.lines)
    for question, answer in zip(questions, [*answers, *[""] * len(questions)], strict=False):
        if answer in ("", None):
            if required:
                raise InvalidInput({"answers": _("Fill this in first.")})
        elif question["asks"] == "rate":
            rate = _read(RateField(), answer)
            lines = [
                replace(each, rate=each.rate or rate) if each.currency == question["currency"] else each
                for each in lines
            ]
        else:
            nights = _read(serializers.IntegerField(min_value=1, max_value=MOST_NIGHTS), answer)
            lines[question["line"] - 1] = replace(lines[question["line"] - 1], nights=nights)
    return replace(draft, lines=tuple(lines))


def _read(field: "serializers.Field[Any, Any, Any, Any]", answer: Any) -> Any:
    try:
        return field.run_validation(answer)
    except serializers.ValidationError as error:
        raise InvalidInput({"answers": first_message(error.detail)}) from error


class Claims(CardKind):
    name = "claims"
    asks = False

    def show(self, context: TravelContext, claims: Sequence[Claim], more: int) -> list[dict[str, Any]]:
        rows = list(map(claim_row, claims))
        listed = "; ".join(f"{row['number']} ¥{row['amount']} {row['status']}" for row in rows)
        self.create(context, {"claims": rows, "more": more}, summary=f"the claims {listed}.")
        return rows


CLAIM, CLAIMS = ClaimCard(), Claims()
