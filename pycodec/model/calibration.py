"""Maps raw scores to calibrated log-likelihood ratios, and false-accept rates to thresholds."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import PycodecError
from pycodec.format import layouts
from pycodec.model.gmm import Floats
from pycodec.native import Q16

FEWEST_TARGETS, FEWEST_IMPOSTORS = 10, 100
_RATES = 0.5 ** np.arange(layouts.THRESHOLD_STEPS)
_NORMAL_TAIL = np.array([-NormalDist().inv_cdf(min(rate, 0.75)) for rate in _RATES])
_IDENTITY = np.eye(layouts.CALIBRATION_TERMS)[0]
_TRUSTED_ERRORS = 30
_FEWEST_IN_A_GROUP = 1000
_RIDGE = 1e-4


@dataclass(frozen=True)
class Calibration:
    """score = (slopes . quality) x value + offsets . quality. `thresholds[k]` passes one impostor in 2^k."""

    slopes: Floats
    offsets: Floats
    thresholds: Floats

    @classmethod
    def assumed(cls, deviation: float) -> "Calibration":
        """For lack of trials: scores stay as they are, and impostors' are taken as normal around zero."""
        return cls(_IDENTITY, 0 * _IDENTITY, deviation * _NORMAL_TAIL)

    @classmethod
    def fit(
        cls,
        values: Floats,
        quality: Floats,
        is_target: NDArray[np.bool_],
        conditions: NDArray[np.intp] | None = None,
        *,
        keep_raw: bool = False,
    ) -> "Calibration":
        """`quality` is [trials, 4], as the core computes it. With `keep_raw`, only the thresholds are fitted.

        `conditions` puts the trials in groups, and the thresholds then hold for the worst of the groups.
        """
        targets, impostors = int(is_target.sum()), int((~is_target).sum())
        if impostors < FEWEST_IMPOSTORS or (targets < FEWEST_TARGETS and not keep_raw):
            raise PycodecError(
                f"calibration needs {FEWEST_TARGETS} target and {FEWEST_IMPOSTORS} non-target trials;"
                f" there are {targets} and {impostors}"
            )
        slopes, offsets = (_IDENTITY, 0 * _IDENTITY) if keep_raw else _logistic(values, quality, is_target)
        scores = np.maximum(quality @ slopes, 0) * values + quality @ offsets
        groups = [] if conditions is None else [conditions == one for one in np.unique(conditions)]
        pools = [pool for group in groups if len(pool := scores[group & ~is_target]) >= _FEWEST_IN_A_GROUP]
        thresholds = np.max([_thresholds(pool) for pool in (scores[~is_target], *pools)], axis=0)
        return cls(slopes, offsets, thresholds)

    def to_bytes(self) -> bytes:
        fields = {
            name: np.clip(np.rint(values * Q16), -(2**30), 2**30).astype(int).tolist()
            for name, values in vars(self).items()
        }
        return layouts.build(layouts.CALIBRATION, **fields)


def _logistic(values: Floats, quality: Floats, is_target: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Logistic regression with the two classes weighted equally, so that its output is a likelihood ratio."""
    scale, typical = max(float(values.std()), 1e-9), quality.mean(0) * (1 - _IDENTITY)
    centred = quality - typical
    inputs = np.hstack([centred * (values / scale)[:, None], centred])
    shares = np.where(is_target, 0.5 / is_target.sum(), 0.5 / (~is_target).sum())
    # Soft labels keep the slope finite when the trials separate perfectly.
    labels = np.where(is_target, 1 - 1 / (is_target.sum() + 2), 1 / ((~is_target).sum() + 2))
    weights, ridge = np.zeros(inputs.shape[1]), np.diag(np.tile(_RIDGE * (1.001 - _IDENTITY), 2))
    for _ in range(30):
        belief = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
        curvature = inputs.T @ (inputs * (shares * belief * (1 - belief))[:, None]) + ridge
        weights -= np.linalg.solve(curvature, inputs.T @ (shares * (belief - labels)) + ridge @ weights)
    slopes, offsets = (half - _IDENTITY * (half @ typical) for half in np.split(weights, 2))
    if not (quality @ slopes).mean() > 0:
        raise PycodecError("target trials do not score above non-target trials; check the labels")
    return slopes / scale, offsets


def _thresholds(impostors: Floats) -> Floats:
    """Quantiles while enough errors back them, and beyond that an exponential tail."""
    last = max(2, int(np.log2(len(impostors) / _TRUSTED_ERRORS)))
    measured = np.quantile(impostors, 1 - np.minimum(_RATES[: last + 1], 0.75), method="higher") + 1 / Q16
    per_halving = (impostors[impostors >= measured[-1] - 1 / Q16] - measured[-1] + 2 / Q16).mean() * np.log(2)
    return np.concatenate([measured, measured[-1] + per_halving * np.arange(1, len(_RATES) - last)])


def replaced(section: bytes, calibration: Calibration, normalised: bool) -> bytes:
    """The section holds the calibration of raw models, then that of normalised ones."""
    half = layouts.CALIBRATION.sizeof()
    return section[:half] + calibration.to_bytes() if normalised else calibration.to_bytes() + section[half:]
