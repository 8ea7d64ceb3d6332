from http import HTTPStatus

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from accounts.access import SignedInRequest, open_to, screens_for
from accounts.models import Role
from intake.forms import UploadForm
from intake.models import Import, Source


@open_to(*Role)
def home(request: SignedInRequest) -> HttpResponse:
    if request.user.is_admin and not Source.objects.filter(arrived_at__isnull=False).exists():
        return render(request, "operations/welcome.html", {"form": UploadForm(), "waiting": Import.objects.first()})
    screens = screens_for(request.user)
    return redirect(screens[0].url) if screens else render(request, "operations/no_screen.html")


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"database": "unreachable"}, status=HTTPStatus.SERVICE_UNAVAILABLE)
    return JsonResponse({"database": "ok"})
