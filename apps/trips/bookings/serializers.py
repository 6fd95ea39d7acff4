from decimal import Decimal
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.bookings.models import Booking, Checkout, CheckoutItem, MoneyEntry
from apps.bookings.parts import Part
from apps.bookings.selectors import CANCELLABLE, cancellation_fee
from apps.core.amounts import AmountField
from apps.suppliers.models import PaidBy
from apps.suppliers.offers import Offer

ITEM_FIELDS = ["kind", "title", "traveller", "leg", "amount", "own_share", "paid_by", "compliance", "supplier"]


def public_offer(offer: Offer) -> dict[str, Any]:
    """The supplier's handle works only with the key that found it, and is nobody else's business."""
    return offer.model_dump(mode="json", exclude={"handle"})


class ItemSerializer(serializers.ModelSerializer[Any]):
    title = serializers.CharField(source="__str__")
    traveller = serializers.CharField()
    leg = serializers.IntegerField(source="leg.position")
    is_demo = serializers.BooleanField(source="offer.is_demo")
    offer = serializers.SerializerMethodField()

    def get_offer(self, item: Booking | CheckoutItem) -> dict[str, Any]:
        return public_offer(item.offer)


class MoneyEntrySerializer(serializers.ModelSerializer[MoneyEntry]):
    class Meta:
        model = MoneyEntry
        fields = ["kind", "payer", "amount", "created_at"]


class BookingSerializer(ItemSerializer):
    payment_url = serializers.SerializerMethodField()
    cancellation_fee = serializers.SerializerMethodField(help_text="Today's, or the one charged. Null if not known.")
    cost = AmountField(help_text="The sum of `money`.")
    refund_due = AmountField(allow_null=True)
    money = MoneyEntrySerializer(many=True)

    class Meta:
        model = Booking
        fields = [
            "id", "status", "order", *ITEM_FIELDS, "is_demo", "offer", "replaces", "supplier_reference", "payment_url",
            "invoice_number", "cancellation_fee", "cost", "refund_due", "money", "reason", "problem", "created_at",
        ]  # fmt: skip

    def get_payment_url(self, booking: Booking) -> str:
        is_theirs_to_pay = booking.status == Booking.Status.AWAITING_PAYMENT and booking.paid_by == PaidBy.TRAVELLER
        return booking.payment_url if is_theirs_to_pay else ""

    @extend_schema_field(AmountField(allow_null=True))
    def get_cancellation_fee(self, booking: Booking) -> str | None:
        fee = cancellation_fee(booking) if booking.status in CANCELLABLE else booking.cancellation_fee
        return None if fee is None else f"{fee:.2f}"


class CheckoutItemSerializer(ItemSerializer):
    replaces_title = serializers.CharField(source="replaces.summary", default="")

    class Meta:
        model = CheckoutItem
        fields = [
            *ITEM_FIELDS, "is_demo", "offer", "limit", "needs_reason", "needs_approval", "replaces", "replaces_title",
            "change_fee",
        ]  # fmt: skip


class CheckoutSerializer(serializers.ModelSerializer[Checkout]):
    items = CheckoutItemSerializer(many=True)
    changes = serializers.ListField(child=serializers.CharField())
    total = AmountField()
    own_share = AmountField()
    needs_reason = serializers.BooleanField()
    needs_approval = serializers.BooleanField()

    class Meta:
        model = Checkout
        fields = [
            "id", "status", "order", "items", "changes", "total", "own_share", "needs_reason", "needs_approval",
            "expires_at",
        ]  # fmt: skip


class OutcomeSerializer(serializers.Serializer[Any]):
    bookings = BookingSerializer(many=True)
    next_checkout = CheckoutSerializer(allow_null=True, help_text="If a price or its terms had got worse.")


class OfferListSerializer(serializers.Serializer[Any]):
    results = serializers.ListField(child=serializers.DictField())


class OptionChoiceSerializer(serializers.Serializer[Any]):
    plan = serializers.IntegerField(min_value=1, max_value=10**18)
    option = serializers.IntegerField()
    only = serializers.ListField(child=serializers.ChoiceField([part.value for part in Part]), default=list)
    change = serializers.BooleanField(default=False, help_text="Replace what is booked already.")


class BookingReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(default="", allow_blank=True, allow_null=True)


class AcceptedFeeSerializer(serializers.Serializer[Any]):
    fee = AmountField(default=None, allow_null=True, min_value=Decimal(0), help_text="The most that you accept.")


class OfferChoiceSerializer(serializers.Serializer[Any]):
    offer = serializers.CharField(default="", max_length=500, help_text="The id of an alternative. Omit for the best.")
