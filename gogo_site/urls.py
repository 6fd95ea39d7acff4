from django.contrib import admin
from django.contrib.auth import views as auth_views
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from apps.accounts import views as account_views
from apps.accounts.api import TokenView
from apps.agents.views import change_note, preferences
from apps.chat import views as chat_views
from apps.chat.api import CardView, ConversationViewSet, RatingView
from apps.core.api import no_such_route
from apps.trips import views as trip_views
from apps.trips.api import BookingViewSet, OrderViewSet, PlanViewSet
from gogo_site.health import healthz

router = SimpleRouter()
router.register("conversations", ConversationViewSet, basename="conversation")
router.register("orders", OrderViewSet, basename="order")
router.register("plans", PlanViewSet, basename="plan")
router.register("bookings", BookingViewSet, basename="booking")

api = [
    path("token/", TokenView.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    path("cards/<uuid:id>/", CardView.as_view()),
    path("runs/<uuid:id>/rating/", RatingView.as_view()),
    *router.urls,
    re_path(r"^.*/$", no_such_route),
]

urlpatterns = [
    path("", chat_views.chat, name="chat"),
    path("conversations/<uuid:conversation_id>/", chat_views.chat, name="conversation"),
    path("trips/", trip_views.trip_list, name="trips"),
    path("trips/<int:order_id>/", trip_views.trip_detail, name="trip"),
    path("preferences/", preferences, name="preferences"),
    path("preferences/notes/<int:note_id>/", change_note, name="note"),
    path("profile/", account_views.profile, name="profile"),
    path("login/", account_views.SignInView.as_view(), name="login"),
    path("logout/", auth_views.LogoutView.as_view(), name="logout"),
    path("language/", account_views.choose_language, name="set_language"),
    path("admin/", admin.site.urls),
    path("api/v1/", include(api)),
    path("healthz", healthz),
]
