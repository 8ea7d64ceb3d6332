"""Putting thresholds in force: when a person asks, and as verdicts arrive."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts import audit
from accounts.models import User
from background import services as background
from background.models import Run
from core.refusal import Refusal
from intake.storing import revisions
from scoring.registry.models import Publication, Study
from triage import selectors
from triage.ml.optimiser import Costs, Cuts
from triage.ml.quotes import CHECK_EVERYTHING, Evidence, Quote
from triage.models import JOB, Item, Terms, Thresholds, TriageSettings

WORTH_APPLYING = 0.005
"""The share of items that retuning must move."""
CAP_ROUNDING = 0.0005
WORTH_A_NEW_PROMISE = 0.05
QUIET_AFTER_DECLINING = timedelta(days=1)
State, Cause = Thresholds.State, Thresholds.Cause


@dataclass(frozen=True)
class Draft:
    thresholds: Thresholds
    quote: Quote
    is_over_the_cap: bool = False
    """Only thresholds that were set by hand can be."""


def draft(evidence: Evidence, version: int | None, terms: Terms, by_hand: Cuts | None = None) -> Draft:
    """The recommended thresholds for some terms, or given ones, with what they promise."""
    if (costs := terms.costs) is None:
        quote, promised = evidence.quote(Costs(0, 0, 0), CHECK_EVERYTHING), None
    else:
        quote = evidence.quote(costs, by_hand) if by_hand else evidence.recommended(costs, terms.cap)
        promised = quote.with_audits(terms.audit_share, costs.check)
    thresholds = Thresholds(
        version_id=version,
        low=quote.cuts.low,
        high=quote.cuts.high,
        is_by_hand=bool(by_hand and costs),
        promised=promised,
        share_checked=quote.checked,
        **terms.terms,
    )
    room = max(terms.cap, 1 - evidence.scored_share) + CAP_ROUNDING
    return Draft(thresholds, quote, thresholds.is_by_hand and quote.checked > room)


def follow_settings() -> None:
    """Thresholds that were set by hand stay, unless a cost or the cap has changed."""
    revisions.advance(JOB)
    settings, present = TriageSettings.current(), selectors.in_force()
    if settings.terms != present.terms:
        stays = present.is_by_hand and (settings.costs, settings.cap) == (present.costs, present.cap)
        _apply(_for(settings, present.cuts if stays else None).thresholds, Cause.SETTINGS, actor=None)


@transaction.atomic
def apply(actor: User, terms: Terms, by_hand: Cuts | None) -> Thresholds:
    """Saves the terms as the job's settings, and puts thresholds for them in force."""
    revisions.advance(JOB)
    settings, new = TriageSettings.current(), _for(terms, by_hand)
    if new.is_over_the_cap:
        raise Refusal("Those thresholds would check more than the cap allows.")
    changes = {key: {"from": settings.terms[key], "to": new} for key, new in terms.terms.items()}
    if changes := {key: change for key, change in changes.items() if change["from"] != change["to"]}:
        for key, value in terms.terms.items():
            setattr(settings, key, value)
        settings.save()
        audit.record(actor, "Changed settings", "Triage", **changes)
    return _apply(new.thresholds, Cause.SETTINGS, actor)


@transaction.atomic
def settle(actor: User, proposal: int, *, approved: bool) -> None:
    revisions.advance(JOB)
    if (waiting := selectors.waiting()) is None or waiting.pk != proposal:
        raise Refusal("That proposal has been settled or replaced meanwhile.")
    if approved:
        waiting.pk, waiting.created_at = None, timezone.now()
        _apply(waiting, Cause.APPROVED, actor)
    else:
        waiting.state, waiting.actor, waiting.created_at = State.DECLINED, actor, timezone.now()
        waiting.save()
        audit.record(actor, "Declined thresholds", waiting)


def is_behind_the_model() -> bool:
    published, survey = selectors.publication(), selectors.survey()
    return published is not None and (survey is None or survey.result["publication"] != published.pk)


def retune(at: datetime | None = None) -> str:
    """Gathers the evidence afresh, and moves the thresholds or proposes to."""
    if (published := selectors.publication()) is None:
        return "No model is published."
    _pin_audit_weights()
    revision, history = revisions.current(JOB), selectors.history(at or timezone.now())
    evidence = Evidence.gather(selectors.model(published.version_id), history)
    # Many small steps make a large one, so a shift is measured from the last time that a person had a say.
    agreed = Thresholds.objects.filter(state=State.APPLIED).exclude(cause=Cause.RETUNED).first() or Thresholds()
    as_agreed = evidence
    if agreed.version_id not in (None, published.version_id):
        as_agreed = Evidence.gather(selectors.model(agreed.version_id), history)
    present, settings = selectors.in_force(), TriageSettings.current()
    new = draft(evidence, published.version_id, settings, present.cuts if present.is_by_hand else None)
    shift, data = new.quote.shift_from(as_agreed.shares(agreed.cuts)), evidence.to_bytes()

    with transaction.atomic():
        is_current = revisions.advance(JOB) == revision + 1
        if (selectors.publication(), selectors.in_force().pk) != (published, present.pk):
            return "Something changed meanwhile, so it will be done again."
        is_asked_for = is_behind_the_model() and _was_asked_for(published, present)
        Study.objects.filter(job=JOB, kind=selectors.EVIDENCE).delete()
        result = {"publication": published.pk, "revision": revision + is_current, "verdicts": len(evidence.chance)}
        Study.objects.create(
            job=JOB, kind=selectors.EVIDENCE, version_id=published.version_id, is_done=True, result=result, data=data
        )
        if is_asked_for:
            return f"{_apply(new.thresholds, Cause.MODEL, published.actor)}."
        new.thresholds.shift = shift
        if shift > settings.largest_shift:
            return _propose(new.thresholds)
        if _is_as_good_as(new, present, evidence):
            Thresholds.objects.filter(state=State.WAITING).delete()
            return "The thresholds stay as they are."
        return f"{_apply(new.thresholds, Cause.RETUNED, actor=None)}."


def _for(terms: Terms, by_hand: Cuts | None) -> Draft:
    if (found := selectors.evidence()) is None:
        return draft(Evidence.none(), None, terms)
    evidence, survey = found
    return draft(evidence, survey.version_id, terms, by_hand)


def _apply(thresholds: Thresholds, cause: str, actor: User | None) -> Thresholds:
    if thresholds.version_id != selectors.in_force().version_id and cause in (Cause.SETTINGS, Cause.APPROVED):
        background.start("rescore", JOB, actor=actor)
    Thresholds.objects.filter(state=State.WAITING).delete()
    thresholds.state, thresholds.cause, thresholds.actor = State.APPLIED, cause, actor
    thresholds.save()
    audit.record(actor, "Applied thresholds", thresholds, cause=cause, promised=thresholds.promised)
    return thresholds


def _propose(thresholds: Thresholds) -> str:
    latest = Thresholds.objects.first()
    if latest and latest.state == State.DECLINED and latest.created_at > timezone.now() - QUIET_AFTER_DECLINING:
        return "A large shift was declined within the last day, so the thresholds stay."
    Thresholds.objects.filter(state=State.WAITING).delete()
    thresholds.state, thresholds.cause = State.WAITING, Cause.RETUNED
    thresholds.save()
    return f"A large shift waits for approval. {thresholds}."


def _is_as_good_as(new: Draft, present: Thresholds, evidence: Evidence) -> bool:
    promised = present.promised or 0
    return (
        new.thresholds.version_id == present.version_id
        and new.quote.shift_from(evidence.shares(present.cuts)) < WORTH_APPLYING
        and abs((new.thresholds.promised or 0) - promised) <= WORTH_A_NEW_PROMISE * promised
    )


def _was_asked_for(published: Publication, present: Thresholds) -> bool:
    """By a command or by publishing a version. Workers train every night and after every upload, and that is not.

    But whoever uploads or trains while everything is checked is waiting for thresholds.
    """
    if published.actor_id is not None and present.cuts == CHECK_EVERYTHING and not present.is_by_hand:
        return True
    by_workers = Run.objects.filter(work="train", subject=JOB, attempts__gt=0, requested_by=published.actor_id)
    during = Q(created_at__lte=published.at) & (Q(finished_at=None) | Q(finished_at__gte=published.at))
    return not by_workers.filter(during).exists()


def _pin_audit_weights() -> None:
    """Once a model has counted a file's audits at today's audit share, a later change must not reweigh them."""
    if (unweighted := Item.objects.filter(weight=None)).exists():
        with transaction.atomic():
            unweighted.update(revision=revisions.advance(JOB), weight=selectors.audit_weight())
