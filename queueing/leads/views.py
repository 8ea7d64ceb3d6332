from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import capfirst
from django.views.decorators.http import require_http_methods

from accounts.access import SignedInRequest
from queueing.journeys import choosing
from queueing.leads import features
from queueing.leads.models import LeadSettings
from queueing.leads.queue import leads
from scoring.registry import charts
from scoring.registry.selectors import published


class WorkableForm(forms.Form):
    value = forms.FloatField(
        label="Conversions to give up at most, in percent",
        min_value=0,
        max_value=50,
        help_text="At 5, you accept missing one sale in twenty. At 0, nothing is set aside.",
    )


@require_http_methods(["GET", "POST"])
def workable(request: SignedInRequest) -> HttpResponse:
    """Trying a choice is a GET, and changes nothing."""
    saved = LeadSettings.current().conversions_given_up
    initial = {"value": round(100 * saved, 4)}
    form = WorkableForm(request.POST or request.GET or None, initial=initial)
    wish = round(form.cleaned_data["value"] / 100, 6) if form.is_valid() else saved
    settings = {"conversions_given_up": str(wish)}
    if request.method == "POST" and form.is_valid() and choosing.save(request, leads, settings):
        return redirect(request.path)

    version = published(leads)
    context: dict[str, object] = {
        "queue": leads,
        "form": form,
        "version": version,
        "ranks_by_value": leads.ranks_by_value(),
        "is_saved": wish == saved,
    }
    if version:
        points = version.parameters["trade_offs"]
        chosen = features.chosen(points, wish)
        context |= {"point": chosen, "chart": _chart(points, chosen)}
    return render(request, "queueing/leads/workable.html", context)


def _chart(points: list[features.Point], chosen: features.Point) -> object:
    curve = [(point["set_aside"], point["given_up"]) for point in points]
    chart = charts.lines(
        f"What setting {leads.plural} aside costs",
        (f"{capfirst(leads.plural)} set aside", "percent"),
        ("Conversions given up", "percent"),
        {"Given up": curve},
    )
    picks = [f"?value={min(100 * given_up + 0.05, 50):.1f}" for _, given_up in curve]
    return charts.with_choice(chart, (chosen["set_aside"], chosen["given_up"]), picks)
