"""The pages beside a board: what people have changed, whether it helped, and the replay."""

from datetime import date, timedelta
from itertools import accumulate, chain
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import SignedInRequest
from core import bulk, exports
from core.refusal import Refusal
from intake.forms import SinceForm
from queueing.engine import naming, selectors
from queueing.engine.api import listing
from queueing.engine.board import timeline
from queueing.engine.queue import Queue
from queueing.engine.reports.backtests import PRIORITY
from queueing.engine.reports.forms import ReplayForm
from queueing.engine.reports.results import Results
from queueing.engine.rules import rulebook
from queueing.engine.teams.choosing import TeamChoice
from scoring.registry import charts, studies

CHANGES_PER_PAGE = 50


@require_GET
def changes(request: SignedInRequest, queue: Queue) -> HttpResponseBase:
    form = SinceForm(request.GET)
    since = form.cleaned_data["since"] if form.is_valid() else None
    choice = TeamChoice.of(request, queue)
    actions = queue.only_within(choice.scope, selectors.actions(queue, since))
    if request.GET.get("format") == "csv" and form.is_valid():
        blocks = (listing.changes(queue, some) for some in bulk.chunks(list(actions)))
        rows = exports.flattened(chain.from_iterable(blocks), [], listing.CHANGE)
        return exports.download(f"{queue.name} changes", rows)

    latest_first = actions.select_related("undoes").order_by("-at", "-pk")
    page = Paginator(latest_first, CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    names = naming.names_of(queue, {action.item for action in page})
    shown = []
    for action in page:
        words = timeline.in_words(queue, action)
        day = timezone.localdate(action.at)
        shown.append({"action": action, "name": names[action.item], "words": words, "day": day})
    context = {"queue": queue, "choice": choice, "form": form, "page": page, "rows": shown}
    return render(request, "queueing/engine/reports/changes.html", context)


@require_GET
def results(request: SignedInRequest, queue: Queue, report: type[Results]) -> HttpResponseBase:
    choice = TeamChoice.of(request, queue)
    found = report(queue, choice.scope)
    weeks = found.weeks.rename_axis("week")
    if request.GET.get("format") == "csv":
        rows = weeks.reset_index().to_dict("records")
        return exports.download(f"{queue.name} by week", exports.flattened(rows, attributes=[]))
    if request.GET.get("format") == "moves":
        pairs = exports.flattened(found.training_pairs(), attributes=[])
        return exports.download(f"{queue.name} moves", pairs)

    rates = weeks.drop(columns="count")
    series = {title: list(rate.items()) for title, rate in rates.items()}
    table = [(week, weeks["count"][week], shares) for week, *shares in rates.itertuples()]
    context = {
        "queue": queue,
        "choice": choice,
        "results": found,
        "titles": list(rates),
        "weeks": table[::-1],
        "by_week": charts.lines(
            "By week", ("Week", "day"), (f"Share {queue.outcome}", "percent"), series
        ),
    }
    return render(request, found.template, context)


@require_http_methods(["GET", "POST"])
def replay(request: SignedInRequest, queue: Queue) -> HttpResponse:
    status = studies.status(queue, "replay")
    if request.method == "GET":
        form = ReplayForm.as_last_asked(status.asked or {"effort": studies.USUAL_EFFORT})
    else:
        form = ReplayForm(request.POST)
    if form.is_valid():
        studies.request(queue, "replay", request.user, **form.asked())
        return redirect(request.path)

    suggestion = studies.status(queue, "suggestion")
    context = {
        "queue": queue,
        "form": form,
        "replay": status,
        "suggestion": suggestion,
        "edition": rulebook.latest(queue),
    }
    if status.study:
        context |= _shown(queue, status.study.result)
    if status.study and suggestion.study and suggestion.study.pk > status.study.pk:
        found = suggestion.study.result
        context["suggested"] = found
        context["weights"] = list(zip(found["rules"], found["suggested"], strict=True))
    return render(request, "queueing/engine/reports/replay.html", context)


@require_POST
def suggest(request: SignedInRequest, queue: Queue) -> HttpResponse:
    if studies.latest(queue, "replay") is None:
        studies.request(queue, "replay", request.user, effort=studies.USUAL_EFFORT)
    studies.request(queue, "suggestion", request.user)
    return redirect(f"{queue.name}:replay")


@require_POST
def adopt_suggestion(request: SignedInRequest, queue: Queue) -> HttpResponse:
    study = studies.latest(queue, "suggestion")
    try:
        is_the_one_shown = study and str(study.pk) == request.POST.get("study")
        if not (study and is_the_one_shown and study.result["rules"] == selectors.rules(queue)):
            raise Refusal(
                "The rules have changed since these weights were suggested. "
                "Ask for a new suggestion."
            )
        edition = request.POST.get("edition", "")
        rulebook.adopt(queue, request.user, study.result["suggested"], edition, "Suggested weights")
        messages.success(
            request, "The suggested weights are in use. The rules' history can take you back."
        )
    except Refusal as refusal:
        messages.warning(request, str(refusal))
    return redirect(f"{queue.name}:replay")


def _shown(queue: Queue, result: dict[str, Any]) -> dict[str, object]:
    titles = dict(result["titles"])
    first = date.fromisoformat(result["first_day"])
    days = [first + timedelta(days=day) for day in range(result["days"])]
    if "dates" in result:
        days = list(map(date.fromisoformat, result["dates"]))
    caught: charts.Axis = (f"{queue.positives.capitalize()} caught", "number")
    so_far = {}
    for key, title in titles.items():
        so_far[title] = zip(days, accumulate(result["by_day"][key]), strict=True)
    by_effort = {title: result["by_effort"][key] for key, title in titles.items()}
    # A replay that an earlier version stored has its verdict in one piece.
    verdict = result.get("verdict_parts", {"counts": result["verdict"], "judgement": ""})
    most_first = sorted(titles, key=lambda key: -result["caught"][key])
    return {
        "result": result,
        "headline": verdict["counts"],
        "judgement": verdict["judgement"],
        "rules_have_changed": result["rules"] != selectors.rules(queue),
        "ways": [
            {
                "title": titles[key],
                "is_ours": key == PRIORITY,
                "caught": result["caught"][key],
                "interval": result["intervals"][key],
                "margin": result["lead_over"].get(key),
                "precision": result["caught"][key] / max(result["acted_on"], 1),
                "recall": result["caught"][key] / result["catchable"],
            }
            for key in most_first
        ],
        "so_far": charts.lines("Caught so far", ("Day", "day"), caught, so_far),
        "by_effort": charts.lines(
            "With more or less effort", ("Share of arrivals acted on", "percent"), caught, by_effort
        ),
    }
