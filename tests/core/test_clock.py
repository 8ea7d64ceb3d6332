import numpy as np
import pytest

from core.clock import by_the_clock


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Australia/Lord_Howe"])
def test_one_moment_reads_as_it_does_among_many(zone):
    moments = np.append(np.linspace(0, 4e9, 400), np.nan)
    one_by_one = np.concatenate([by_the_clock(moment, zone) for moment in moments[:, None]])
    assert np.array_equal(by_the_clock(moments, zone), one_by_one, equal_nan=True)
    assert np.isnan(one_by_one).sum() == 1
