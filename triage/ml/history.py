"""What is known at one moment: the sampled verdicts, and the latest items, judged or not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Floats

BEYOND_CHANCE = 3


@dataclass(frozen=True)
class History:
    """Both frames are oldest first, with what a model reads, `draw`, `is_bad` and `weight`.

    The weight is how many items a verdict speaks for. It is 0 for a return, and with no verdict.
    """

    verdicts: pd.DataFrame
    latest: pd.DataFrame
    until: float

    @property
    def flow(self) -> Floats:
        """How many items on the line each of the latest stands for.

        That is one each, unless the items that the audits were drawn from have not been loaded.
        """
        weight = self.latest["weight"].to_numpy(float)
        audits = weight[weight > 1]
        missing = (audits - 1).sum() - (weight == 0).sum()
        if missing > BEYOND_CHANCE * np.linalg.norm(audits):
            return weight
        return np.ones(len(weight))

    @property
    def trust(self) -> Floats:
        """How far each verdict's period counts in a quoted cost.

        By weight alone, a few audits would drown a long history that was checked in full, and the
        quote would swing with each. The audited period is scaled down as a whole, which keeps its
        checks and audits in proportion.
        """
        audits = self.verdicts[self.verdicts["weight"] > 1]
        is_audited = self.verdicts["received_at"] >= audits["received_at"].min()
        return np.where(is_audited, 1 / np.sqrt(audits["weight"].median()), 1.0)
