"""How long things take, counting those that are still going."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Flags, Floats

# A finer curve would move a share by less than a percent, and be slower to search.
MOST_STEPS = 256


class Survival:
    """The Kaplan-Meier curve. Finished cases alone would hide exactly the slow ones.

    Each case is watched from the age `entered` to the age `durations`, so that the curve can
    describe a recent period only.
    """

    def __init__(self, durations: Floats, finished: Flags, entered: Floats) -> None:
        self._durations, finishes = np.unique(durations[finished], return_counts=True)
        watched = np.searchsorted(np.sort(entered), self._durations, side="right")
        gone = np.searchsorted(np.sort(durations), self._durations, side="left")
        self._still_going = np.append(1.0, np.cumprod(1 - finishes / (watched - gone)))
        if len(self._durations) > MOST_STEPS:
            kept = np.linspace(0, len(self._durations) - 1, MOST_STEPS).round().astype(int)
            self._durations = self._durations[kept]
            self._still_going = np.append(1.0, self._still_going[1:][kept])

    @property
    def median(self) -> float:
        """NaN unless half are known to finish."""
        halfway = np.flatnonzero(self._still_going[1:] <= 1 / 2)
        return float(self._durations[halfway[0]]) if halfway.size else np.nan

    def beyond(self, duration: Floats) -> Floats:
        """The share that takes longer than each duration."""
        return self._still_going[np.searchsorted(self._durations, duration, side="right")]

    def outlasts(self, elapsed: Floats, more: Floats) -> Floats:
        """Of the cases still going after `elapsed`, the share still going `more` later.

        A case older than any on record is taken to be stuck.
        """
        reached = self.beyond(elapsed)
        outlasting = self.beyond(elapsed + more)
        return np.divide(outlasting, reached, out=np.ones(len(reached)), where=reached > 0)

    def remaining(self, elapsed: Floats, quantiles: Sequence[float]) -> Floats:
        """A row for each quantile of the time still to go. It is infinite where nobody knows."""
        levels = self._still_going * (1 - np.array(quantiles)[:, None])
        steps = np.searchsorted(-self._still_going[1:], -levels, side="left")
        ends = np.where(levels > 0, np.append(self._durations, np.inf)[steps], np.inf)
        return ends[:, np.searchsorted(self._durations, elapsed, side="right")] - elapsed
