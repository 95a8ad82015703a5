"""What a planned regressor adds to a forecast and to its doubt."""

import numpy as np

from fitsheet.forecast.effects import estimate_effects


def test_a_plan_is_doubted_as_far_as_it_leaves_the_regressor_s_own_course():
    rng, age, steps = np.random.default_rng(1), np.arange(-79, 1), np.arange(1, 13)[None]
    price = 100 + age + rng.normal(0, 1, 80)
    effects = estimate_effects((3 * price + rng.normal(0, 2, 80))[None], price[None, None], ())
    going_on, held, reversed_ = (effects.variance(100 + way * steps[None], steps)[0, -1] for way in (1, 0, -1))
    assert 10 * going_on < held < reversed_ / 3
