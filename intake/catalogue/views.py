from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.access import SignedInRequest
from core.words import counted
from intake import attributes, selectors
from intake.catalogue.forms import AttributesForm
from intake.kinds import shown_kinds
from intake.models import Attribute
from intake.parsing.roles import ONE_EACH

SAVED = "Saved. Boards show the new roles now. The model follows when it is next trained."


@require_http_methods(["GET", "POST"])
def catalogue(request: SignedInRequest) -> HttpResponse:
    in_use = set(Attribute.objects.values_list("job", flat=True))
    titles: dict[str, str] = {}
    for kind in shown_kinds().values():
        if kind.catalogue in in_use:
            titles.setdefault(kind.catalogue, kind.title)
    job = request.GET.get("job", "")
    if job not in titles:
        job = next(iter(titles), "")
    if not job:
        return render(request, "intake/catalogue/attributes.html")

    if "tidy" in request.POST:
        return _remove_the_empty(request, job)
    form = AttributesForm(job, request.POST or None)
    if form.is_valid():
        form.save(request.user)
        messages.success(request, SAVED if form.has_changed() else "Nothing had been changed.")
        return redirect(request.get_full_path())
    holders = selectors.attribute_roles(job)
    context = {
        "form": form,
        "job": job,
        "titles": titles,
        "roles": [(role, holders[role]) for role in ONE_EACH if role in holders],
        "has_a_model": attributes.job_of(job) == job,
    }
    return render(request, "intake/catalogue/attributes.html", context)


def _remove_the_empty(request: SignedInRequest, job: str) -> HttpResponse:
    removed = attributes.remove_the_empty(job, request.user)
    if removed:
        count = counted(len(removed), "attribute")
        messages.success(request, f"Removed {count} with no values: {', '.join(removed)}.")
    else:
        messages.success(request, "Every attribute has values, so none was removed.")
    return redirect(request.get_full_path())
