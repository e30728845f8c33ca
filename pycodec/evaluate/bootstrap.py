"""Confidence intervals from drawing speakers, not trials, since one speaker's trials err together.

A draw gives each speaker a count. A trial then weighs its speaker's count, or the product of its two
speakers' counts. Trials are first put into score bins, so a draw needs sums but no sorting.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec import native
from pycodec.evaluate.metrics import (
    DEFAULT_COST,
    DetectionCost,
    RocHull,
    lowest_accepted,
    ranked,
    spread_scores,
)
from pycodec.evaluate.speakers import Speakers
from pycodec.evaluate.trials import Trials

CONFIDENCE = 95
DRAWS = 1000
MIN_SPEAKERS = 5
_SCORE_BINS = 2000
_MAX_GROUPS = 10_000  # more speakers than this are drawn in groups, which bounds memory
_MAX_COUNT = 15  # keeps a product within a byte; chance passes it less than once in 10**13

Interval = tuple[float, float]


def _draw_counts(groups: int, seed: int) -> NDArray[np.uint8]:
    """[group, draw]. An extra last row of ones stands for the second speaker of a trial that has only one."""
    generator = np.random.default_rng(seed)
    counts = np.ones((groups + 1, DRAWS), np.uint8)
    for draw in range(DRAWS):
        drawn = np.bincount(generator.integers(groups, size=groups), minlength=groups)
        counts[:groups, draw] = np.minimum(drawn, _MAX_COUNT)
    return counts


def _weigh_bins(
    bins: NDArray[np.uint16],
    size: int,
    first: NDArray[np.uint16],
    second: NDArray[np.uint16],
    counts: NDArray[np.uint8],
) -> NDArray[np.int64]:
    """[bin, draw]: the summed weight of each bin's trials."""
    order = np.argsort(bins, kind="stable")
    return native.weigh_bins(counts, first[order], second[order], np.bincount(bins, minlength=size))


def confidence_intervals(
    scores: ArrayLike,
    trials: Trials,
    speakers: Speakers,
    *,
    threshold: float = 0.0,
    cost: DetectionCost = DEFAULT_COST,
    seed: int = 0,
) -> dict[str, Interval] | None:
    """95% intervals of `eer`, `min_dcf`, `false_accept` and `false_reject`.

    None if fewer than MIN_SPEAKERS speakers have target trials.
    """
    values = ranked(scores)
    is_target = trials.labels
    target_speakers = np.unique(speakers.of_model[trials.model_index[is_target]])
    if len(target_speakers) < MIN_SPEAKERS or is_target.all():
        return None
    groups = min(speakers.count, _MAX_GROUPS)
    first = (speakers.of_model % groups).astype(np.uint16)[trials.model_index]
    second = (speakers.of_segment % groups).astype(np.uint16)[trials.segment_index]
    second[first == second] = groups

    lowest = lowest_accepted(threshold)
    edges = np.union1d(spread_scores(values[is_target], _SCORE_BINS), [lowest])
    size = len(edges) + 1
    # The first `size` bins hold non-targets, and the rest targets.
    bins = (np.searchsorted(edges, values, side="right") + size * is_target).astype(np.uint16)
    totals = _weigh_bins(bins, 2 * size, first, second, _draw_counts(groups, seed))
    # Row k + 1 of each class holds the weight below edge k.
    running_totals = totals.reshape(2, size, DRAWS).cumsum(axis=1)
    below = np.pad(running_totals, ((0, 0), (1, 0), (0, 0)))
    decision = int(np.searchsorted(edges, lowest)) + 1

    results = []
    for rejected, misses in below.transpose(2, 0, 1):
        if rejected[-1] and misses[-1]:
            accepted = rejected[-1] - rejected
            hull = RocHull(misses, accepted)
            false_accept = 100 * accepted[decision] / accepted[0]
            false_reject = 100 * misses[decision] / misses[-1]
            results.append((hull.eer(), hull.min_dcf(cost), false_accept, false_reject))
    lows, highs = np.percentile(results, [50 - CONFIDENCE / 2, 50 + CONFIDENCE / 2], axis=0).tolist()
    names = "eer", "min_dcf", "false_accept", "false_reject"
    return {name: (low, high) for name, low, high in zip(names, lows, highs, strict=True)}
