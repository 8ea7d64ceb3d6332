from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.access import SignedInRequest, open_to
from core.refusal import Refusal
from queueing.orders.models import OrderSettings
from queueing.orders.queue import orders
from scoring.registry import configuration


@open_to()
@require_POST
def set_share(request: SignedInRequest) -> HttpResponse:
    try:
        messages.success(request, _set_share(request))
    except Refusal as refusal:
        messages.warning(request, str(refusal))
    return redirect("orders:results")


@transaction.atomic
def _set_share(request: SignedInRequest) -> str:
    configuration.locked(orders)
    before = OrderSettings.current().holdout_share
    # Or a page from before a colleague stopped the trial would start another.
    if request.POST.get("shown") != f"{before:g}":
        raise Refusal("Somebody has changed the trial meanwhile. This is how it stands now.")
    configuration.configure(orders, {"holdout_share": request.POST.get("share", "")}, request.user)
    share = OrderSettings.current().holdout_share
    if not share:
        return f"The trial has stopped. Every {orders.noun} is ranked by the rules again."
    held_out = f"From now on, {100 * share:g}% of new {orders.plural} are held out."
    return held_out if before else f"The trial has started. {held_out}"
