import sys
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error, InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import SignedInRequest, open_to, screens_for
from accounts.models import Role
from intake.forms import UploadForm
from intake.models import Import, Source
from operations.status import Status


@open_to(*Role)
def home(request: SignedInRequest) -> HttpResponse:
    if request.user.is_admin and not Source.objects.filter(arrived_at__isnull=False).exists():
        return render(request, "operations/welcome.html", {"form": UploadForm(), "waiting": Import.objects.first()})
    return redirect(screens_for(request.user)[0].url)


@require_safe
@never_cache
def status(request: SignedInRequest) -> HttpResponse:
    context = {"status": Status(), "database": connection.display_name, "on_redis": bool(settings.REDIS_URL)}
    return render(request, "operations/status.html", context)


@login_not_required
@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """Pages work while only the database does, so any other problem is a failure only to those who ask for `all`."""
    try:
        answer = Status().as_json()
    except Error:
        return JsonResponse({"status": "down", "database": "unreachable"}, status=HTTPStatus.SERVICE_UNAVAILABLE)
    fails = answer["problems"] and "all" in request.GET
    return JsonResponse(answer, status=HTTPStatus.SERVICE_UNAVAILABLE if fails else HTTPStatus.OK)


def server_error(request: HttpRequest) -> HttpResponse:
    """A database that is restarting is worth another try, and programs can tell so from the status."""
    if not isinstance(sys.exception(), OperationalError | InterfaceError):
        return defaults.server_error(request)
    status, headers = HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "5"}
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"detail": "The database is not answering. Try again."}, status=status, headers=headers)
    return HttpResponse(render_to_string("503.html"), status=status, headers=headers)
