"""Thresholds that hold false accepts to a few round rates, and what each costs in false rejects."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pycodec.evaluate.metrics import Floats, error_rates, ranked

# One impostor in this many is let in.
_ONE_IN = (10, 100, 1000, 10_000)
_DECIMALS = range(2, 17)


@dataclass(frozen=True)
class OperatingPoint:
    """Rates are in per cent. `false_accept` is what was measured, and is at most `false_accept_limit`."""

    false_accept_limit: float
    threshold: float
    false_accept: float
    false_reject: float


def _threshold_above(score: float, scores: Floats) -> float:
    """A number with few decimals that rejects `score` and accepts every higher one of `scores`."""
    higher = scores[(scores > score) & (scores < math.inf)]
    next_score = float(higher.min()) if higher.size else max(score, 0) + 1
    middle = (score + next_score) / 2 if math.isfinite(score) else next_score - 1
    short = (round(middle, decimals) for decimals in _DECIMALS)
    return next((threshold for threshold in short if score < threshold <= next_score), next_score)


def operating_points(scores: ArrayLike, is_target: ArrayLike) -> list[OperatingPoint]:
    """One for each rate that there are enough non-target trials to measure."""
    values = ranked(scores)
    impostors = np.sort(values[~np.asarray(is_target, bool)])[::-1]
    points = []
    for one_in in _ONE_IN:
        allowed = len(impostors) // one_in
        if allowed and impostors[allowed] < math.inf:
            threshold = _threshold_above(float(impostors[allowed]), values)
            points.append(OperatingPoint(100 / one_in, threshold, *error_rates(values, is_target, threshold)))
    return points
