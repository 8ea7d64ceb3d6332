"""Carries out each submission once, however often a double click or a retry delivers it.

A form is known by its fields and its page's CSRF token, which Django masks afresh for every page
that it serves. Scripts and programs name each intention with an Idempotency-Key header. A repeat
gets the first one's answer.
"""

import hashlib
import json
import time
import zlib
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus

from django.contrib import messages
from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from rest_framework.exceptions import AuthenticationFailed

from accounts.api_keys import KeyAuthentication
from accounts.models import Submission

KEY_HEADER = "Idempotency-Key"
REPEAT_HEADER = "Idempotent-Replayed"
JSON = "application/json"
LONGEST_WAIT = timedelta(seconds=30)
SECONDS_BETWEEN_LOOKS = 0.05
UNSURE = "This was sent before, and may have been carried out. Check before you send it again."


class OnceMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        digest = _digest(request)
        if not digest:
            return self.get_response(request)
        while True:
            submission, is_first = Submission.objects.get_or_create(digest=digest)
            if is_first:
                return self._carry_out(request, submission)
            if submission.status:
                return _repeat(request, submission)
            if timezone.now() - submission.at > LONGEST_WAIT:
                return _unsure(request)
            time.sleep(SECONDS_BETWEEN_LOOKS)

    def _carry_out(self, request: HttpRequest, submission: Submission) -> HttpResponse:
        response = self.get_response(request)
        if _reports_success(response):
            submission.status = response.status_code
            submission.location = response.get("Location", "")
            submission.body = response.content.decode()
            submission.save()
        else:
            submission.delete()
        return response


def _digest(request: HttpRequest) -> str:
    """Blank for a request that changes nothing, or that cannot be told from a later one like it."""
    if request.method != "POST":
        return ""
    key = request.headers.get(KEY_HEADER)
    if not key and not _is_a_persons_form(request):
        return ""
    sender = _sender(request)
    if not sender:
        return ""
    try:
        said = [sender, key, request.get_full_path(), _content(request)]
    except RequestDataTooBig:
        return ""
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()


def _is_a_persons_form(request: HttpRequest) -> bool:
    return request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST


def _sender(request: HttpRequest) -> str:
    try:
        with_a_key = KeyAuthentication().authenticate(request)
    except AuthenticationFailed:
        return ""
    if with_a_key:
        _, api_key = with_a_key
        return f"key {api_key.pk}"
    return f"person {request.user.pk}" if request.user.is_authenticated else ""


def _content(request: HttpRequest) -> object:
    if request.content_type == JSON:
        return request.body.hex()
    files = []
    for name in request.FILES:
        files += [(file.name, _checksum(file)) for file in request.FILES.getlist(name)]
    return [sorted(request.POST.lists()), files]


def _checksum(file: UploadedFile) -> int:
    checksum = 0
    for chunk in file.chunks():
        checksum = zlib.crc32(chunk, checksum)
    file.seek(0)
    return checksum


def _reports_success(response: HttpResponse) -> bool:
    """A form that has been carried out redirects. One that is shown again was refused."""
    if response.status_code >= HTTPStatus.BAD_REQUEST:
        return False
    return response.has_header("Location") or response.get("Content-Type") == JSON


def _repeat(request: HttpRequest, first: Submission) -> HttpResponse:
    headers = {REPEAT_HEADER: "true"}
    if not first.location:
        return HttpResponse(first.body, status=first.status, content_type=JSON, headers=headers)
    messages.info(request, "That had already been sent, so it was not done a second time.")
    return HttpResponseRedirect(first.location, headers=headers)


def _unsure(request: HttpRequest) -> HttpResponse:
    if KEY_HEADER in request.headers:
        return JsonResponse({"detail": UNSURE}, status=HTTPStatus.CONFLICT)
    return render(request, "409.html", {"detail": UNSURE}, status=HTTPStatus.CONFLICT)
