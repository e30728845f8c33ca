import numpy as np
import pytest

from pycodec.errors import PycodecError
from pycodec.model.calibration import Calibration, _logistic


def trials(count, separation=3.0, seed=0):
    """Unit normals `separation` apart, whose true log-likelihood ratio is known."""
    is_target = np.arange(count) % 5 == 0
    values = np.random.default_rng(seed).normal(is_target * separation)
    return values, np.tile([1, 0.3, 0.2, 0.5], (count, 1)), is_target


def scores(calibration, values, quality):
    return quality @ calibration.slopes[0] * values + quality @ calibration.offsets


def test_the_regression_gives_log_likelihood_ratios():
    values, quality, is_target = trials(50000)
    fitted = _logistic(values[:, None], quality, is_target, np.ones(len(values)))
    assert scores(fitted, np.array([0.0, 3.0]), quality[:2]) == pytest.approx([-4.5, 4.5], abs=0.3)


def test_the_standard_scale_never_overstates_the_evidence():
    values, quality, is_target = trials(50000)
    against, for_ = scores(Calibration.fit(values, quality, is_target), np.array([0.0, 3.0]), quality[:2])
    assert -4.8 < against < -2.25 and 2.25 < for_ < 4.8


def test_thresholds_hold_on_fresh_impostors_and_roughly_beyond_the_data():
    calibration = Calibration.fit(*trials(10000))
    values, quality, is_target = trials(500000, seed=1)
    impostors = scores(calibration, values, quality)[~is_target]
    # The standard thresholds fit at one rate, and are stricter at the others.
    shares = [(impostors >= calibration.thresholds[step]).mean() * 2**step for step in range(1, 8)]
    assert max(shares) == pytest.approx(1, rel=0.25) and shares[5] > 0.5
    assert (impostors >= calibration.thresholds[14]).mean() <= 3 * 2**-14
    assert (np.diff(calibration.thresholds) >= 0).all()


def test_thresholds_hold_for_the_worst_condition():
    values, quality, is_target = trials(40000)
    hard = np.arange(len(values)) < 4000
    values += hard
    calibration = Calibration.fit(values, quality, is_target, hard.astype(np.intp))
    assert (
        scores(calibration, values, quality)[hard & ~is_target] >= calibration.thresholds[5]
    ).mean() <= 2**-5


def test_swapped_labels_and_too_few_trials_are_refused():
    with pytest.raises(PycodecError, match="check the labels"):
        Calibration.fit(*trials(2000, separation=-3))
    with pytest.raises(PycodecError, match="non-target trials"):
        Calibration.fit(*trials(40))
