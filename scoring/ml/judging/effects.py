"""What raises and lowers a model's odds, in terms that readers can check against experience."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd

from core.arrays import Floats

LEAST_SHARE = 0.02
TAIL = 0.2
LEAST_LOG_ODDS = 0.05
EACH_WAY = 7
FOR_ONE_TOPIC = 2


@dataclass(frozen=True)
class Topic:
    name: str
    log_odds: Floats
    """What it adds for each row."""
    values: pd.Series
    """Numbers or labels, by which the rows are grouped."""
    written: Callable[[float], str] = "{:,.6g}".format


class Effect(TypedDict):
    words: str
    odds: float
    share: float


@dataclass(frozen=True, order=True)
class _Group:
    log_odds: float
    words: str
    share: float

    def as_effect(self) -> Effect:
        return Effect(words=self.words, odds=float(np.exp(self.log_odds)), share=self.share)


def strongest(topics: Iterable[Topic]) -> list[Effect]:
    """From the group of rows whose odds are raised most, to the one whose odds are lowered most."""
    raising = []
    lowering = []
    for topic in topics:
        groups = sorted(_groups(topic))
        raising += [group for group in groups[-FOR_ONE_TOPIC:] if group.log_odds >= LEAST_LOG_ODDS]
        lowering += [group for group in groups[:FOR_ONE_TOPIC] if group.log_odds <= -LEAST_LOG_ODDS]
    chosen = sorted(raising)[-EACH_WAY:] + sorted(lowering)[:EACH_WAY]
    return [group.as_effect() for group in sorted(chosen, reverse=True)]


def _groups(topic: Topic) -> Iterator[_Group]:
    for label, rows in _rows_by_label(topic).items():
        share = float(rows.mean())
        if LEAST_SHARE <= share < 1:
            log_odds = float(topic.log_odds[rows.to_numpy()].mean())
            yield _Group(log_odds, f"{topic.name}: {label}", share)


def _rows_by_label(topic: Topic) -> dict[str, pd.Series]:
    values = topic.values
    rows = {}
    if pd.api.types.is_float_dtype(values):
        low, high = values.quantile([TAIL, 1 - TAIL], interpolation="nearest")
        or_less = " or less" if values.min() < low else ""
        rows[f"{topic.written(low)}{or_less}"] = values <= low
        rows[f"over {topic.written(high)}"] = values > high
    else:
        counts = values.value_counts()
        for value in counts.index[counts >= LEAST_SHARE * len(values)]:
            rows[str(value)] = values == value
    rows["blank"] = values.isna()
    return rows
