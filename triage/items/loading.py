"""Loading items and their outcomes. What a file says never replaces a verdict given at the bench."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from django.conf import settings
from django.db import models, transaction

from core.spelling import canonical
from intake.kinds import Batch, Plan, Tally
from intake.storing import revisions
from intake.storing.export_time import Delivery
from intake.storing.records import Amendment, Change, RecordKind, differing, differs
from triage import selectors
from triage.items import deciding, listing, routing
from triage.items.columns import COLUMNS, SPELLINGS
from triage.ml import readings
from triage.ml.sampling import draws
from triage.models import JOB, Decision, Item, Outcome, OutcomeSource, Thresholds
from triage.thresholds import tuning

ROWS_FOR_LEAK_TESTS = 10_000
VERDICT = ["outcome", "outcome_source", "defect_reason"]


class ItemKind(RecordKind):
    name, title, job, model, columns = "items", "Items", JOB, Item, COLUMNS
    screen, outcome = "triage:items", "bad"
    computed_serializer = "triage.api.serializers.DecisionSerializer"
    for_readers_only = ("concern", "returned_at", "return_reason")

    @property
    def stored_names(self) -> list[str]:
        own = [
            "score_unreadable",
            "judged_at",
            "inspector",
            "weight",
            "returned_at",
            "return_reason",
            "is_open",
            "held_by",
        ]
        return list(dict.fromkeys([*super().stored_names, *selectors.READ_TO_DECIDE, *deciding.FINAL, *own]))

    @property
    def happenings(self) -> list[str]:
        return VERDICT

    def shows_an_earlier_day(self, batch: Batch, delivery: Delivery) -> bool:
        """Verdicts and returns come later than their items, so a file about earlier days is usually news."""
        return False

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:
        typed, findings = batch.typed, batch.findings
        for name, words in (("outcome", "good nor bad"), ("outcome_source", "check, audit nor return")):
            read = typed[name].map(canonical, na_action="ignore").map(SPELLINGS[name].get).astype(object)
            findings.reject_cells(typed[name][read.isna()].dropna().astype(object), name, f"is neither {words}.")
            typed[name] = read.where(read.notna(), np.nan)
        is_return = typed["outcome_source"] == OutcomeSource.RETURN
        findings.reject_where(
            is_return & (typed["outcome"] == Outcome.GOOD), "outcome", "is good, but a return is bad."
        )
        typed.loc[is_return, "outcome"] = Outcome.BAD.value
        # Otherwise these would be remembered as given, and passed over on the day that the outcome comes.
        typed.loc[typed["outcome"].isna(), ["outcome_source"]] = np.nan
        typed.loc[typed["outcome"] == Outcome.GOOD, ["defect_reason"]] = np.nan
        return super().plan(replace(batch, typed=typed.assign(score_unreadable=_excuse_scores(batch))), delivery)

    def compare(self, batch: Batch, delivery: Delivery) -> Change:
        """An unreadable score is read as a blank, which would leave an earlier score standing."""
        change = super().compare(batch, delivery)
        failed = batch.typed["id"][batch.typed["score_unreadable"] & ~batch.findings.is_bad(batch.typed.index)].dropna()
        if failed.empty:
            return change
        stored = self._read(failed, self.stored_names)
        stored = stored[stored["is_open"] & stored["decision"].isna() & ~stored["score_unreadable"]]
        if stored.empty:
            return change
        unchanged = stored.drop(change.updates.index, errors="ignore")
        updates = pd.concat([rows for rows in (change.updates, unchanged) if rows.size])
        updates.loc[stored.index, ["score_unreadable", "scored_by"]] = [True, np.nan]
        return replace(change, updates=updates)

    def arrivals(self, rows: pd.DataFrame, batch: Batch, delivery: Delivery) -> pd.DataFrame:
        received, has_outcome = rows["received_at"].fillna(delivery.taken_at), rows["outcome"].notna()
        is_return = rows["outcome_source"] == OutcomeSource.RETURN
        batch.findings.note_where(is_return, "A return is for an id that was not known, so it is in no decision's cost")
        known_at = received.clip(upper=delivery.taken_at) if delivery.is_a_file else received
        return rows.assign(
            received_at=received,
            draw=draws(rows["reference"].fillna("")),
            is_open=~has_outcome,
            judged_at=known_at.where(has_outcome),
            weight=_weights(rows["outcome_source"], np.nan).where(has_outcome, 0.0),
            returned_at=known_at.where(is_return),
        )

    def amend(
        self, rows: Amendment, batch: Batch, delivery: Delivery
    ) -> tuple[pd.DataFrame, dict[type[models.Model], pd.DataFrame]]:
        stored, news = rows.stored, rows.news
        updates = stored.drop(columns="key")
        updates[["received_at", "score"]] = news[["received_at", "score"]].fillna(stored[["received_at", "score"]])
        updates["attributes"] = [
            before | differing(values, before)
            for values, before in zip(news["attributes"], stored["attributes"], strict=True)
        ]
        updates["score_unreadable"] &= news["score"].isna()
        is_reread = differs(updates[["score", "score_unreadable", "attributes"]], stored)
        updates["scored_by"] = stored["scored_by"].mask(is_reread & stored["decision"].isna())
        _take_outcomes(updates, rows, batch, delivery.taken_at)
        return updates[differs(updates, stored)], {}

    def after_rows(self) -> None:
        deciding.score_whatever_is_stale(only_new=True)

    def after_loading(self, tally: Tally) -> None:
        if tally.changes_anything:
            tuning.retune()
        deciding.score_whatever_is_stale()

    def outcomes(self, typed: pd.DataFrame, at: float) -> pd.Series:
        return typed["outcome"].dropna().eq(Outcome.BAD).astype(float)

    def leaks(self, batch: Batch, at: float) -> dict[str, str]:
        sample = batch.sample(ROWS_FOR_LEAK_TESTS)
        outcome, received = sample.typed["outcome"], sample.typed["received_at"].fillna(at)
        items = pd.DataFrame(
            {"has_outcome": outcome.notna(), "is_bad": outcome == Outcome.BAD, "received_at": received}
        )
        return readings.leaks_in(items, sample.attributes, {}, settings.TIME_ZONE)

    def representations(self, records: models.QuerySet[Any]) -> list[dict[str, Any]]:
        return [row | {name: row[name] or None for name in VERDICT} for row in super().representations(records)]

    def look_up(self, reference: str) -> dict[str, Any]:
        return listing.rows(Item.objects.filter(reference=reference))[0]

    def answers(self, ids: list[str]) -> list[dict[str, Any]]:
        """Whoever is told a decision may act on it, so from then on it is final."""
        items = Item.objects.filter(reference__in=ids)
        with transaction.atomic():
            deciding.finalise(list(items.values_list("pk", flat=True)), revisions.advance(JOB))
        found = {row["id"]: row for row in listing.rows(items)}
        return [found[reference] for reference in ids]


def _excuse_scores(batch: Batch) -> pd.Series:
    """A scanner that writes ERR has not spoilt the row: the item is loaded, and checked."""
    findings, own, others = batch.findings, set[int](), set[int]()
    for problem in findings.problems():
        (own if problem.column == findings.name("score") else others).add(problem.line)
    findings.excuse(pd.Index(sorted(own - others), dtype="int64"))
    unreadable = pd.Series(batch.typed.index.isin(own), batch.typed.index)
    findings.note_where(unreadable, "A score is not a number, so its item will be checked")
    return unreadable


def _weights(source: pd.Series, of_an_audit: float | pd.Series) -> pd.Series:
    weights = pd.Series(1.0, source.index).mask(source == OutcomeSource.AUDIT, of_an_audit)
    return weights.mask(source == OutcomeSource.RETURN, 0.0)


def _was_automatic(items: pd.DataFrame) -> pd.Series:
    return items["decision"].isin([Decision.SELL, Decision.RECYCLE]) & ~items["is_audit"]


def _with_returns_marked(rows: Amendment, is_news: pd.Series, batch: Batch) -> pd.DataFrame:
    """Nobody here looked at an item that was sold unchecked, so only a customer can have found it bad."""
    stored, given = rows.stored, rows.given
    was_sold_unchecked = _was_automatic(stored) & (stored["decision"] == Decision.SELL) & stored["inspector"].isna()
    has_no_source = given["outcome_source"].isna() & stored["outcome_source"].isna()
    is_return = is_news & was_sold_unchecked & has_no_source & (given["outcome"] == Outcome.BAD)
    batch.findings.note_where(is_return, "An item that was sold unchecked is bad, which counts as a return")
    return given.assign(outcome_source=given["outcome_source"].mask(is_return, OutcomeSource.RETURN.value))


def _take_outcomes(updates: pd.DataFrame, rows: Amendment, batch: Batch, at: float) -> None:
    stored = rows.stored
    is_news = rows.news[VERDICT].notna().any(axis="columns")
    given = _with_returns_marked(rows, is_news, batch)
    is_return = is_news & (given["outcome_source"] == OutcomeSource.RETURN)
    updates["returned_at"] = stored["returned_at"].mask(is_return & stored["returned_at"].isna(), at)

    # A return is an event of its own. The verdict before it stays, since that is what was sampled.
    had_verdict = stored["outcome"].notna() & (stored["outcome_source"] != OutcomeSource.RETURN)
    stays = stored["inspector"].notna() | (is_return & had_verdict)
    updates["return_reason"] = given["defect_reason"].where(is_return & stays).fillna(stored["return_reason"])
    batch.findings.note_where(
        is_news & stays & ~is_return & given["outcome"].notna() & (given["outcome"] != stored["outcome"]),
        "An outcome differs from the verdict given at the bench, which stays",
    )
    taken = is_news & ~stays & (given["outcome"].notna() | stored["outcome"].notna())
    is_first = taken & stored["outcome"].isna()
    _finalise_inspected(updates, is_first & ~is_return, at)

    verdicts = given[VERDICT].where(given[VERDICT].notna(), stored[VERDICT])
    verdicts["outcome_source"] = verdicts["outcome_source"].mask(
        verdicts["outcome_source"].isna() & stored["is_audit"], OutcomeSource.AUDIT.value
    )
    # A return that is then called good was no return.
    is_good = verdicts["outcome"] == Outcome.GOOD
    was_mistaken = taken & is_good & (verdicts["outcome_source"] == OutcomeSource.RETURN)
    verdicts = verdicts.assign(
        defect_reason=verdicts["defect_reason"].mask(is_good),
        outcome_source=verdicts["outcome_source"].mask(was_mistaken),
    )
    updates.loc[taken, VERDICT] = verdicts[taken]
    updates.loc[was_mistaken, "returned_at"] = np.nan

    shares = dict(
        Thresholds.objects.filter(pk__in=updates["thresholds"].dropna().unique()).values_list("pk", "audit_share")
    )
    drawn_at = updates["thresholds"].map(shares).astype(float).where(updates["is_audit"])
    is_reweighed = is_first | (taken & differs(updates[["outcome_source"]], stored))
    updates.loc[is_reweighed, "weight"] = _weights(updates["outcome_source"], 1 / drawn_at)
    # Audits speak for the automatic decisions. Any other outcome of one was picked out somehow, and is no sample.
    updates.loc[
        is_reweighed & _was_automatic(stored) & (updates["outcome_source"] != OutcomeSource.AUDIT), "weight"
    ] = 0
    updates.loc[is_first, ["judged_at", "is_open", "held_by", "held_until"]] = [at, False, np.nan, np.nan]


def _finalise_inspected(updates: pd.DataFrame, inspected: pd.Series, at: float) -> None:
    """A check or an audit that was done away from the bench has been acted on all the same."""
    thresholds = selectors.in_force()
    own = deciding.as_final(routing.decided(updates[inspected], thresholds), thresholds, at)
    own = own[~own["is_final"] & deciding.goes_to_the_bench(own)]
    for name in deciding.FINAL:
        updates.loc[own.index, name] = own[name]
