"""What goes into training, and what comes out. Naming these imports no library for fitting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from queueing.journeys.ml.features import Inputs
from queueing.journeys.ml.model import JourneyModel
from queueing.journeys.ml.snapshots import Snapshots
from scoring.ml.fitting.candidate import Json


@dataclass(frozen=True)
class JourneyTrainingSet:
    inputs: Inputs
    snapshots: Snapshots
    table: pd.DataFrame
    outcome: Flags
    dated: Floats
    """The time by which each row is split."""
    overlap: float
    """How far past that time its outcome reaches into the same item's later rows."""


@dataclass(frozen=True)
class JudgedModel:
    model: JourneyModel
    figures: Json
    test: Flags
    held_out: Floats
    """The test rows' probabilities, from a fit that had not seen them."""

    def on_the_serving_scale(self, table: pd.DataFrame, rows: Flags) -> tuple[Floats, Floats]:
        """For some test rows: the serving model's probabilities in the held-out order, and its own.

        A threshold is applied to the model that serves, whose scale is not that of the fit that was
        tested. But that model has seen these rows, so only the tested fit orders them honestly.
        """
        serving = self.model.probability(table[self.test][rows])
        held_out = self.held_out[rows]
        places = np.searchsorted(np.sort(held_out), held_out)
        return np.sort(serving)[places], serving
