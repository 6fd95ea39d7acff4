from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.trips.orders import form_views, views
from apps.trips.orders.api import OrderViewSet

router = SimpleRouter()
router.register("orders", OrderViewSet, basename="order")

api = router.urls
pages = [
    path("trips/", views.trip_list, name="trips"),
    path("trips/new/", form_views.trip_new, name="trip-new"),
    path("trips/<int:order_id>/", views.trip_detail, name="trip"),
    path("trips/<int:order_id>/change/", form_views.trip_change, name="trip-change"),
    path("trips/<int:order_id>/cancel/", form_views.trip_cancel, name="trip-cancel"),
]
