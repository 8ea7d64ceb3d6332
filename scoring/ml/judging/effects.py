"""What raises and lowers a model's odds, in terms that a reader can check against their own experience."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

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


def strongest(topics: Iterable[Topic]) -> list[dict[str, Any]]:
    """From the group of rows whose odds are raised most, to the one whose odds are lowered most."""
    raising, lowering = [], []
    for topic in topics:
        groups = sorted(
            (float(topic.log_odds[rows].mean()), words, float(rows.mean())) for words, rows in _groups(topic)
        )
        raising += [group for group in groups[-FOR_ONE_TOPIC:] if group[0] >= LEAST_LOG_ODDS]
        lowering += [group for group in groups[:FOR_ONE_TOPIC] if group[0] <= -LEAST_LOG_ODDS]
    chosen = sorted([*sorted(raising)[-EACH_WAY:], *sorted(lowering)[:EACH_WAY]], reverse=True)
    return [{"words": words, "odds": float(np.exp(log_odds)), "share": share} for log_odds, words, share in chosen]


def _groups(topic: Topic) -> Iterator[tuple[str, np.ndarray]]:
    values = topic.values
    if pd.api.types.is_float_dtype(values):
        low, high = values.quantile([TAIL, 1 - TAIL], interpolation="nearest")
        groups = {f"{topic.written(low)} or less": values <= low, f"over {topic.written(high)}": values > high}
    else:
        common = values.value_counts()
        groups = {str(value): values == value for value in common.index[common >= LEAST_SHARE * len(values)]}
    for words, rows in (groups | {"blank": values.isna()}).items():
        if LEAST_SHARE <= rows.mean() < 1:
            yield f"{topic.name}: {words}", rows.to_numpy()
