"""Gaussian selection: a few root Gaussians, each with a shortlist of the UBM's that lie near it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.format import layouts
from pycodec.model import em
from pycodec.model.gmm import Floats, Frames, Gmm
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames, Selections

# Below this, visiting every Gaussian costs no more than selecting.
FEWEST_COMPONENTS = 128
_RANK_WEIGHTS = np.array([16, 5, 2, 1, 1], np.float32) / 25
_ROUNDS = 6
_STEP = 12
_SOFTNESS = 2
# Longer shortlists miss too little for better roots to pay.
_LONGEST_REFINED = 256
_BLOCK_FRAMES = 16384
_MOST_FITTED_FRAMES = 100_000


def shape(components: int) -> tuple[int, int]:
    """The number of roots, and the length of each shortlist."""
    roots = min(48, max(16, components // 8))
    # In eights: half of a small UBM, up to 80 Gaussians, or 28% of a large one.
    eights = max(min(components // 16, 10), components * 9 // 256)
    return roots, 8 * eights


@dataclass(frozen=True)
class _Block:
    """Frames, and the Gaussians that each would select if it visited them all."""

    features: Frames
    frames: IntegerFrames
    best: Selections

    @classmethod
    def of(cls, ubm: Ubm, features: Frames) -> "_Block":
        frames = ubm.units.quantise(features)
        return cls(features, frames, ubm.core.select(frames, exhaustive=True))

    def votes(self, ubm: Ubm, roots: Gmm) -> Floats:
        winners = native.best_records(ubm.units.records(roots), ubm.dimensions, self.frames).astype(np.int64)
        cells = (winners[:, None] * ubm.components + self.best).ravel()
        weights = np.tile(_RANK_WEIGHTS, len(winners))
        return np.bincount(cells, weights, roots.components * ubm.components).astype(np.float64)

    def pulls(self, ubm: Ubm, roots: Gmm, listed: NDArray[np.float32]) -> Floats:
        """Each root's share of the frames, then its sums of [1, x, x * x], each frame weighted by how much
        better than other roots it serves it. `listed` is [M, roots]: 1 where a root lists a Gaussian."""
        served = np.einsum("c,tcr->tr", _RANK_WEIGHTS, listed[self.best])
        joint = roots.joint_log_densities(self.features).astype(np.float32)
        shares = np.exp(np.maximum(joint - joint.max(1, keepdims=True), -60) / _SOFTNESS)
        shares /= shares.sum(1, keepdims=True)
        gains = shares * (served - (shares * served).sum(1, keepdims=True))
        x = self.features - ubm.units.centres.astype(np.float32)
        columns = shares.sum(0), gains.sum(0), gains.T @ x, gains.T @ (x * x)
        return np.column_stack(columns).astype(np.float64)


def _moved(ubm: Ubm, roots: Gmm, pulls: Floats) -> Gmm:
    """A gradient step that makes each root likelier to win the frames that its shortlist serves best."""
    steps = _STEP * pulls[:, 1:] / (pulls[:, :1] + 1)
    gains, firsts, squares = np.hsplit(steps, [1, 1 + ubm.dimensions])
    means = roots.means - ubm.units.centres
    widening = (squares - 2 * means * firsts + gains * means**2) / roots.variances - gains
    return Gmm(
        roots.weights * np.exp(gains[:, 0].clip(-1, 1)),
        roots.means + firsts - gains * means,
        roots.variances * np.exp(widening.clip(-1, 1)),
    )


def shortlist_section(
    ubm: Ubm, features: Frames, seed: int = 0, each: Callable[..., Iterator[Any]] = map
) -> bytes:
    """Each root lists the Gaussians most often near the top for the frames that it wins. `each` maps work."""
    count, length = shape(ubm.components)
    pieces = np.array_split(features, math.ceil(len(features) / _BLOCK_FRAMES))
    blocks = list(each(partial(_Block.of, ubm), iter(pieces)))

    def total(work: Callable[[_Block], Floats]) -> Floats:
        return np.asarray(sum(each(work, iter(blocks))))

    def shortlists(roots: Gmm) -> NDArray[np.intp]:
        votes = total(lambda block: block.votes(ubm, roots)).reshape(count, -1)
        # Nearness orders the Gaussians that got no vote.
        order: NDArray[np.intp] = np.lexsort((-ubm.joint_log_densities(roots.means), -votes))[:, :length]
        return order

    def refined(roots: Gmm) -> Gmm:
        listed = np.zeros((ubm.components, count), np.float32)
        listed[shortlists(roots), np.arange(count)[:, None]] = 1
        return _moved(ubm, roots, total(lambda block: block.pulls(ubm, roots, listed)))

    roots = em.fit(features[:: math.ceil(len(features) / _MOST_FITTED_FRAMES)], count, seed=seed)
    if length <= _LONGEST_REFINED:
        for _ in range(_ROUNDS):
            roots = refined(roots)
    header = layouts.build(layouts.SHORTLISTS, roots=count, length=length)
    return header + ubm.units.records(roots) + shortlists(roots).astype("<u2").tobytes()
