"""What makes two offers the same candidate."""

from hashlib import sha256

from apps.suppliers.offers import Offer, Stay

# Letters only: a run of digits could be taken for a personal number and masked.
_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz"


def service_of(offer: Offer) -> str:
    """The flight, train or hotel, whatever the class or room."""
    if isinstance(offer, Stay):
        return f"{offer.city} {offer.name}"
    return f"{offer.number} {offer.origin} {offer.departs_at.isoformat()}"


def candidate_id(offer: Offer) -> str:
    """It comes from what the thing is, so it outlasts a change of price, of nights or of the supplier's handles."""
    variant = f"{offer.room} {offer.breakfast}" if isinstance(offer, Stay) else offer.travel_class
    digest = sha256(f"{offer.supplier} {service_of(offer)} {variant}".encode()).digest()
    return "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in digest[:7])


def is_same_offer(one: Offer, other: Offer) -> bool:
    """A supplier's id need only be unique within one search, so hotels in two cities may share it."""
    return one.id == other.id and _cities(one) == _cities(other)


def _cities(offer: Offer) -> list[str]:
    return [offer.city] if isinstance(offer, Stay) else [offer.origin, offer.destination]
