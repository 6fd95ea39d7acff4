from django.utils.translation import gettext_lazy as _

from apps.agents.tools.claims import list_claimable, list_claims, propose_claim
from apps.agents.tools.questions import ask_user
from apps.runtime.agent import Agent
from apps.runtime.delegation import as_tool
from apps.runtime.hooks.read_ahead import ReadAhead
from apps.runtime.stored_results import fetch_result

REIMBURSEMENT = Agent(
    name="reimbursement",
    prompts=("reimbursement", "conduct"),
    tools=(propose_claim, list_claims, ask_user, fetch_result),
    hooks=(ReadAhead(list_claimable),),
)
DELEGATE = as_tool(
    REIMBURSEMENT,
    description="Claims expenses from invoices and past trips; says where a claim and its money are.",
    label=_("Working on your claim"),
)
