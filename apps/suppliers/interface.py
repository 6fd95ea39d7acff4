"""The contract of a supplier: searching and quoting never move money, and booking does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import ClassVar

from django_stubs_ext import StrOrPromise

from apps.places.models import City
from apps.places.vocabulary import Kind
from apps.suppliers.offers import Offer, Stay, Ticket


class SupplierError(Exception):
    """The supplier said no, or was certainly never reached. The message is for the traveller."""


@dataclass(frozen=True)
class Passenger:
    name: str
    document_kind: str
    document_number: str = field(repr=False)
    phone: str = field(repr=False)


@dataclass(frozen=True)
class Confirmation:
    reference: str
    amount: Decimal


class Supplier(ABC):
    code: ClassVar[str]
    title: ClassVar[StrOrPromise]
    kinds: ClassVar[frozenset[Kind]]

    @abstractmethod
    def search_tickets(self, kind: Kind, origin: City, destination: City, day: date) -> list[Ticket]: ...

    @abstractmethod
    def search_stays(self, city: City, check_in: date, check_out: date) -> list[Stay]: ...

    @abstractmethod
    def quote(self, offer: Offer) -> Offer | None:
        """The offer as it stands now, or None if it is no longer sold."""

    @abstractmethod
    def book(self, offer: Offer, passenger: Passenger, *, our_reference: str) -> Confirmation:
        """Buy it. It is called once for a booking and never retried.

        Raise SupplierError only when it is certain that nothing was bought: any other error leaves the outcome unknown.
        """
