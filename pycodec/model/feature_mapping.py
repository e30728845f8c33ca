"""Feature mapping (Reynolds, 2003): frames from a known kind of channel, moved back to the UBM's own space.

The `FMAP` section is int16 [channels, 2, M, D], in Q12. For each channel it holds the shifts of the means, in
the UBM's deviations, then the natural logs of the ratios of its deviations to the UBM's.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pycodec.model.gmm import Frames, Gmm, log_sum
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames, Selections

MOST_CHANNELS = 32
_ONE = 4096
_DETECTION_FRAMES = 1000
_BLOCK_FRAMES = 4096

Channel = NDArray[np.int16]


def mapping_section(ubm: Ubm, channels: Iterable[Gmm]) -> bytes:
    """`channels` are adapted from the UBM, and share its weights."""
    tables = [[ubm.shifts_to(gmm), np.log(gmm.variances / ubm.variances) / 2] for gmm in channels]
    return bytes(np.rint(np.array(tables) * _ONE).clip(-32767, 32767).astype("<i2").tobytes())


class _Candidates:
    """Frames with their best Gaussians in the UBM, which stand for their best in each channel too."""

    def __init__(self, ubm: Ubm, frames: IntegerFrames) -> None:
        # Shortlists are no part of the UBM's id, so the mapping must not depend on them.
        chosen = ubm.core.select(np.ascontiguousarray(frames), exhaustive=True)
        self.chosen: Selections = chosen[:, : ubm.components]
        means = ubm.means.astype(np.float32)[self.chosen]
        deviations = ubm.deviations.astype(np.float32)[self.chosen]
        self._distances = (ubm.units.features(frames)[:, None] - means) / deviations
        self._constants = (ubm.log_weights - np.log(ubm.deviations).sum(1))[self.chosen]

    def under(self, channel: Channel) -> tuple[Frames, NDArray[np.float64]]:
        """Each frame's distance from each candidate, in the channel's deviations, and its log-density."""
        shifts, log_ratios = channel[:, self.chosen] * np.float32(1 / _ONE)
        distances = (self._distances - shifts) * np.exp(-log_ratios)
        costs = log_ratios.sum(2) + np.einsum("tcd,tcd->tc", distances, distances) / 2
        return distances, self._constants - costs


def likeliest_channel(ubm: Ubm, frames: IntegerFrames) -> int:
    candidates = _Candidates(ubm, frames[:: math.ceil(len(frames) / _DETECTION_FRAMES)])
    return int(np.argmax([log_sum(candidates.under(channel)[1]).sum() for channel in ubm.mapped_channels]))


def map_features(ubm: Ubm, frames: IntegerFrames) -> IntegerFrames:
    """`frames` are one whole recording. Each keeps its distance from its best Gaussian, in deviations."""
    if not len(frames):
        return frames
    channel = ubm.mapped_channels[likeliest_channel(ubm, frames)]
    mapped = np.empty_like(frames)
    for start in range(0, len(frames), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        candidates = _Candidates(ubm, frames[block])
        distances, densities = candidates.under(channel)
        best = np.arange(len(densities)), densities.argmax(1)
        rows = candidates.chosen[best]
        mapped[block] = ubm.units.quantise(ubm.means[rows] + distances[best] * ubm.deviations[rows])
    return mapped
