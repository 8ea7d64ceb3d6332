"""Putting thresholds in force: when a person asks, and as verdicts arrive."""

from dataclasses import dataclass
from datetime import datetime, timedelta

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
State = Thresholds.State
Cause = Thresholds.Cause


@dataclass(frozen=True)
class Draft:
    thresholds: Thresholds
    quote: Quote
    is_over_the_cap: bool = False
    """Only thresholds that were set by hand can be."""


def draft(
    evidence: Evidence,
    version: int | None,
    terms: Terms,
    by_hand: Cuts | None = None,
) -> Draft:
    """The recommended thresholds for some terms, or given ones, with what they promise."""
    costs = terms.costs
    if costs is None:
        quote = evidence.quote(Costs(0, 0, 0), CHECK_EVERYTHING)
        promised = None
    else:
        quote = (
            evidence.quote(costs, by_hand) if by_hand else evidence.recommended(costs, terms.cap)
        )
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
    with revisions.writing(JOB):
        settings = TriageSettings.current()
        present = selectors.in_force()
        if settings.terms == present.terms:
            return
        is_same_problem = settings.costs == present.costs and settings.cap == present.cap
        by_hand = present.cuts if present.is_by_hand and is_same_problem else None
        _apply(_draft_for(settings, by_hand).thresholds, Cause.SETTINGS, actor=None)


def apply(actor: User, terms: Terms, by_hand: Cuts | None) -> Thresholds:
    """Saves the terms as the job's settings, and puts thresholds for them in force."""
    with revisions.writing(JOB):
        new = _draft_for(terms, by_hand)
        if new.is_over_the_cap:
            raise Refusal("Those thresholds would check more items than your limit.")
        settings = TriageSettings.current()
        changes = {}
        for name, value in terms.terms.items():
            if value != getattr(settings, name):
                changes[name] = {"from": getattr(settings, name), "to": value}
                setattr(settings, name, value)
        if changes:
            settings.save()
            audit.record(actor, "Changed settings", "Triage", **changes)
        return _apply(new.thresholds, Cause.SETTINGS, actor)


def settle(actor: User, proposal: int, *, approved: bool) -> None:
    with revisions.writing(JOB):
        waiting = selectors.waiting()
        if waiting is None or waiting.pk != proposal:
            raise Refusal("That change has since been answered, or replaced by a newer one.")
        waiting.created_at = timezone.now()
        if approved:
            # Saved as a new row, since the latest is the one in force.
            waiting.pk = None
            _apply(waiting, Cause.APPROVED, actor)
        else:
            waiting.state = State.DECLINED
            waiting.actor = actor
            waiting.save()
            audit.record(actor, "Declined thresholds", waiting)


def step_back_from(versions: list[int]) -> None:
    """Withdrawn models decide nothing more. Call it inside `revisions.writing`."""
    Thresholds.objects.filter(state=State.WAITING, version__in=versions).delete()
    if selectors.in_force().version_id not in versions:
        return
    terms = TriageSettings.current().terms
    applied = Thresholds.objects.filter(state=State.APPLIED, version__is_withdrawn=False)
    earlier = applied.first()
    if earlier is None or earlier.terms != terms:
        earlier = Thresholds(**terms)
    earlier.pk = None
    earlier.created_at = timezone.now()
    _apply(earlier, Cause.MODEL, actor=None)


def is_behind_the_model() -> bool:
    published = selectors.publication()
    if published is None:
        return False
    survey = selectors.survey()
    return survey is None or survey.result["publication"] != published.pk


def retune(at: datetime | None = None) -> str:
    """Gathers the evidence afresh, and moves the thresholds or proposes to."""
    published = selectors.publication()
    if published is None:
        return "No model is published."
    _pin_audit_weights()
    revision_seen = revisions.current(JOB)
    history = selectors.history(at or timezone.now())
    evidence = Evidence.gather(selectors.model(published.version_id), history)
    # Many small steps make a large one, so a shift counts from when a person last had a say.
    applied = Thresholds.objects.filter(state=State.APPLIED)
    agreed = applied.exclude(cause=Cause.RETUNED).first() or Thresholds()
    as_agreed = evidence
    if agreed.version_id not in (None, published.version_id):
        as_agreed = Evidence.gather(selectors.model(agreed.version_id), history)
    present = selectors.in_force()
    settings = TriageSettings.current()
    by_hand = present.cuts if present.is_by_hand else None
    new = draft(evidence, published.version_id, settings, by_hand)
    shift = new.quote.shift_from(as_agreed.shares(agreed.cuts))
    packed = evidence.to_bytes()

    with revisions.writing(JOB) as revision:
        if selectors.publication() != published or selectors.in_force().pk != present.pk:
            return "Something changed meanwhile, so it will be done again."
        is_asked_for = is_behind_the_model() and _was_asked_for(published, present)
        # If this is the only write since, the evidence is still current after it.
        current_to = revision if revision == revision_seen + 1 else revision_seen
        _store_evidence(packed, published, current_to, verdicts=len(evidence.chance))
        if is_asked_for:
            return f"{_apply(new.thresholds, Cause.MODEL, published.actor)}."
        new.thresholds.shift = shift
        if shift > settings.largest_shift:
            return _propose(new.thresholds)
        if _is_as_good_as(new, present, evidence):
            Thresholds.objects.filter(state=State.WAITING).delete()
            return "The thresholds stay as they are."
        return f"{_apply(new.thresholds, Cause.RETUNED, actor=None)}."


def _store_evidence(packed: bytes, published: Publication, revision: int, verdicts: int) -> None:
    Study.objects.filter(job=JOB, kind=selectors.EVIDENCE).delete()
    Study.objects.create(
        job=JOB,
        kind=selectors.EVIDENCE,
        version_id=published.version_id,
        is_done=True,
        result={"publication": published.pk, "revision": revision, "verdicts": verdicts},
        data=packed,
    )


def _draft_for(terms: Terms, by_hand: Cuts | None) -> Draft:
    found = selectors.evidence()
    if found is None:
        return draft(Evidence.none(), None, terms)
    evidence, survey = found
    return draft(evidence, survey.version_id, terms, by_hand)


def _apply(thresholds: Thresholds, cause: str, actor: User | None) -> Thresholds:
    is_another_model = thresholds.version_id != selectors.in_force().version_id
    if is_another_model and cause in (Cause.SETTINGS, Cause.APPROVED):
        background.start("rescore", JOB, actor=actor)
    Thresholds.objects.filter(state=State.WAITING).delete()
    thresholds.state = State.APPLIED
    thresholds.cause = cause
    thresholds.actor = actor
    thresholds.save()
    audit.record(actor, "Applied thresholds", thresholds, cause=cause, promised=thresholds.promised)
    return thresholds


def _propose(thresholds: Thresholds) -> str:
    latest = Thresholds.objects.first()
    lately = timezone.now() - QUIET_AFTER_DECLINING
    if latest and latest.state == State.DECLINED and latest.created_at > lately:
        return "A large change was declined within the last day, so the thresholds stay."
    Thresholds.objects.filter(state=State.WAITING).delete()
    thresholds.state = State.WAITING
    thresholds.cause = Cause.RETUNED
    thresholds.save()
    return f"A large change waits for approval. {thresholds}."


def _is_as_good_as(new: Draft, present: Thresholds, evidence: Evidence) -> bool:
    promised = present.promised or 0
    return (
        new.thresholds.version_id == present.version_id
        and new.quote.shift_from(evidence.shares(present.cuts)) < WORTH_APPLYING
        and abs((new.thresholds.promised or 0) - promised) <= WORTH_A_NEW_PROMISE * promised
    )


def _was_asked_for(published: Publication, present: Thresholds) -> bool:
    """By a command or by publishing a version.

    Workers train every night and after every upload, which is no request. But whoever uploads or
    trains while everything is checked is waiting for thresholds.
    """
    has_no_thresholds = present.cuts == CHECK_EVERYTHING and not present.is_by_hand
    if published.actor_id is not None and has_no_thresholds:
        return True
    by_workers = Run.objects.filter(
        work="train",
        subject=JOB,
        attempts__gt=0,
        requested_by=published.actor_id,
    )
    not_yet_finished = Q(finished_at=None) | Q(finished_at__gte=published.at)
    return not by_workers.filter(not_yet_finished, created_at__lte=published.at).exists()


def _pin_audit_weights() -> None:
    """Once a model has counted a file's audits at today's share, no change may reweigh them."""
    unweighted = Item.objects.filter(weight=None)
    if unweighted.exists():
        with revisions.writing(JOB) as revision:
            unweighted.update(revision=revision, weight=selectors.audit_weight())
