"""How long things take, counting those that are still going."""

import numpy as np

from scoring.ml.arrays import Flags, Floats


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

    def beyond(self, duration: Floats) -> Floats:
        """The share that takes longer than each duration."""
        return self._still_going[np.searchsorted(self._durations, duration, side="right")]

    def outlasts(self, elapsed: Floats, more: Floats) -> Floats:
        """Of the cases still going after `elapsed`, the share still going `more` later.

        A case older than any on record is taken to be stuck.
        """
        reached = self.beyond(elapsed)
        return np.divide(self.beyond(elapsed + more), reached, out=np.ones(len(reached)), where=reached > 0)

    def remaining(self, elapsed: Floats, quantile: float) -> Floats:
        """A quantile of the time still to go after `elapsed`; infinite where the record doesn't say."""
        level = self.beyond(elapsed) * (1 - quantile)
        step = np.searchsorted(-self._still_going[1:], -level, side="left")
        return np.where(level > 0, np.append(self._durations, np.inf)[step] - elapsed, np.inf)
