"""Taking named fields out of Tuniu's replies. Whatever else they hold, hints for a model included, is left behind."""

import logging
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from apps.core.money import to_fen
from apps.core.text import shortened, storable
from apps.places.models import City
from apps.suppliers.interface import NoAnswer, OrderState, SupplierError, SupplierOrder
from apps.suppliers.offers import AnyOffer, PartialResults

logger = logging.getLogger(__name__)
T = TypeVar("T")

CODE = "tuniu"
CHINA = ZoneInfo("Asia/Shanghai")
HIGHEST_PRICE = 10**6
LINK_FIELDS = ("payUrl", "paymentUrl", "orderDetailUrl", "cashierUrl", "orderDetailH5Url", "jumpUrl")
_MOMENT = re.compile(r"(?:(\d{4}-\d\d-\d\d)[ T])?(\d\d?):(\d\d)")


def require_mainland(*cities: City) -> None:
    if any(city.country != "CN" for city in cities):
        raise SupplierError(_("Tuniu is searched only within the mainland. Ask the travel desk for this."))


def text(value: Any, length: int = 60) -> str:
    """One short line. Tuniu writes a missing value as the word null."""
    words = " ".join(storable(str(value)).split()) if isinstance(value, str | int | Decimal) else ""
    return "" if words == "null" else shortened(words, length)


def handle(row: dict[str, Any], *names: str) -> dict[str, str]:
    """Opaque values, which must go back exactly as they came."""
    return {name: storable(str(row[name])) for name in names if row.get(name) is not None}


def number(value: Any) -> Decimal | None:
    """Given as a number or as text. None if it is missing or absurd."""
    try:
        found = Decimal(str(value).replace(",", "").strip("¥￥元 "))
    except InvalidOperation:
        return None
    return found if found.is_finite() and 0 <= found < HIGHEST_PRICE * 100 else None


def yuan(value: Any) -> Decimal | None:
    found = number(value)
    return to_fen(found) if found is not None and found < HIGHEST_PRICE else None


def count(value: Any) -> int | None:
    """None for words such as 充足, which mean that there are plenty."""
    found = number(value)
    return None if found is None else int(found)


def times(row: dict[str, Any], day: date) -> tuple[datetime, datetime]:
    """Each has a date, or is only a time of day."""
    departs_at, arrives_at = _moment(row["departureTime"], day), _moment(row["arrivalTime"], day)
    return departs_at, arrives_at if arrives_at > departs_at else arrives_at + timedelta(1)


def rows(value: Any) -> list[dict[str, Any]]:
    return [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []


def read_each(listed: Any, read: Callable[[dict[str, Any]], Iterable[T]]) -> list[T]:
    """A row that cannot be read is passed over. If none can, the contract has changed: that is no empty result."""
    found: list[T] = []
    unread = 0
    for row in rows(listed):
        try:
            found += list(read(row))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            logger.warning("A row from Tuniu cannot be read: %s", type(error).__name__)
            unread += 1
    if not found and (unread or not isinstance(listed, list | None)):
        raise NoAnswer("No row of the reply can be read.")
    return found


def unpaid_order(reply: dict[str, Any], *, amount: Decimal | None = None) -> SupplierOrder:
    """Tuniu makes every order unpaid, and a person pays on its site."""
    if not (reference := text(reply.get("orderId"), 100)):
        raise NoAnswer("The reply names no order.")
    link = next((reply[name] for name in LINK_FIELDS if reply.get(name) and isinstance(reply[name], str)), "")
    return SupplierOrder(reference, OrderState.AWAITING_PAYMENT, amount, link)


def terms_or_default(*parts: Any) -> str:
    return "；".join(filter(None, (text(part, 300) for part in parts))) or _("See Tuniu's terms before you pay")


def _moment(value: str, day: date) -> datetime:
    found = _MOMENT.match(value.strip())
    if found is None:
        raise ValueError(value)
    return datetime.combine(
        date.fromisoformat(found[1]) if found[1] else day, time(int(found[2]), int(found[3])), CHINA
    )


def of_pages(offers: list[AnyOffer], reply: dict[str, Any], pages_read: int = 1) -> list[AnyOffer]:
    """Marked as partial if the search's reply counts more pages than were read."""
    return PartialResults(offers) if (count(reply.get("totalPageNum")) or 1) > pages_read else offers
