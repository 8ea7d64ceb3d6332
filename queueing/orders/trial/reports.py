"""The trial on the Results page, and its verdict for other pages."""

import numpy as np

from accounts.jobs import in_own_words
from core.arrays import Flags, Floats
from core.caching import cached
from core.units import DAY
from queueing.engine.ranking.facts import Facts
from queueing.engine.reports.results import Results
from queueing.orders.ml import outcomes
from queueing.orders.models import Trial
from queueing.orders.queue import orders
from queueing.orders.trial import wording
from queueing.orders.trial.comparison import Comparison
from queueing.orders.trial.confidence import NO_EVIDENCE

WEEK = 7 * DAY
MONTH = 365.25 / 12 * DAY
LATELY = 8 * WEEK
USUAL_SHARES = [0.05, 0.1, 0.2, 0.3, 0.5]
SHARES_PREVENTED = [0.25, 0.5]


class Outcomes:
    """How some orders had turned out by the end of the record."""

    def __init__(self, facts: Facts, until: float) -> None:
        self.until = until
        self.orders = orders.as_judged(facts, until)
        known = orders.outcomes(self.orders.frame, until).reindex(facts.keys).to_numpy()
        self.is_judged: Flags = ~np.isnan(known)
        self.is_late: Flags = known == 1

    @property
    def lacks_outcome(self) -> Flags:
        is_cancelled = self.orders.cancelled_at <= self.orders.due_at
        return ~self.is_judged & (is_cancelled | (self.orders.unknown_at <= self.until))

    @property
    def late_a_week(self) -> float:
        due = self.orders.due_at[self.is_judged & self._was_due_lately]
        if not due.size:
            return 0
        return len(self._leads_of_the_late) * WEEK / max(self.until - due.min(), DAY)

    def weeks_for(self, late_orders: float, age: float = 0) -> float:
        """Until a trial of some age has so many more. None can be late before it is due."""
        if not self.late_a_week:
            return np.inf
        lag = np.maximum(self._leads_of_the_late - age, 0).mean()
        return float(late_orders / self.late_a_week + lag / WEEK)

    @property
    def _was_due_lately(self) -> Flags:
        return self.orders.due_at > self.until - LATELY

    @cached
    def _leads_of_the_late(self) -> Floats:
        return (self.orders.due_at - self.orders.placed_at)[self.is_late & self._was_due_lately]


class TrialReport:
    def __init__(self, trial: Trial, known: Outcomes) -> None:
        self.trial = trial
        self._known = known
        self._design = trial.design
        self._until = min(known.until, self._design.end)
        self._shares = self._design.share_at(known.orders.placed_at)

    @cached
    def comparison(self) -> Comparison:
        known = self._known
        could_be_late = self._could_be_late
        is_due = could_be_late & (known.orders.due_at <= self._until)
        counts = is_due & (known.is_judged | known.lacks_outcome)
        placed = np.count_nonzero(could_be_late & (known.orders.placed_at <= self._until))
        return Comparison(
            shares=self._shares[counts],
            in_holdout=self._in_holdout[counts],
            is_late=known.is_late[counts],
            lacks_outcome=known.lacks_outcome[counts],
            orders_a_month=placed * MONTH / max(self._age, DAY),
        )

    @cached
    def verdict(self) -> str:
        if self.comparison.has_an_answer:
            return in_own_words(orders.name, wording.answer(self.comparison))
        if self.trial.ended_at:
            return "The trial was stopped too early to tell."
        if not self._known.late_a_week:
            return f"Too early to tell: no {orders.noun} is known to have been late lately."
        needed = self.comparison.evidence.late_orders_needed(self.trial.share)
        return wording.too_early(self._known.weeks_for(needed, self._age))

    def share_held_out(self, keys: list[int]) -> float | None:
        """Among those of some orders that are in the trial."""
        groups = self._in_holdout[(self._shares > 0) & np.isin(self._known.orders.keys, keys)]
        return float(groups.mean()) if groups.size else None

    @property
    def _age(self) -> float:
        return max(self._until - self._design.start, 0)

    @property
    def _could_be_late(self) -> Flags:
        found = self._known.orders
        return (self._shares > 0) & ~np.isnan(found.due_at) & ~outcomes.had_no_chance(found)

    @cached
    def _in_holdout(self) -> Flags:
        return self._design.holds_out(self._known.orders.reference, self._known.orders.placed_at)


class OrderResults(Results):
    template = "queueing/orders/results.html"

    @cached
    def report(self) -> TrialReport | None:
        return TrialReport(self._trial, self.known) if self._trial else None

    @property
    def share(self) -> float:
        """Of the trial that is running, or 0."""
        return self._trial.share if self._trial and not self._trial.ended_at else 0

    @property
    def shares_on_offer(self) -> list[float]:
        return sorted({*USUAL_SHARES, self.share} - {0})

    @property
    def share_of_help(self) -> float | None:
        """That went to held-out orders."""
        return self.report.share_held_out(self.helped) if self.report else None

    @property
    def durations(self) -> list[tuple[float, list[str]]]:
        """How long a new trial would take, for each share held out and each share prevented."""
        ratios = [1 / (1 - prevented) for prevented in SHARES_PREVENTED]
        table = []
        for share in USUAL_SHARES:
            needed = [NO_EVIDENCE.late_orders_needed(share, ratio) for ratio in ratios]
            table.append((share, [wording.duration(self.known.weeks_for(n)) for n in needed]))
        return table

    @cached
    def known(self) -> Outcomes:
        facts = self.facts_since(self._trial.design.start) if self._trial else self._facts
        return Outcomes(facts, self._until)

    @cached
    def _trial(self) -> Trial | None:
        return Trial.objects.last()
