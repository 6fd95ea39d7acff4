from collections.abc import Callable, Iterator

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.invoices.models import Invoice

# Claims add to this: an invoice is shown to those who decide a claim that it is in.
SHARED_WITH: list[Callable[[User], Q]] = []


def invoices_of(user: User) -> QuerySet[Invoice]:
    return user.invoices.filter(is_deleted=False)


def invoices_visible_to(user: User) -> QuerySet[Invoice]:
    allowed = Q(owner=user)
    for shared in SHARED_WITH:
        allowed |= shared(user)
    return Invoice.objects.filter(allowed)


def invoice_pictures(invoice: Invoice) -> Iterator[bytes]:
    for picture in invoice.pictures.all():
        with picture.file.open("rb") as file:
            yield file.read()
