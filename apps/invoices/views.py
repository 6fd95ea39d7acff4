from pathlib import PurePath

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control

from apps.accounts.authentication import signed_in
from apps.core.errors import InvalidInput, NotFound, Refusal
from apps.invoices.fields import NAMES, TICKETS
from apps.invoices.forms import InvoiceForm
from apps.invoices.models import Invoice
from apps.invoices.selectors import invoices_of, invoices_visible_to
from apps.invoices.services import invoice_correct, invoice_delete

JOURNEY = NAMES[NAMES.index("passenger") :]


@login_required
def invoice_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(invoices_of(signed_in(request)), 50).get_page(request.GET.get("page"))
    return render(request, "invoices/list.html", {"page": page})


@login_required
def invoice_detail(request: HttpRequest, invoice_id: int) -> HttpResponse:
    user = signed_in(request)
    invoice = get_object_or_404(invoices_visible_to(user), id=invoice_id)
    form = InvoiceForm(request.POST or None, instance=Invoice.objects.get(id=invoice_id))
    problem = ""
    if request.method == "POST":
        try:
            return _change(request, invoice)
        except NotFound as error:
            raise Http404 from error
        except InvalidInput as refusal:
            problem = _("Check the marked fields.")
            for name in refusal.fields.keys() - form.errors.keys():
                form.add_error(name, refusal.fields[name])
        except Refusal as refusal:
            problem = str(refusal)
    can_delete = invoice.owner_id == user.pk and not (invoice.is_claimed or invoice.is_deleted)
    can_edit = can_delete and invoice.status == Invoice.Status.READ
    notes = {each.name: _("Read as: %(value)s") % {"value": each.read or "—"} for each in invoice.corrections}
    notes |= dict.fromkeys(invoice.doubts, _("Compare this with the picture."))
    notes |= dict.fromkeys(invoice.missing, _("This could not be read. Fill it in."))
    for name, field in form.fields.items():
        field.help_text, field.disabled = notes.get(name, ""), not can_edit
    context = {
        "invoice": invoice,
        "main_fields": [form[name] for name in NAMES if name not in JOURNEY],
        "journey_fields": [form[name] for name in JOURNEY],
        "shows_journey": invoice.type in TICKETS or invoice.nights or set(JOURNEY) & {*notes, *form.errors},
        "can_edit": can_edit,
        "can_delete": can_delete,
        "problem": problem,
    }
    return render(request, "invoices/detail.html", context, status=400 if problem else 200)


def _change(request: HttpRequest, invoice: Invoice) -> HttpResponse:
    if request.POST.get("action") == "delete":
        invoice_delete(invoice_id=invoice.pk, user=signed_in(request))
        messages.success(request, _("The invoice is deleted."))
    else:
        values = {name: request.POST[name] for name in NAMES if name in request.POST}
        invoice_correct(invoice_id=invoice.pk, user=signed_in(request), values=values)
        messages.success(request, _("The invoice is saved."))
    back = request.GET.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_ours else "invoices")


@login_required
def invoice_original(request: HttpRequest, invoice_id: int) -> FileResponse:
    return original_response(get_object_or_404(invoices_visible_to(signed_in(request)), id=invoice_id))


def original_response(invoice: Invoice) -> FileResponse:
    """Always a download, named for what it really is: a browser would run the script in an uploaded XML or PDF."""
    if invoice.original is None:
        raise Http404
    stem = "".join(filter(str.isprintable, PurePath(invoice.file_name).stem)) or "invoice"
    return FileResponse(
        invoice.original.file.open("rb"),
        as_attachment=True,
        filename=f"{stem}.{invoice.original.format}",
        content_type="application/octet-stream",
        headers={"Cache-Control": "private, no-store"},
    )


@login_required
@cache_control(private=True, no_cache=True)
def invoice_picture(request: HttpRequest, invoice_id: int, picture_id: int) -> FileResponse:
    invoice = get_object_or_404(invoices_visible_to(signed_in(request)), id=invoice_id)
    picture = get_object_or_404(invoice.pictures, id=picture_id)
    return FileResponse(picture.file.open("rb"), content_type="image/jpeg", filename="page.jpg")
