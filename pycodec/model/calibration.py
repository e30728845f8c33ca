"""Maps raw scores to calibrated log-likelihood ratios, and false-accept rates to thresholds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import PycodecError
from pycodec.format import layouts
from pycodec.format.thresholds import UNREACHABLE
from pycodec.model.gmm import Floats
from pycodec.native import Q16

FEWEST_TARGETS = 10
FEWEST_IMPOSTORS = 100
_RATES = 0.5 ** np.arange(layouts.THRESHOLD_STEPS)
# Every fitted score is put on this scale, so one threshold serves every kind of speaker and every UBM.
# It follows a likelihood ratio's quantiles to 0.1%, and from there rises as fast as they ever can.
STANDARD_THRESHOLDS = np.interp(-np.log2(_RATES), [0, 7, 10, 32], [0, 2.65, 4.2, 4.2 + 22 * np.log(2)])
_IDENTITY = np.eye(layouts.CALIBRATION_TERMS)[0]
_TRUSTED_ERRORS = 30
_FEWEST_IN_A_GROUP = 1000
_RIDGE = 1e-4
# Rates, as steps of the table: the usual range, and all that trials can bear on.
_USUAL_STEP = 7
_STRICT_STEP = 10
_MEASURED_STEPS = slice(1, 14)
_EVENING_ROUNDS = 6


@dataclass(frozen=True)
class Calibration:
    """score = sum of (slopes . quality) x value, + offsets . quality.

    `slopes` has a row for each value. `thresholds[k]` passes one impostor in 2^k.
    """

    slopes: Floats
    offsets: Floats
    thresholds: Floats

    @classmethod
    def unfitted(cls) -> "Calibration":
        """For lack of trials: scores stay as they are, and none is accepted."""
        return cls(_IDENTITY[None], 0 * _IDENTITY, np.full(len(_RATES), UNREACHABLE))

    @classmethod
    def from_scoring_bytes(cls, half: bytes) -> "Calibration":
        fields = layouts.parse(layouts.SCORING, half)
        slopes = np.array([fields.shift_slopes, fields.vector_slopes]) / Q16
        return cls(slopes, np.array(fields.offsets) / Q16, STANDARD_THRESHOLDS)

    @classmethod
    def fit(
        cls,
        values: Floats,
        quality: Floats,
        is_target: NDArray[np.bool_],
        conditions: NDArray[np.intp] | None = None,
        *,
        keep_raw: bool = False,
        checked: bool = True,
    ) -> "Calibration":
        """`values` has a row a trial, as has `quality`. With `keep_raw`, only the thresholds are fitted.

        `conditions` puts the trials in groups, and the thresholds then hold for the worst of the groups.
        """
        if checked:
            check_enough(is_target, keep_raw)
        values = values.reshape(len(values), -1)
        groups = [] if conditions is None else [conditions == one for one in np.unique(conditions)]
        groups = [group for group in groups if (group & ~is_target).sum() >= _FEWEST_IN_A_GROUP]
        fitted = cls.unfitted() if keep_raw else _evened(values, quality, is_target, groups)
        scores = fitted.scores(values, quality)
        pools = [scores[~is_target], *(scores[group & ~is_target] for group in groups)]
        fitted = replace(fitted, thresholds=np.max([_thresholds(pool) for pool in pools], axis=0))
        return fitted if keep_raw else fitted._standardised()

    def scores(self, values: Floats, quality: Floats) -> Floats:
        scores: Floats = (np.maximum(quality @ self.slopes.T, 0) * values).sum(1) + quality @ self.offsets
        return scores

    def _standardised(self) -> "Calibration":
        """Scales down scores whose tail is long, then lowers them until the standard thresholds hold."""
        wanted = STANDARD_THRESHOLDS[_STRICT_STEP] - STANDARD_THRESHOLDS[_USUAL_STEP]
        scale = wanted / max(self.thresholds[_STRICT_STEP] - self.thresholds[_USUAL_STEP], wanted)
        shift = (STANDARD_THRESHOLDS - scale * self.thresholds)[_MEASURED_STEPS].min()
        return Calibration(scale * self.slopes, scale * self.offsets + shift * _IDENTITY, STANDARD_THRESHOLDS)

    def stricter(self, nats: float) -> "Calibration":
        return replace(self, offsets=self.offsets - nats * _IDENTITY)

    def to_bytes(self) -> bytes:
        """Half of a `CALB` section."""
        (slopes,) = self.slopes
        fields = {"slopes": slopes, "offsets": self.offsets, "thresholds": self.thresholds}
        return layouts.build(layouts.CALIBRATION, **{name: _q16(values) for name, values in fields.items()})

    def to_scoring_bytes(self) -> bytes:
        """Half of a `SCOR` section. The first value is the shifts' cosine, and any second the vectors'."""
        vector_slopes = self.slopes[1] if len(self.slopes) > 1 else 0 * _IDENTITY
        fields = {"shift_slopes": self.slopes[0], "vector_slopes": vector_slopes, "offsets": self.offsets}
        return layouts.build(layouts.SCORING, **{name: _q16(values) for name, values in fields.items()})


def check_enough(is_target: NDArray[np.bool_], keep_raw: bool = False) -> None:
    targets = int(is_target.sum())
    impostors = len(is_target) - targets
    if impostors < FEWEST_IMPOSTORS or (targets < FEWEST_TARGETS and not keep_raw):
        raise PycodecError(
            f"calibration needs {FEWEST_TARGETS} target and {FEWEST_IMPOSTORS} non-target trials;"
            f" there are {targets} and {impostors}"
        )


def _q16(values: Floats) -> list[int]:
    return [int(value) for value in np.clip(np.rint(values * Q16), -(2**30), 2**30)]


def _evened(
    values: Floats, quality: Floats, is_target: NDArray[np.bool_], groups: list[NDArray[np.bool_]]
) -> Calibration:
    """The worst group sets the threshold for all, so its impostors count for more in each further round."""
    shares = np.ones(len(values))
    for group in groups:
        for side in (group & is_target, group & ~is_target):
            shares[side] = len(values) / max(side.sum(), FEWEST_TARGETS) / len(groups)
    fitted = _logistic(values, quality, is_target, shares)
    for _ in range(_EVENING_ROUNDS if len(groups) > 1 else 0):
        scores = fitted.scores(values, quality)
        bars = np.array([np.quantile(scores[group & ~is_target], 0.99) for group in groups])
        for group, bar in zip(groups, bars, strict=True):
            shares[group & ~is_target] *= np.exp(0.5 * max(bar - bars.max(), -2))
        fitted = _logistic(values, quality, is_target, shares)
    return fitted


def _logistic(values: Floats, quality: Floats, is_target: NDArray[np.bool_], shares: Floats) -> Calibration:
    """Logistic regression with the two classes weighted equally, so that its output is a likelihood ratio."""
    scales = np.maximum(values.std(0), 1e-9)
    typical = quality.mean(0) * (1 - _IDENTITY)
    factors = np.column_stack([values / scales, np.ones(len(values))])
    inputs = (factors[:, :, None] * (quality - typical)[:, None]).reshape(len(values), -1)
    shares = shares / 2 / np.where(is_target, shares[is_target].sum(), shares[~is_target].sum())
    # Soft labels keep the slope finite when the trials separate perfectly.
    labels = np.where(is_target, 1 - 1 / (is_target.sum() + 2), 1 / ((~is_target).sum() + 2))
    weights = np.zeros(inputs.shape[1])
    ridge = np.diag(np.tile(_RIDGE * (1.001 - _IDENTITY), factors.shape[1]))
    for _ in range(30):
        belief = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
        curvature = inputs.T @ (inputs * (shares * belief * (1 - belief))[:, None]) + ridge
        step = np.linalg.solve(curvature, inputs.T @ (shares * (belief - labels)) + ridge @ weights)
        weights -= step
        if np.abs(step).max() < 1e-6:
            break
    rows = weights.reshape(-1, len(_IDENTITY))
    rows = rows - np.outer(rows @ typical, _IDENTITY)
    if not (quality @ rows[:-1].sum(0)).mean() > 0:
        raise PycodecError("target trials do not score above non-target trials; check the labels")
    return Calibration(rows[:-1] / scales[:, None], rows[-1], STANDARD_THRESHOLDS)


def _thresholds(impostors: Floats) -> Floats:
    """Quantiles while enough errors back them, and beyond that an exponential tail."""
    last = max(2, int(np.log2(len(impostors) / _TRUSTED_ERRORS)))
    measured = np.quantile(impostors, 1 - np.minimum(_RATES[: last + 1], 0.75), method="higher") + 1 / Q16
    per_halving = (impostors[impostors >= measured[-1] - 1 / Q16] - measured[-1] + 2 / Q16).mean() * np.log(2)
    return np.concatenate([measured, measured[-1] + per_halving * np.arange(1, len(_RATES) - last)])


def replaced(section: bytes, half: bytes, second: bool) -> bytes:
    """`CALB` is for raw models, then normalised ones. `SCOR` is for no vector, then a vector."""
    return section[: len(half)] + half if second else half + section[len(half) :]
