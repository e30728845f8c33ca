"""A diagonal-covariance Gaussian mixture in floating point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec.errors import AudioError, FormatError
from pycodec.support.limits import check_shape

Floats = NDArray[np.float64]
Frames = NDArray[np.float32]

_BLOCK_CELLS = 1 << 17
_LARGEST = 1e30


@dataclass(frozen=True, eq=False, init=False)
class Gmm:
    """`weights` is [M]; `means` and `variances` are [M, D]."""

    weights: Floats
    means: Floats
    variances: Floats

    def __init__(self, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> None:
        for name, values in ("weights", weights), ("means", means), ("variances", variances):
            object.__setattr__(self, name, np.ascontiguousarray(values, np.float64))
        if self.variances.ndim == 3:
            raise FormatError("full-covariance models are not supported; use diagonal covariances")
        shapes = self.weights.shape, self.means.shape, self.variances.shape
        if self.means.ndim != 2 or shapes != (self.means.shape[:1], self.means.shape, self.means.shape):
            raise FormatError(f"weights, means and variances must be [M], [M, D] and [M, D], not {shapes}")
        check_shape(*self.means.shape)
        if not (self.weights.min() >= 0 and 0 < self.weights.max() < _LARGEST):
            raise FormatError("weights must be finite, not negative and not all zero")
        if not -_LARGEST < self.means.min() <= self.means.max() < _LARGEST:
            raise FormatError("means must be finite")
        if not 1 / _LARGEST < self.variances.min() <= self.variances.max() < _LARGEST:
            raise FormatError("variances must be finite and positive")

    @property
    def components(self) -> int:
        return int(self.means.shape[0])

    @property
    def dimensions(self) -> int:
        return int(self.means.shape[1])

    @property
    def log_weights(self) -> Floats:
        """An empty Gaussian gets a weight too small to matter, in place of minus infinity."""
        return np.log(np.maximum(self.weights, 1 / _LARGEST))

    def check_frames(self, frames: ArrayLike) -> Frames:
        """`frames` as a contiguous float32 [T, D] array of finite values."""
        checked = as_frames(frames, self.dimensions)
        if not np.isfinite(checked).all():
            raise AudioError("features hold NaN or infinite values")
        return checked

    @cached_property
    def _projection(self) -> tuple[Floats, Floats]:
        """A centre, and the matrix that maps [1, x, x * x] about it to joint log-densities."""
        centre = self.means.mean(0)
        means = self.means - centre
        precisions = 1 / self.variances
        constants = self.log_weights - 0.5 * (np.log(2 * np.pi / precisions) + means**2 * precisions).sum(1)
        return centre, np.vstack([constants, (means * precisions).T, -0.5 * precisions.T])

    def joint_log_densities(self, frames: ArrayLike) -> Floats:
        """log(weight x density) of every Gaussian for every frame, [T, M]."""
        centre, matrix = self._projection
        x = np.asarray(frames) - centre
        joint: Floats = np.hstack([np.ones((len(x), 1)), x, x * x]) @ matrix
        return joint

    def blocks(self, frames: ArrayLike) -> list[Floats]:
        """`frames` in pieces whose [T, M] tables stay small."""
        x = np.asarray(frames, np.float64)
        return np.array_split(x, 1 + len(x) * self.components // _BLOCK_CELLS)

    def log_likelihood(self, frames: ArrayLike) -> Floats:
        """The log-likelihood of each frame, in float64, over all Gaussians."""
        return np.concatenate([log_sum(self.joint_log_densities(x)) for x in self.blocks(frames)])


def as_frames(values: ArrayLike, dimensions: int) -> Frames:
    frames = np.ascontiguousarray(values, np.float32)
    if frames.ndim != 2 or frames.shape[1] != dimensions:
        raise AudioError(f"features must have the shape [frames, {dimensions}], not {frames.shape}")
    return frames


def log_sum(values: Floats) -> Floats:
    """log(sum(exp(values))) over the last axis."""
    peak = values.max(-1)
    total: Floats = peak + np.log(np.exp(values - peak[..., None]).sum(-1))
    return total
