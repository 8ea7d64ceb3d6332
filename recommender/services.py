"""Posting, booking and the rest. Each write first advances the job's revision, whose lock makes writers take turns."""

import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.refusal import Refusal
from background import messaging
from background.models import Message
from intake import frames, memory, revisions
from intake.models import Source
from recommender import naming
from recommender.columns import BOOKING
from recommender.models import JOB, USUAL_LIFE, Carrier, Reaction, Release, Shipment, State

TERMS = ("origin", "destination", "equipment", "pickup_at", "weight", "rate")


def terms_of(load: Shipment) -> str:
    """Stands for what a carrier agrees to, so that nobody books at a rate that they have not seen."""
    return f"{zlib.crc32(repr([getattr(load, name) for name in TERMS]).encode()):08x}"


@transaction.atomic
def book(actor: User, carrier: Carrier, key: int, terms: str = "") -> Shipment:
    """Booking one's own load again changes nothing, so a request can safely be repeated."""
    load = _to_change(key)
    if load.state == State.BOOKED and load.carrier == carrier.reference:
        return load
    _insist_on_offer(load)
    if terms and terms != terms_of(load):
        raise Refusal("This load has changed since you looked at it. Check it, and book it again if it still suits.")
    load.carrier, load.booked_at, load.booked_by = carrier.reference, _now(), actor
    load.save()
    load.reactions.filter(carrier=carrier).delete()
    audit.record(actor, "Booked a load", load, carrier=carrier.reference, rate=load.rate)
    return load


@transaction.atomic
def release(actor: User, key: int, carrier: str | None = None) -> Shipment:
    """Given the carrier that the actor saw, it never releases a booking that another has made since."""
    load = _to_change(key)
    if load.state != State.BOOKED or load.booked_at is None:
        raise Refusal(f"{load} is {load.state}, so there is no booking to release.")
    if carrier is not None and carrier != load.carrier:
        raise Refusal(f"Another carrier has booked {load} meanwhile, and that booking was not released.")
    Release.objects.create(shipment=load, carrier=load.carrier, booked_at=load.booked_at, at=_now(), actor=actor)
    audit.record(actor, "Released a booking", load, carrier=load.carrier)
    _tell_the_carrier(load, "has been released, and the load is no longer yours")
    _hear_sources_afresh(load)
    load.carrier, load.booked_at, load.booked_by = "", None, None
    load.save()
    return load


@transaction.atomic
def cancel(actor: User, key: int) -> Shipment:
    load = _to_change(key)
    if load.state != State.CANCELLED:
        load.cancelled_at = _now()
        load.save()
        audit.record(actor, "Cancelled a load", load, carrier=load.carrier)
        _tell_the_carrier(load, "has been cancelled")
    return load


@transaction.atomic
def reinstate(actor: User, key: int) -> Shipment:
    """A carrier that was told of the cancellation has made other plans, so the load comes back unbooked."""
    load = _to_change(key)
    if load.state == State.CANCELLED:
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
    if load.state not in (State.OPEN, State.EXPIRED):
        raise Refusal(f"{load} is {load.state}, so it cannot be changed.")
    moved = [f"{end}_{axis}" for end in ("origin", "destination") if end in changes for axis in ("lat", "lon")]
    for name, value in (dict.fromkeys(moved) | changes).items():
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
        naming.change_id(old, reference)
    given = {name: value for name, value in values.items() if value}
    carrier, _ = Carrier.objects.update_or_create(reference=reference, defaults=given | {"revision": revision})
    audit.record(actor, "Added a carrier", carrier.reference)
    return carrier


@transaction.atomic
def change_carrier(actor: User, carrier: Carrier, changes: dict[str, Any]) -> None:
    if changes:
        Carrier.objects.filter(pk=carrier.pk).update(**changes, revision=revisions.advance(JOB))
        audit.record(actor, "Changed a carrier", carrier.reference, **changes)


@contextmanager
def telling_carriers_of_changes(references: list[str]) -> Iterator[None]:
    """A file or a request can cancel or change a load that was booked here, and its carrier would not know."""
    ours = _not_yet_history().filter(booked_by__isnull=False, cancelled_at=None).only(*TERMS)
    among = (ours.filter(reference__in=frames.among(some)) for some in frames.chunks(references))
    agreed = {load.pk: terms_of(load) for loads in among for load in loads}
    try:
        yield
    finally:
        for load in Shipment.objects.filter(pk__in=frames.among(list(agreed))).iterator():
            if load.cancelled_at:
                _tell_the_carrier(load, "has been cancelled")
            elif terms_of(load) != agreed[load.pk]:
                _tell_the_carrier(load, "has changed. Check its route, pickup, equipment, weight and rate")


def forget_old_reactions() -> None:
    Reaction.objects.filter(at__lt=timezone.now() - Reaction.KEEP_FOR).delete()


def email(carrier: Carrier, subject: str, body: str) -> bool:
    """Whether it could be sent."""
    if can_send := bool(settings.EMAIL_URL and carrier.email):
        messaging.send(Message.Channel.EMAIL, carrier.email, subject, body, data={}, secret="")
    return can_send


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
                State.BOOKED: "This load has already been booked.",
                State.EXPIRED: "This load has expired.",
                State.CANCELLED: "This load has been cancelled.",
                State.OPEN: "This load has not been posted yet.",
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
        sums = memory.remembered(pd.Series([load.given]), source)
        sums.loc[:, sums.columns.isin(BOOKING)] = 0
        [load.given[str(source.pk)]] = memory.as_digits(sums)


def _not_yet_history() -> QuerySet[Shipment]:
    """Tidying up the others is no news to anyone. An offer can close long before its pickup."""
    yesterday = timezone.now() - timedelta(days=1)
    return Shipment.objects.filter(Q(lapses_at__gt=yesterday) | Q(pickup_at__gt=yesterday))


def _tell_the_carrier(load: Shipment, news: str) -> None:
    carrier = Carrier.objects.filter(reference=load.carrier).first()
    if carrier and _not_yet_history().filter(pk=load.pk).exists():
        email(carrier, f"Your booking of load {load}", f"Your booking of load {load}, {load.route}, {news}.")
