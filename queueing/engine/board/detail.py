"""One item at one moment: who and what it is, whose it is, and how its priority adds up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import exp, isnan, log

import numpy as np
from django.template.defaultfilters import capfirst, date
from django.utils import timezone

from core.arrays import Floats
from core.columns import NamedRow
from core.odds import expit, logit
from intake.parsing.roles import AttributeRole
from queueing.engine import naming, wording
from queueing.engine.actions.acts import (
    HAND_OVER,
    HOLD,
    LET_GO,
    REOPEN,
    RESUME,
    TAKE,
    TAKE_OVER,
    UNASSIGN,
    Act,
)
from queueing.engine.actions.staff import as_assignee
from queueing.engine.board import notes, timeline
from queueing.engine.board.contacts import Contact, contacts
from queueing.engine.board.filtering import FilteredList
from queueing.engine.board.holding import Holding
from queueing.engine.live import reading
from queueing.engine.models import Action, Event, Item, Move, done_by
from queueing.engine.queue import Chip, Clock, Queue
from queueing.engine.ranking.facts import TAKEN_BACK
from queueing.engine.ranking.priority import Term
from queueing.engine.worktime import explaining
from queueing.engine.worktime.clocks import WorkClocks

# Bars reach their full length at this many times the odds.
STRONGEST_FACTOR = 4


@dataclass(frozen=True)
class Contribution:
    rule: str
    words: str
    points: float
    bar: int
    """A percentage of the longest."""


@dataclass(frozen=True)
class Factor:
    words: str
    odds: float
    bar: int


@dataclass(frozen=True)
class Standing:
    """Where an open item stands, and why."""

    rank: int
    of: int
    clock: Clock
    deadline: str
    """Why it is when it is, if that needs saying."""
    chips: list[Chip]
    assignee: str | None
    holding: Holding
    acts: list[Act]
    """Those that make sense just now, besides the holding's own."""
    is_on_it: bool
    is_to_hand: bool
    """Whether the person would work on it now. If not, the main action is Next."""
    own_name: str
    """For assigning it to themselves. Blank if it is theirs already."""
    risk: str
    usual: str
    reasons: list[str]
    in_holdout: bool
    """If so, nothing of its priority or risk may be shown."""
    priority: float
    contributions: list[Contribution]
    chance: str
    starting_chance: str
    """What the factors multiply: the chance for an item that is average in every way."""
    factors: list[Factor]
    move: Move | None
    remarks: list[str]
    about: dict[str, object]

    @property
    def leads_with_holding(self) -> bool:
        return self.is_to_hand and not self.holding.is_mine

    @property
    def leads_with_an_act(self) -> bool:
        return self.is_to_hand and self.holding.is_mine

    @property
    def common_acts(self) -> list[Act]:
        """What an item on hold needs is to be resumed."""
        if RESUME in self.acts:
            return [RESUME, *[act for act in self.acts if act.is_common][:2]]
        return [act for act in self.acts if act.is_common]

    @property
    def rare_acts(self) -> list[Act]:
        return [act for act in self.acts if act not in self.common_acts]

    @property
    def is_typical(self) -> bool:
        """It has been scored, and nothing about it counted."""
        return bool(self.factors) and all(factor.odds == 1 for factor in self.factors)


@dataclass(frozen=True)
class Detail:
    item: int
    name: naming.Name
    contacts: list[Contact]
    text: str
    value: str
    value_name: str
    place: Standing | None
    """None once it has left the queue."""
    ending: str
    ended_at: datetime | None
    thread: list[notes.Entry]
    attributes: list[tuple[str, str]]
    """Those that have no place of their own."""
    happenings: list[timeline.Happening]

    @property
    def acts_once_finished(self) -> list[Act]:
        return [REOPEN] if self.ending else []


def detail(shown: FilteredList, key: int, roles: naming.Roles) -> Detail | None:
    queue = shown.queue
    snapshot = shown.snapshot
    moment = shown.moment
    schema = queue.schema
    item = schema.items.filter(pk=key, **{f"{schema.opened}__lte": moment}).first()
    if item is None or not snapshot.scope.visible([key], moment.timestamp()):
        return None
    events = list(schema.events.filter(**{"item": key}, at__lte=moment).order_by("at", "pk"))
    so_far = Action.objects.filter(done_by(moment), queue=queue.name, item=key)
    actions = list(so_far.select_related("actor", "colleague", "undoes__colleague"))
    attributes = _latest_attributes(queue, item, events)
    by_role = {role: attributes.pop(name, "") for role, name in roles.items()}
    title = by_role.get(AttributeRole.TITLE, "")
    company = attributes.pop("customer", "") if "customer" in schema.shown_names else ""
    customer = naming.whole_customer(by_role.get(AttributeRole.CUSTOMER, ""), company)
    text, comments = notes.texts(item, events, roles.get(AttributeRole.TEXT, ""))
    ending, ended_at = next(iter(schema.endings_of(item, moment).items()), ("", None))
    labelled = [(_as_a_label(name), _as_shown(value)) for name, value in attributes.items()]
    return Detail(
        item=key,
        name=naming.Name(item.reference, title, customer),
        contacts=contacts(by_role, snapshot.method.settings.link_to(item.reference)),
        text=text,
        value=wording.amount_as_given(by_role.get(AttributeRole.VALUE, "")),
        value_name=_as_a_label(roles.get(AttributeRole.VALUE, "")),
        place=_place(shown, key),
        ending=queue.words_for(ending),
        ended_at=ended_at,
        thread=notes.thread(comments, actions),
        attributes=sorted(labelled, key=lambda pair: pair[0].casefold()),
        happenings=timeline.of(queue, snapshot.scope, item, events, actions, moment),
    )


def tenths_that_add_up(points: Floats) -> Floats:
    """Rounds each to a tenth, so that their sum is the rounded total."""
    floors = np.floor(points * 10)
    spare = round(points.sum() * 10) - int(floors.sum())
    floors[np.argsort(floors - points * 10, kind="stable")[:spare]] += 1
    return floors / 10


def _latest_attributes(queue: Queue, item: Item, events: list[Event]) -> dict[str, str]:
    attributes = dict(item.attributes)
    for event in events:
        attributes |= event.attributes
    for name in queue.schema.shown_names:
        attributes[name] = getattr(item, name)
    return {name: value for name, value in attributes.items() if value and value != TAKEN_BACK}


def _as_a_label(name: str) -> str:
    return capfirst(name.replace("_", " "))


def _as_shown(value: str) -> str:
    """Exports write a count as 3.0. A version such as 3.10 must stay as it is."""
    whole = value.removesuffix(".0")
    return whole if whole.isdecimal() else value


def _place(shown: FilteredList, key: int) -> Standing | None:
    queue = shown.queue
    snapshot = shown.snapshot
    person = shown.person
    tab = snapshot.tab_of(key)
    if tab is None:
        return None
    ranking = snapshot.rankings[tab]
    item = ranking.at([ranking.position_of(key)])
    [row] = item.state.rows()
    [factors] = snapshot.explain(item.keys)
    points = tenths_that_add_up(ranking.points(item)[0])
    starting_log_odds = logit(row.probability) - sum(factor.log_odds for factor in factors)
    claim = shown.holders.claims_on(item).get(key)
    is_on_it = claim is not None and claim.holder == person
    held = shown.holders.holding(person, item)
    is_assigned_to_them = shown.holders.staff.named(row.assignee) == person
    return Standing(
        rank=row.rank,
        of=len(ranking),
        clock=queue.clock(row),
        deadline=_deadline(queue, row, snapshot.known_at) if queue.schema.has_deadlines else "",
        chips=queue.chips(row),
        assignee=shown.holders.staff.name_of(row.assignee),
        holding=held,
        acts=_acts(queue, row, held, is_on_it=is_on_it),
        is_on_it=is_on_it and held.is_mine,
        is_to_hand=tab == shown.tab and held.act is not TAKE_OVER,
        own_name="" if is_assigned_to_them else as_assignee(person),
        risk=wording.HELD_OUT if row.in_holdout else queue.risk_words(row),
        usual="" if row.in_holdout or isnan(row.usual_rate) else wording.chance(row.usual_rate),
        reasons=snapshot.reasons(tab, item, queue.schema.as_shown(item.state).rows())[0],
        in_holdout=row.in_holdout,
        priority=float(points.sum()),
        contributions=_contributions(ranking.terms, points.tolist(), row),
        chance=wording.chance(row.probability, decimals=1),
        starting_chance=wording.chance(expit(starting_log_odds), decimals=1),
        factors=[_factor(factor.words, factor.log_odds) for factor in factors],
        move=snapshot.latest_move(tab, key),
        remarks=snapshot.remarks(item, tab)[0],
        about=queue.about(snapshot, item),
    )


def _acts(queue: Queue, row: NamedRow, held: Holding, *, is_on_it: bool) -> list[Act]:
    is_on_hold = queue.schema.has_deadlines and not isnan(row.held_since)
    needless = [held.act, TAKE_OVER, HOLD if is_on_hold else RESUME]
    if is_on_it or held.act is not HAND_OVER:
        needless.append(TAKE)
    if not is_on_it:
        needless.append(LET_GO)
    if not row.assignee:
        needless.append(UNASSIGN)
    return [act for act in queue.acts_on_open_items if act not in needless]


def _deadline(queue: Queue, row: NamedRow, at: float) -> str:
    if isnan(row.due_at):
        return ""
    sentences = []
    if row.is_promised and not isnan(row.held_since):
        sentences.append("Its deadline is a promise, so the hold doesn't move it.")
    if row.has_target:
        clocks = WorkClocks(reading.facts_among(queue.schema, "pk", [row.key]).until(at), at)
        due = date(timezone.localtime(reading.as_moment(clocks.first_deadline[0])), "D j M Y, H:i")
        if row.is_promised:
            sentences.append(f"It was first due {due}, and is judged by that.")
        elif not queue.schema.deadlines:
            # Its row shows its age, so the date has yet to be said.
            sentences.append(f"Due {due}.")
        zone = timezone.get_current_timezone_name()
        sentences.append(capfirst(explaining.target_deadline(clocks, at, zone)))
    return " ".join(sentences)


def _contributions(terms: Sequence[Term], points: list[float], row: NamedRow) -> list[Contribution]:
    longest = max([1, *map(abs, points)])
    contributions = []
    for term, added in zip(terms, points, strict=True):
        if added:
            bar = round(100 * abs(added) / longest)
            contributions.append(Contribution(term.name, term.detail(row), added, bar))
    return sorted(contributions, key=lambda contribution: -contribution.points)


def _factor(words: str, log_odds: float) -> Factor:
    strength = min(abs(log_odds) / log(STRONGEST_FACTOR), 1)
    return Factor(words, exp(log_odds), round(100 * strength))
