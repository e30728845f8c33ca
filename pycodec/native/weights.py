"""The bootstrap's sums."""

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import lib
from pycodec.native.arrays import pointer


def weigh_bins(
    counts: NDArray[np.uint8], first: NDArray[np.uint16], second: NDArray[np.uint16], sizes: NDArray[np.intp]
) -> NDArray[np.int64]:
    """[bin, draw]: the sum of `counts[first] * counts[second]` over each bin's trials, which come in turn."""
    if counts.max() > 15 or max(first.max(), second.max()) >= len(counts) or sizes.sum() != len(first):
        raise TypeError("expected counts under 16 for each speaker, and a bin for each trial")
    draws = counts.shape[1]
    totals = np.zeros((len(sizes), draws), np.int64)
    rows = pointer("uint8_t", counts, np.uint8)
    firsts = pointer("uint16_t", first, np.uint16)
    seconds = pointer("uint16_t", second, np.uint16, first.shape)
    start = 0
    for total, size in zip(totals, sizes.tolist(), strict=True):
        sums = pointer("int64_t", total, np.int64)
        lib.gmmc_weigh_trials(rows, draws, firsts + start, seconds + start, size, sums)
        start += size
    return totals
