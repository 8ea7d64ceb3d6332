"""The news, and saving and deleting filters."""

from http import HTTPStatus

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts.access import SignedInRequest
from queueing.engine.board.forms import SavedFilterForm
from queueing.engine.board.personal.models import SavedFilter
from queueing.engine.board.personal.news import News, note_presence
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import scope_of

MOST_SAVED_FILTERS = 30


@require_http_methods(["GET", "POST"])
@never_cache
def news(request: SignedInRequest, queue: Queue) -> HttpResponse:
    """A POST says that the person is here."""
    if request.method == "POST":
        note_presence(queue, request.user, has_read="is_read" in request.POST)
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    team = request.GET.get("team", "")
    snapshot = queue.live.current().within(scope_of(request.user, queue, team))
    context = {"news": News(queue, snapshot, request.user, team)}
    return render(request, "queueing/engine/board/_news.html", context)


@require_POST
def save_filter(request: SignedInRequest, queue: Queue) -> HttpResponse:
    """Saving under a name that is in use replaces that filter."""
    board = reverse(f"{queue.name}:board")
    form = SavedFilterForm(request.POST)
    if not form.is_valid():
        messages.warning(request, form.first_problem)
        return redirect(board)
    name = form.cleaned_data["name"]
    query = form.cleaned_data["query"]
    saved = SavedFilter.objects.filter(person=request.user, queue=queue.name)
    if saved.exclude(name=name).count() >= MOST_SAVED_FILTERS:
        messages.warning(request, f"You can keep {MOST_SAVED_FILTERS} filters. Delete one first.")
    else:
        saved.update_or_create({"query": query}, person=request.user, queue=queue.name, name=name)
        messages.success(request, f"“{name}” is now under Saved filters.")
    return redirect(f"{board}?{query}")


@require_POST
def delete_filter(request: SignedInRequest, queue: Queue, key: int) -> HttpResponse:
    saved = SavedFilter.objects.filter(person=request.user, queue=queue.name, pk=key).first()
    board = reverse(f"{queue.name}:board")
    if saved is None:
        return redirect(board)
    saved.delete()
    # Shown one last time, so that a slip is mended by saving it again.
    messages.success(request, f"“{saved}” is no longer saved. This is what it showed.")
    return redirect(f"{board}?{saved.query}")
