"""The few facts that say why an item stands where it does.

They depend on the item alone, so it has the same ones on every page and in the API.
"""

from collections.abc import Iterator, Sequence

from core.columns import NamedRow
from queueing.engine.ranking.factors import Factors
from queueing.engine.ranking.priority import Term
from queueing.engine.wording import USUALLY

MOST_REASONS = 3
LEAST_POINTS = 1.0
LEAST_LOG_ODDS = 0.1
SIGNAL_PER_LOG_ODDS = 0.25
"""How steeply a chance's signal rises around the usual rate."""
NO_REASON = "Nothing raises it yet"


def on_the_row(item: NamedRow) -> str:
    """The `reason` of a signal that a row shows already, such as its deadline."""
    return ""


def telling(
    item: NamedRow, points: list[float], terms: Sequence[Term], factors: Factors
) -> list[str]:
    """The facts behind most of its points. Several rules can rest on the same fact."""
    points_of_fact: dict[str, float] = {}
    wording_of_fact: dict[str, str] = {}
    for term, added in zip(terms, points, strict=True):
        if not added:
            continue
        for words, size in _facts(item, term, abs(added), factors):
            fact = words.partition(USUALLY)[0]
            points_of_fact[fact] = points_of_fact.get(fact, 0) + size
            if fact not in wording_of_fact or words != fact:
                wording_of_fact[fact] = words
    facts = [fact for fact, size in points_of_fact.items() if fact and size >= LEAST_POINTS]
    facts.sort(key=points_of_fact.__getitem__, reverse=True)
    return [wording_of_fact[fact] for fact in facts[:MOST_REASONS]]


def strongest_rule(item: NamedRow, points: list[float], terms: Sequence[Term]) -> str:
    """For an item of which nothing stands out, so that every row has a reason."""
    if not any(points):
        return NO_REASON
    strongest = max(range(len(terms)), key=lambda place: abs(points[place]))
    return terms[strongest].words(item)


def _facts(
    item: NamedRow, term: Term, points: float, factors: Factors
) -> Iterator[tuple[str, float]]:
    """In words, each with about the points that it accounts for."""
    signal = term.signal
    if signal is None or term.tests:
        yield term.words(item), points
    elif signal.causes and term.is_plain:
        for words, log_odds in signal.causes(item, factors):
            if log_odds >= LEAST_LOG_ODDS:
                yield words, min(term.weight * SIGNAL_PER_LOG_ODDS * log_odds, points)
    else:
        words = (signal.reason or signal.words)(item)
        yield (term.words(item) if words and not term.is_plain else words), points
