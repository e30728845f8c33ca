"""Evens out the voice network's vector, so that no one trait, such as sex, decides a comparison."""

import numpy as np
import torch

from pycodec.model import bands
from pycodec.model.gmm import Floats
from pycodec.training.networks import rooms
from pycodec.training.networks.layers import Voice
from pycodec.training.networks.pool import TRUE_SPEED, Pool

# Whitening in full would also magnify the directions that hold only noise.
POWER = 0.25
_FLOOR = 0.02
# From one word to a long sentence.
_PIECE_FRAMES = (50, 120, 300, 800)
_PIECES_A_TALKER = 8


@torch.no_grad()
def _vector(network: Voice, pool: Pool, rows: slice) -> Floats:
    powers = torch.exp2(torch.as_tensor(pool.logs[rows, TRUE_SPEED]).float())
    frames = rooms.heard(powers[None])[:, torch.as_tensor(pool.loud[rows])] - network.typical
    frames = frames[:, : frames.shape[1] // 2 * 2]
    counts = torch.arange(1, frames.shape[1] + 1)[:, None] + bands.PRIOR_FRAMES
    sums = network.sums(frames - frames.cumsum(1) / counts, 1)
    return np.asarray(network.vectors(sums[:, 0]).cpu()[0], np.float64)


def sample_vectors(network: Voice, pool: Pool) -> Floats:
    """Of the openings of the training recordings, at each length in turn."""
    vectors: list[Floats] = []
    for talker in pool.talkers:
        recordings = list(zip(talker.starts, talker.starts[1:], strict=False))[:_PIECES_A_TALKER]
        for start, end in recordings:
            speech = start + np.flatnonzero(pool.loud[start:end])
            speech = speech[: _PIECE_FRAMES[len(vectors) % len(_PIECE_FRAMES)]]
            if len(speech) >= min(_PIECE_FRAMES):
                vectors.append(_vector(network, pool, slice(start, speech[-1] + 1)))
    return np.array(vectors)


def whitening(vectors: Floats) -> tuple[Floats, Floats]:
    """A centre, and a symmetric matrix whose results have a deviation of 1 overall."""
    centre = vectors.mean(0)
    centred = vectors - centre
    units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(units.T @ units)
    matrix = directions * (variances + _FLOOR * variances.mean()) ** -POWER @ directions.T
    return centre, matrix / (centred @ matrix).std()
