"""Array types. Times are seconds since 1970, and NaN means "has not happened"."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Selection = Integers | Flags | slice
"""Some rows of an array."""


def is_among(keys: Integers, wanted: Integers) -> Flags:
    """`np.isin`, which takes twenty times as long to choose its method as to look for a request's one key."""
    if len(wanted) == 1:
        return keys == wanted[0]
    return np.isin(keys, wanted)
