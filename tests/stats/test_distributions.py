"""The quick stand-ins for SciPy's distributions."""

import numpy as np
import pytest
from scipy import stats

from fitsheet.stats.distributions import normal_to_t, t_to_normal


@pytest.mark.parametrize("df", [4.0, 10.0, 500.0])
def test_t_and_normal_deviates_share_their_tail_area(df):
    chances = np.array([0.1, 0.025, 0.005])
    t, normal = stats.t.isf(chances, df), stats.norm.isf(chances)
    assert t_to_normal(-t, np.array(df)) == pytest.approx(-normal, rel=0.01)
    assert normal_to_t(normal, np.array(df)) == pytest.approx(t, rel=0.02)
