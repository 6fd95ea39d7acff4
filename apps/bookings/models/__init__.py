from apps.bookings.models.bookings import RELEASED, Booking, MoneyEntry, StatusChange
from apps.bookings.models.checkouts import Checkout, CheckoutItem
from apps.bookings.models.desk import DeskTask
from apps.bookings.models.items import Item

__all__ = ["RELEASED", "Booking", "Checkout", "CheckoutItem", "DeskTask", "Item", "MoneyEntry", "StatusChange"]
