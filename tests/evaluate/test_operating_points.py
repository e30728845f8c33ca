import numpy as np
import pytest

from pycodec.evaluate.metrics import error_rates
from pycodec.evaluate.operating_points import operating_points


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("refused", [0, 0.2, 0.95])
def test_no_threshold_within_the_limit_rejects_fewer(decimals, refused):
    random = np.random.default_rng(0)
    labels = np.arange(1200) < 100
    scores = (random.standard_normal(len(labels)) + 2 * labels).round(decimals)
    scores[random.random(len(labels)) < refused] = np.nan
    every = [error_rates(scores, labels, threshold) for threshold in [*set(scores[~np.isnan(scores)]), 99]]
    points = operating_points(scores, labels)
    assert [point.false_accept_limit for point in points] == [10, 1, 0.1]
    for point in points:
        assert error_rates(scores, labels, point.threshold) == (point.false_accept, point.false_reject)
        assert point.false_accept <= point.false_accept_limit
        allowed = [rates for rates in every if rates.false_accept <= point.false_accept_limit]
        assert point.false_reject == min(rates.false_reject for rates in allowed)


def test_too_few_trials_give_no_points():
    assert operating_points([1, 0, 0], [True, False, False]) == []
