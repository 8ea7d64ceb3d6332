"""How the matches would have done on past bookings."""

from datetime import datetime, time

from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from accounts.access import MANAGERS, SignedInRequest, open_to
from accounts.models import Role
from core import exports
from recommender.dispatch.forms import ReplayPeriodForm
from recommender.job import shipments
from recommender.matching.learning import judging
from recommender.matching.learning import replay as replays
from scoring.registry import studies


@open_to(Role.DISPATCHER, readers=MANAGERS)
@require_http_methods(["GET", "POST"])
def replay(request: SignedInRequest) -> HttpResponseBase:
    status = studies.status(shipments, "replay")
    posted = request.POST if request.method == "POST" else None
    form = ReplayPeriodForm(posted, initial={"days": status.asked.get("days")})
    if form.is_valid():
        day = form.cleaned_data["at"]
        at = timezone.make_aware(datetime.combine(day, time.min)).isoformat() if day else None
        studies.request(shipments, "replay", request.user, at=at, days=form.cleaned_data["days"])
        return redirect("shipments:replay")

    result = status.study.result if status.study else None
    groups = replays.groups(result) if result else {}
    if request.GET.get("format") == "csv":
        rows = [["group", "bookings", "ranked_by", "hit_rate", "mrr"]]
        for title, group in groups.items():
            for way in judging.WAYS:
                figures = group[way]
                rows.append([title, group["bookings"], way, figures["hit_rate"], figures["mrr"]])
        return exports.download("shipments replay", rows)
    table = []
    for title, group in groups.items():
        table.append((title, group["bookings"], [group[way] for way in judging.WAYS]))
    context = {
        "form": form,
        "replay": status,
        "result": result,
        "verdict": replays.verdict(result["lead"]) if result else "",
        "table": table,
    }
    return render(request, "recommender/dispatch/replay.html", context)
