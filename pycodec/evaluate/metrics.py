"""Detection metrics. Error rates are in per cent, and a score at or above the threshold is accepted.

A refused trial has the score -inf or NaN. It ranks below all others, and no threshold accepts it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec.errors import PycodecError

Floats = NDArray[np.float64]

# Once a pass over the whole array keeps this share of the points, a stack finishes the hull faster.
_MOSTLY_CONVEX = 0.9


@dataclass(frozen=True)
class DetectionCost:
    """The parameters of the detection cost function."""

    p_target: float = 0.01
    c_miss: float = 1.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.p_target < 1 and 0 < self.c_miss < np.inf and 0 < self.c_fa < np.inf):
            raise PycodecError("the target prior must lie between 0 and 1, and both costs must be above 0")


DEFAULT_COST = DetectionCost()


class ErrorRates(NamedTuple):
    false_accept: float
    false_reject: float


def ranked(scores: ArrayLike) -> Floats:
    """The scores as float64, with NaN as -inf."""
    values: Floats = np.fmax(np.asarray(scores, np.float64), -np.inf)
    return values


def lowest_accepted(threshold: float) -> float:
    if np.isnan(threshold):
        raise PycodecError("the threshold is not a number")
    return max(threshold, float(np.finfo(np.float64).min))


def _by_class(scores: ArrayLike, is_target: ArrayLike) -> tuple[Floats, Floats]:
    values = ranked(scores)
    labels = np.asarray(is_target, bool)
    if values.shape != labels.shape:
        raise PycodecError(f"{values.size} scores for {labels.size} labels")
    if labels.all() or not labels.any():
        lacking = "non-target" if labels.any() else "target"
        raise PycodecError(f"there are no {lacking} trials; error rates need both kinds")
    return values[labels], values[~labels]


def _hull_vertices(x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.intp]:
    """The lower convex hull of a path along which x never falls and y never rises."""
    moves = (np.diff(x) != 0) | (np.diff(y) != 0)
    kept = np.flatnonzero(np.r_[True, moves])
    while True:
        dx = np.diff(x[kept])
        dy = np.diff(y[kept])
        is_convex = np.r_[True, dx[:-1] * dy[1:] > dy[:-1] * dx[1:], True]
        kept = kept[is_convex]
        if is_convex.mean() > _MOSTLY_CONVEX:
            break
    hull: list[tuple[int, int, int]] = []
    for x2, y2, place in zip(x[kept].tolist(), y[kept].tolist(), kept.tolist(), strict=True):
        while len(hull) > 1:
            x0, y0, _ = hull[-2]
            x1, y1, _ = hull[-1]
            if (x1 - x0) * (y2 - y1) > (y1 - y0) * (x2 - x1):
                break
            hull.pop()
        hull.append((x2, y2, place))
    return np.array([place for _, _, place in hull])


class RocHull:
    """The ROC convex hull, from accepting every trial to accepting none. Its rates are fractions."""

    def __init__(self, misses: NDArray[np.int64], false_accepts: NDArray[np.int64]) -> None:
        """Take error counts at rising thresholds, with both of those ends."""
        vertices = _hull_vertices(misses, false_accepts)
        self.p_miss: Floats = misses[vertices] / misses[-1]
        self.p_fa: Floats = false_accepts[vertices] / false_accepts[0]

    @classmethod
    def of(cls, scores: ArrayLike, is_target: ArrayLike) -> "RocHull":
        targets, others = map(np.sort, _by_class(scores, is_target))
        # Only a threshold at a target's score can be a corner. Tied trials cross it together.
        thresholds, misses = np.unique(targets, return_index=True)
        false_accepts = len(others) - np.searchsorted(others, thresholds)
        return cls(np.r_[0, misses, len(targets)], np.r_[len(others), false_accepts, 0])

    def eer(self) -> float:
        return 100 * float(np.interp(0, self.p_miss - self.p_fa, self.p_miss))

    def min_dcf(self, cost: DetectionCost = DEFAULT_COST) -> float:
        miss_cost = cost.c_miss * cost.p_target
        false_accept_cost = cost.c_fa * (1 - cost.p_target)
        least = np.min(miss_cost * self.p_miss + false_accept_cost * self.p_fa)
        return float(least / min(miss_cost, false_accept_cost))

    def min_cllr(self) -> float:
        # Each edge is one block of the best monotonic calibration, and its slope is the likelihood ratio.
        shares = np.array([np.diff(self.p_miss), -np.diff(self.p_fa)])
        mixed = shares[:, (shares > 0).all(axis=0)]
        return float(np.sum(mixed * np.log2(mixed.sum(axis=0) / mixed)) / 2)


def eer(scores: ArrayLike, is_target: ArrayLike) -> float:
    """The equal error rate of the ROC convex hull, in per cent."""
    return RocHull.of(scores, is_target).eer()


def min_dcf(scores: ArrayLike, is_target: ArrayLike, cost: DetectionCost = DEFAULT_COST) -> float:
    """The detection cost at the best threshold, scaled so that ignoring the scores costs 1."""
    return RocHull.of(scores, is_target).min_dcf(cost)


def min_cllr(scores: ArrayLike, is_target: ArrayLike) -> float:
    """Cllr, in bits, after the best monotonic calibration."""
    return RocHull.of(scores, is_target).min_cllr()


def cllr(scores: ArrayLike, is_target: ArrayLike) -> float:
    """The cost, in bits, of taking the scores as natural-log likelihood ratios.

    One refused target would make it infinite, so a refusal costs what the lowest finite score would
    (or a score of 0, if that is lower). Likewise +inf stands for the highest.
    """
    targets, others = _by_class(scores, is_target)
    values = ranked(scores)
    finite = values[np.isfinite(values)]
    lowest = finite.min(initial=0)
    highest = finite.max(initial=0)
    target_nats = np.logaddexp(0, -targets.clip(lowest, highest)).mean()
    other_nats = np.logaddexp(0, others.clip(lowest, highest)).mean()
    return float((target_nats + other_nats) / (2 * np.log(2)))


def error_rates(scores: ArrayLike, is_target: ArrayLike, threshold: float) -> ErrorRates:
    """False accepts and false rejects at a threshold, in per cent."""
    targets, others = _by_class(scores, is_target)
    lowest = lowest_accepted(threshold)
    return ErrorRates(100 * float(np.mean(others >= lowest)), 100 * float(np.mean(targets < lowest)))


def spread_scores(scores: Floats, count: int) -> Floats:
    """The distinct scores, or about `count` of them, rising, and closest together in the two tails."""
    ordered = np.sort(scores)
    if len(ordered) > count:
        log_odds = np.linspace(-1, 1, count) * np.log(2 * len(ordered))
        ranks = len(ordered) / (1 + np.exp(-log_odds))
        ordered = ordered[ranks.astype(np.intp)]
    return np.unique(ordered)


def det_points(scores: ArrayLike, is_target: ArrayLike, count: int = 500) -> tuple[Floats, Floats]:
    """False accepts and false rejects, in per cent, at up to about `count` rising thresholds."""
    targets, others = map(np.sort, _by_class(scores, is_target))
    thresholds = np.union1d(spread_scores(targets, count // 2), spread_scores(others, count // 2))
    thresholds = thresholds[thresholds > -np.inf]
    false_accept = 1 - np.searchsorted(others, thresholds) / len(others)
    false_reject = np.searchsorted(targets, thresholds) / len(targets)
    return 100 * np.r_[false_accept, 0], 100 * np.r_[false_reject, 1]
