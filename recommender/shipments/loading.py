"""Loading carriers and shipments, without undoing what people have done in the product."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from django.db import models

from background.catalogue import Progress
from core import bulk
from intake.kinds import UNDATED, Batch, Plan, Tally, Writing
from intake.parsing.findings import Findings
from intake.storing.export_time import Delivery
from intake.storing.records import Amendment, RecordKind, differs, reopening_note
from recommender.carriers import naming, notices
from recommender.matching import places
from recommender.models import JOB, LARGEST, USUAL_LIFE, Carrier, Notice, Release, Shipment, ShipmentSettings
from recommender.shipments import absences, columns, refreshing
from recommender.shipments.columns import BOOKING

WIDEST = {"lat": 90, "lon": 180}


class CarrierKind(RecordKind):
    name, title, job, model, columns = "carriers", "Carriers", JOB, Carrier, columns.CARRIERS
    screen = "shipments:carriers"

    @property
    def catalogue(self) -> str:
        return self.name

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:
        _reject_impossible_amounts(batch, ["radius"])
        written = batch.typed["id"]
        batch.typed["id"] = ids = _respelt(written, naming.ids_meant(written.dropna().unique(), or_names=False))
        plan = super().plan(batch, delivery)
        named = batch.typed[["id", "name"]][~batch.findings.is_bad(ids.index)].dropna()
        old_ids = naming.known_by_name_so_far(dict(named.itertuples(index=False)), taken=set(ids))
        words = "Shipments have called the carrier by its name so far, and it keeps those bookings under this id"
        batch.findings.note_where(ids.isin(old_ids), words)
        if old_ids:
            plan.compared.clear()  # type: ignore[attr-defined]
        plan.tally.added -= len(old_ids)
        plan.tally.changed += len(old_ids)
        return CarrierPlan(plan, plan.tally, old_ids)


class ShipmentKind(RecordKind):
    name, title, job, model, columns = JOB, "Shipments", JOB, Shipment, columns.SHIPMENTS
    screen, usual_status = "shipments:loads", "cancelled_at"
    has_open_items, reopens = True, "cancelled_at"

    @property
    def stored_names(self) -> list[str]:
        return [*super().stored_names, "lapses_at", "booked_by"]

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:
        _reject_impossible_amounts(batch, ["weight", "length", "distance", "rate"])
        for name in self.names:
            if widest := WIDEST.get(name.rpartition("_")[2]):
                batch.findings.reject_where(
                    batch.typed[name].abs() > widest, name, f"is not from -{widest} to {widest}."
                )
        for name in ("origin", "destination"):
            is_bare = batch.typed[name].isin(
                [cell for cell in batch.typed[name].dropna().unique() if not cell.strip(", ")]
            )
            batch.findings.reject_where(is_bare, name, "names no place.")
            _note_unknown_places(batch, name)
        written = batch.typed["carrier"]
        meant = naming.ids_meant(written.dropna().unique(), or_names=True)
        is_shared = written.isin([text for text, ids in meant.items() if len(ids) > 1])
        batch.findings.reject_where(is_shared, "carrier", "is the name of several carriers. Give an id.")
        batch.typed["carrier"] = _respelt(written, meant)
        plan = absences.added_to(super().plan(batch, delivery), batch, delivery)
        is_new = written.isin([text for text, ids in meant.items() if not ids])
        new = batch.typed["carrier"][is_new & ~batch.findings.is_bad(written.index)]
        batch.findings.note_where(~new.duplicated(), "A carrier is new, and is added")
        return ShipmentPlan(plan, plan.tally, new.unique().tolist())

    def arrivals(self, rows: pd.DataFrame, batch: Batch, delivery: Delivery) -> pd.DataFrame:
        # Of a load that arrives already booked or cancelled, nothing says that it was ever open.
        undated = rows[["booked_at", "cancelled_at"]] == UNDATED
        undated["booked_at"] |= rows["carrier"].notna() & rows["booked_at"].isna()
        dated = {name: rows[name].mask(own, rows["posted_at"]) for name, own in undated.items()}
        return _in_sequence(rows.assign(**dated), batch.findings)

    def after_adding(self, rows: pd.DataFrame) -> None:
        notices.tell_of_arrivals(rows)

    def amend(
        self, rows: Amendment, batch: Batch, delivery: Delivery
    ) -> tuple[pd.DataFrame, dict[type[models.Model], pd.DataFrame]]:
        stored, news = rows.stored, rows.news.copy()
        news[BOOKING] = _bookings_to_apply(rows, batch.findings, delivery.taken_at)
        is_undated = news["cancelled_at"] == UNDATED
        news["cancelled_at"] = news["cancelled_at"].mask(is_undated, stored["cancelled_at"].fillna(delivery.taken_at))
        is_booked = stored["booked_at"][rows.reopened].notna()
        batch.findings.note_where(~is_booked, reopening_note(self.reopens))
        batch.findings.note_where(is_booked, "A booked load stays cancelled until a dispatcher reinstates it")
        updates, _ = super().amend(replace(rows, news=news, reopened=rows.reopened[~is_booked]), batch, delivery)
        in_the_us = ShipmentSettings.current().is_in_the_us
        for end in ("origin", "destination"):
            # The old place's coordinates and distance must not stay with the new one.
            outdated = [f"{end}_lat", f"{end}_lon", "distance"]
            rewritten = updates.index[updates[end] != stored[end][updates.index]]
            moved = [
                line
                for line in rewritten
                if not places.are_the_same(updates.at[line, end], stored.at[line, end], in_the_us)
            ]
            updates.loc[moved, outdated] = rows.given.loc[moved, outdated]
        updates = _in_sequence(updates, batch.findings)
        before = stored.loc[updates.index]
        # A detail added to a load that its source no longer lists does not put it back on offer.
        updates["lapses_at"] = updates["lapses_at"].mask(updates["lapses_at"] == _expiry(before), before["lapses_at"])
        updates = updates[differs(updates, before)]
        return updates, {Notice: notices.of_changes(stored.loc[updates.index], updates)}

    def shows_an_earlier_day(self, batch: Batch, delivery: Delivery) -> bool:
        """It lacks a booking that a file has brought since."""
        if batch.present.isdisjoint(BOOKING):
            return False
        since = Shipment.objects.filter(booked_at__gt=datetime.fromtimestamp(delivery.latest_time, UTC), booked_by=None)
        unbooked = batch.typed["id"][batch.typed[BOOKING].isna().all(axis="columns")]
        return bool(unbooked.isin(bulk.read(since, ["reference"])["reference"]).any())

    def after_loading(self, tally: Tally) -> None:
        # Pages and the API score on request, so a request's few rows can wait for the worker's next refresh.
        if tally.changes_anything:
            refreshing.refresh()


@dataclass
class CarrierPlan(Plan):
    rows: Plan
    tally: Tally
    old_ids: dict[str, str]
    """By the id that takes the place of each."""

    @property
    def is_empty(self) -> bool:
        return self.rows.is_empty

    def write(self, progress: Progress, writing: Writing) -> None:
        for new, old in self.old_ids.items():
            naming.change_id(old, new)
        self.rows.write(progress, writing)


@dataclass
class ShipmentPlan(Plan):
    rows: Plan
    tally: Tally
    new_carriers: list[str]

    @property
    def is_empty(self) -> bool:
        return self.rows.is_empty

    def write(self, progress: Progress, writing: Writing) -> None:
        for names in bulk.chunks(self.new_carriers):
            with writing() as revision:
                new = [Carrier(reference=name, revision=revision) for name in names]
                Carrier.objects.bulk_create(new, ignore_conflicts=True)
        self.rows.write(progress, writing)
        notices.email_new()


def _reject_impossible_amounts(batch: Batch, names: list[str]) -> None:
    for name in names:
        batch.findings.reject_where(batch.typed[name] < 0, name, "is negative.")
        batch.findings.reject_where(batch.typed[name] > LARGEST, name, "is too large.")


def _note_unknown_places(batch: Batch, end: str) -> None:
    if not ShipmentSettings.current().is_in_the_us:
        return
    written = batch.typed[end].where(batch.typed[f"{end}_lat"].isna())
    unknown = [
        text
        for text in written.dropna().unique()
        if not places.read(text).is_on_the_map or len(places.towns_in(text)) > 1
    ]
    words = f"{batch.findings.name(end)} is not one town on the map, so its distances are missing or doubtful"
    batch.findings.note_where(written.isin(unknown), words)


def _respelt(written: pd.Series, meant: dict[str, list[str]]) -> pd.Series:
    return written.map(naming.one_id_each(meant)).astype(written.dtype)


def _in_sequence(rows: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    clamped = {}
    for name in ("pickup_at", "expires_at", "booked_at", "cancelled_at"):
        is_early = rows[name] < rows["posted_at"]
        words = f"{findings.name(name)} is before {findings.name('posted_at')}, and was moved up to it"
        findings.note_where(is_early, words)
        clamped[name] = rows[name].mask(is_early, rows["posted_at"])
    rows = rows.assign(**clamped)
    return rows.assign(lapses_at=_expiry(rows))


def _expiry(rows: pd.DataFrame) -> pd.Series:
    return rows["expires_at"].fillna(rows["pickup_at"]).fillna(rows["posted_at"] + USUAL_LIFE.total_seconds())


def _bookings_to_apply(rows: Amendment, findings: Findings, taken_at: float) -> pd.DataFrame:
    """Blank where the rows bring no news of a booking, or would undo a booking or a release made in the product."""
    stored, given = rows.stored, rows.given
    has_news = rows.news[BOOKING].notna().any(axis="columns")
    stated_at = given["booked_at"].where(given["booked_at"] != UNDATED)

    is_ours = stored["booked_by"].notna()
    is_disputed = has_news & is_ours & given["carrier"].notna() & (given["carrier"] != stored["carrier"])
    findings.note_where(is_disputed, "Another carrier has booked the load in Ordersite, and that booking stays")

    releases = bulk.read_among(
        Release.objects.all(), "shipment", stored["key"][has_news].tolist(), ["shipment", "carrier", "at"]
    )
    own = (
        stored[["key"]].assign(named=given["carrier"], stated_at=stated_at)[has_news].rename_axis("line").reset_index()
    )
    met = own.merge(releases, left_on="key", right_on="shipment")
    is_same = met["named"].isna() | (met["named"].astype(object) == met["carrier"]) | met["carrier"].isna()
    was_released = pd.Series(stored.index.isin(met["line"][is_same & ~(met["stated_at"] > met["at"])]), stored.index)
    findings.note_where(was_released & ~is_ours, "The booking has been released in Ordersite, and stays so")

    # A source that changes only the carrier of a released load still shows the first booking's time.
    since = stored["key"].map(releases.groupby("shipment")["at"].max())
    booked_at = stated_at.where(~(stated_at <= since)).fillna(stored["booked_at"]).fillna(np.fmax(since, taken_at))
    bookings = pd.DataFrame({"carrier": given["carrier"], "booked_at": booked_at})
    return bookings.where(has_news & ~is_ours & ~was_released, axis="index")
