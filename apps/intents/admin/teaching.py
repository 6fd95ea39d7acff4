"""The form that makes an example of a sentence, in the queue and on the page for trying one."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from apps.accounts.authentication import signed_in
from apps.core.errors import InvalidInput
from apps.intents.selectors import rule_against
from apps.intents.services import example_teach
from apps.llm.embeddings import embedder


def require_teacher(request: HttpRequest) -> None:
    if not request.user.has_perms(["intents.add_example", "intents.change_example"]):
        raise PermissionDenied


def teach(request: HttpRequest) -> bool:
    """Whether it was saved. Staff are told if the example will not be enough."""
    try:
        sent = request.POST
        example = example_teach(text=sent.get("text", ""), intent=sent.get("intent", ""), teacher=signed_in(request))
    except InvalidInput as refusal:
        messages.error(request, str(refusal))
        return False
    if rule := rule_against(example):
        link = format_html('<a href="{}">{}</a>', reverse("admin:intents_intentrule_change", args=[rule.pk]), rule)
        said = _("It is an example now, but rules come first, and “{rule}” takes it. Give that rule a veto word.")
        messages.warning(request, format_html(said, rule=link))
    elif embedder.ready():
        messages.success(request, _("It is an example now, and holds within seconds."))
    else:
        messages.warning(request, _("It is an example now, and will hold once the embedder is running."))
    return True
