"""Array types. Times are seconds since 1970, and NaN means "has not happened"."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Selection = Integers | Flags | slice
"""Some rows of an array."""


def is_among(keys: Integers, wanted: Integers) -> Flags:
    """As `np.isin`, but twenty times quicker for the one key of a request."""
    if len(wanted) == 1:
        return keys == wanted[0]
    return np.isin(keys, wanted)
