"""For requests that fail before they reach a view. Under the API the answer is JSON, as all its others are."""

from django.core.exceptions import BadRequest, DisallowedHost, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.defaults import page_not_found


def is_for_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, BadRequest):
        reason = str(exception)
    elif isinstance(exception, DisallowedHost):
        reason = _("GoGo does not answer to this name. An administrator sets its address in GOGO_PUBLIC_URL.")
    elif isinstance(exception, RequestDataTooBig):
        reason = _("The request is too large.")
    else:
        reason = _("The request cannot be read.")
    if is_for_api(request):
        return JsonResponse({"detail": reason}, status=400)
    return HttpResponse(reason, status=400, content_type="text/plain; charset=utf-8")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_api(request):
        return JsonResponse({"detail": _("Not found.")}, status=404)
    return page_not_found(request, exception)
