from typing import Any

from rest_framework import serializers

from apps.approvals.services import LONGEST_REASON
from apps.bookings.models import Booking
from apps.orders.models import Order
from apps.planning.models import Plan, PlanItem, PlanOption


class OrderSerializer(serializers.ModelSerializer[Order]):
    number = serializers.CharField()
    requester = serializers.CharField(source="requester.username")
    origin = serializers.CharField(source="revision.origin.name")
    destination = serializers.CharField(source="revision.destination.name")
    start_date = serializers.DateField(source="revision.start_date")
    end_date = serializers.DateField(source="revision.end_date")
    purpose = serializers.CharField(source="revision.purpose")

    class Meta:
        model = Order
        fields = [
            "id", "number", "status", "requester", "origin", "destination", "start_date", "end_date", "purpose",
            "created_at",
        ]  # fmt: skip


class DecisionSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=LONGEST_REASON, allow_blank=True, default="")


class PlanItemSerializer(serializers.ModelSerializer[Any]):
    title = serializers.CharField(source="offer.title")
    is_demo = serializers.BooleanField(source="offer.is_demo")
    offer = serializers.DictField(source="offer_data")

    class Meta:
        model = PlanItem
        fields = ["kind", "title", "amount", "compliance", "is_demo", "offer"]


class PlanOptionSerializer(serializers.ModelSerializer[PlanOption]):
    option = serializers.IntegerField(source="number")
    items = PlanItemSerializer(many=True)

    class Meta:
        model = PlanOption
        fields = ["option", "picks", "total", "items"]


class PlanSerializer(serializers.ModelSerializer[Plan]):
    order = serializers.IntegerField(source="revision.order_id")
    options = PlanOptionSerializer(many=True)

    class Meta:
        model = Plan
        fields = ["id", "status", "order", "chosen_option", "options", "created_at"]


class BookingSerializer(PlanItemSerializer):
    class Meta:
        model = Booking
        fields = [
            "id",
            "status",
            "order",
            *PlanItemSerializer.Meta.fields,
            "supplier_reference",
            "problem",
            "created_at",
        ]
