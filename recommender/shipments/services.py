"""Posting, booking and the rest. Each write first advances the job's revision, whose lock makes writers take turns."""

import secrets
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import Role, User
from core.refusal import Refusal
from intake.models import Source
from intake.storing import checksums, revisions
from recommender.carriers import naming, notices
from recommender.matching import places
from recommender.models import JOB, USUAL_LIFE, Carrier, LoadState, Reaction, Release, Shipment, ShipmentSettings
from recommender.shipments import agreements
from recommender.shipments.columns import BOOKING, PREFERENCES


@transaction.atomic
def book(actor: User, carrier: Carrier, key: int, terms: str = "") -> Shipment:
    """Booking one's own load again changes nothing, so a request can safely be repeated."""
    load = _to_change(key)
    if load.state == LoadState.BOOKED and load.carrier == carrier.reference:
        return load
    _insist_on_offer(load)
    if terms and terms != agreements.terms_of(load, ShipmentSettings.current()):
        raise Refusal("This load has changed since you looked at it. Check it, and book it again if it still suits.")
    load.carrier, load.booked_at, load.booked_by = carrier.reference, _now(), actor
    load.save()
    load.reactions.filter(carrier=carrier).delete()
    audit.record(actor, "Booked a load", load, carrier=carrier.reference, rate=load.rate)
    if actor.role != Role.CARRIER:
        notices.tell(load, notices.BOOKED)
    return load


@transaction.atomic
def release(actor: User, key: int, carrier: str | None = None) -> Shipment:
    """Given the carrier that the actor saw, it never releases a booking that another has made since."""
    load = _to_change(key)
    if load.state != LoadState.BOOKED or load.booked_at is None:
        raise Refusal(f"{load} is {load.state}, so there is no booking to release.")
    if carrier is not None and carrier != load.carrier:
        raise Refusal(f"Another carrier has booked {load} meanwhile, and that booking was not released.")
    Release.objects.create(shipment=load, carrier=load.carrier, booked_at=load.booked_at, at=_now(), actor=actor)
    audit.record(actor, "Released a booking", load, carrier=load.carrier)
    notices.tell(load, notices.RELEASED)
    _hear_sources_afresh(load)
    load.carrier, load.booked_at, load.booked_by = "", None, None
    load.save()
    return load


@transaction.atomic
def cancel(actor: User, key: int, booking: str | None = None) -> Shipment:
    """Given the booking that the actor saw, or blank for none, it never cancels one that has been made since."""
    load = _to_change(key)
    if load.state == LoadState.BOOKED and booking not in (None, load.booking):
        raise Refusal(f"{load} has been booked since you opened this page, so it was not cancelled.")
    if load.state != LoadState.CANCELLED:
        load.cancelled_at = _now()
        load.save()
        audit.record(actor, "Cancelled a load", load, carrier=load.carrier)
        notices.tell(load, notices.CANCELLED)
    return load


@transaction.atomic
def reinstate(actor: User, key: int) -> Shipment:
    """A carrier that was told of the cancellation has made other plans, so the load comes back unbooked."""
    load = _to_change(key)
    if load.state == LoadState.CANCELLED:
        if load.booked_at:
            ended = load.cancelled_at or _now()
            Release.objects.create(shipment=load, carrier=load.carrier, booked_at=load.booked_at, at=ended, actor=actor)
            _hear_sources_afresh(load)
        load.cancelled_at, load.carrier, load.booked_at, load.booked_by = None, "", None, None
        load.save()
        audit.record(actor, "Reinstated a load", load)
    return load


@transaction.atomic
def post(actor: User, values: dict[str, Any]) -> Shipment:
    load = Shipment(**values, posted_at=_now(), revision=revisions.advance(JOB))
    load.reference = load.reference or f"P-{secrets.token_hex(4).upper()}"
    if Shipment.objects.filter(reference=load.reference).exists():
        raise Refusal(f"There is already a load {load.reference}.")
    _save_with_expiry(load)
    audit.record(actor, "Posted a load", load)
    return load


@transaction.atomic
def amend(actor: User, key: int, changes: dict[str, Any]) -> Shipment:
    load = _to_change(key)
    if load.state not in (LoadState.OPEN, LoadState.EXPIRED):
        raise Refusal(f"{load} is {load.state}, so it cannot be changed.")
    in_the_us, outdated = ShipmentSettings.current().is_in_the_us, []
    for end in ("origin", "destination"):
        if end in changes and not places.are_the_same(changes[end], getattr(load, end), in_the_us):
            outdated += [f"{end}_lat", f"{end}_lon", "distance"]
    for name, value in (dict.fromkeys(outdated) | changes).items():
        setattr(load, name, value)
    _save_with_expiry(load)
    audit.record(actor, "Changed a load", load, **{name: str(value) for name, value in changes.items()})
    return load


@transaction.atomic
def react(carrier: Carrier, key: int, kind: str) -> None:
    """Saves or dismisses a load or, with no kind, takes that back."""
    revisions.advance(JOB)
    if not kind:
        carrier.reactions.filter(shipment__pk=key).delete()
        return
    _insist_on_offer(load := _load(key))
    Reaction.objects.update_or_create(carrier=carrier, shipment=load, defaults={"kind": kind, "at": _now()})


@transaction.atomic
def add_carrier(actor: User, values: dict[str, Any]) -> Carrier:
    revision = revisions.advance(JOB)
    reference = values["reference"]
    if known := naming.ids_meant([reference], or_names=False)[reference]:
        raise Refusal(f"There is already a carrier {known[0]}.")
    for old in naming.known_by_name_so_far({reference: values.get("name", "")}).values():
        naming.change_id(old, reference, revision)
    given = {name: value for name, value in values.items() if value}
    carrier, _ = Carrier.objects.update_or_create(reference=reference, defaults=given | {"revision": revision})
    audit.record(actor, "Added a carrier", carrier.reference)
    return carrier


@transaction.atomic
def change_carrier(actor: User, carrier: Carrier, changes: dict[str, Any]) -> None:
    if changes:
        dated = {"preferences_at": _now()} if changes.keys() & set(PREFERENCES) else {}
        Carrier.objects.filter(pk=carrier.pk).update(**changes, **dated, revision=revisions.advance(JOB))
        audit.record(actor, "Changed a carrier", carrier.reference, **changes)


def forget_old_reactions() -> None:
    Reaction.objects.filter(at__lt=timezone.now() - Reaction.KEEP_FOR).delete()


def _now() -> datetime:
    return timezone.now().replace(microsecond=0)


def _load(key: int) -> Shipment:
    if (load := Shipment.objects.filter(pk=key).first()) is None:
        raise Refusal("There is no such load.")
    return load


def _to_change(key: int) -> Shipment:
    revision = revisions.advance(JOB)
    load = _load(key)
    load.revision = revision
    return load


def _insist_on_offer(load: Shipment) -> None:
    if not load.is_on_offer:
        raise Refusal(
            {
                LoadState.BOOKED: "This load has already been booked.",
                LoadState.EXPIRED: "This load has expired.",
                LoadState.CANCELLED: "This load has been cancelled.",
                LoadState.OPEN: "This load has not been posted yet.",
            }[load.state]
        )


def _save_with_expiry(load: Shipment) -> None:
    load.lapses_at = load.expires_at or load.pickup_at or load.posted_at + USUAL_LIFE
    if load.lapses_at <= timezone.now():
        raise Refusal("The load would have expired already. Give it a later pickup or expiry.")
    load.save()


def _hear_sources_afresh(load: Shipment) -> None:
    """Another carrier's booking that a file showed while ours stood was not applied, and now needs to be."""
    for source in Source.objects.filter(pk__in=list(load.given) if load.booked_by_id else []):
        load.given = checksums.forgetting(load.given, source, BOOKING)
