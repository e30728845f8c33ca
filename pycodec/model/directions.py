"""The `COMP` section of a version 2 UBM: the directions that a voiceprint is cleared of."""

import numpy as np

from pycodec import native
from pycodec.format import layouts
from pycodec.model.compensation import Batches, fitted_directions
from pycodec.model.gmm import Floats

# Low, because one word must move the Gaussians that it visits.
RELEVANCE = 3
# As many as a small build has flash for.
CHANNEL_DIRECTIONS = 18
COMMON_DIRECTIONS = 6
_LARGEST_SCALE = 15
_NIBBLE_ZERO = 8
# In a column's deviations, the step that suits 16 even levels.
_STEP = 0.36


def _packed(direction: Floats) -> bytes:
    """A direction of length s takes away s^2 of whatever lies along it."""
    rows = direction.reshape(-1, native.PRINT_COLUMNS)
    steps = np.maximum(rows.std(0) * _STEP, np.abs(rows).max(0) / 10)
    unit = max(steps.max() / _LARGEST_SCALE, 1e-30)
    scales = np.maximum(np.rint(steps / unit), 1)
    nibbles = np.rint(rows / (scales * unit)).clip(-_NIBBLE_ZERO, _NIBBLE_ZERO - 1)
    energy = max(np.square(nibbles * scales).sum(), 2**10)
    gain_q40 = round(np.square(direction).sum() / energy * 2**40)
    low, high = np.split((nibbles + _NIBBLE_ZERO).astype(np.uint8), 2, axis=1)
    parts = gain_q40.to_bytes(4, "little"), scales.astype(np.uint8).tobytes(), (low | high << 4).tobytes()
    return b"".join(parts)


def _section(mean: Floats, directions: Floats) -> bytes:
    header = layouts.build(layouts.COMPENSATION, relevance=RELEVANCE, directions=len(directions))
    mean_q8 = np.rint(mean * 256).clip(-127, 127).astype(np.int8)
    return b"".join([header, mean_q8.tobytes(), *map(_packed, directions)])


def empty_section(size: int) -> bytes:
    return _section(np.zeros(size), np.zeros((0, size)))


def fitted_section(size: int, speakers: Batches) -> bytes:
    """`speakers` yields each speaker's recordings, as rows of `size` shifts in units of z."""
    rows = fitted_directions(size, speakers, CHANNEL_DIRECTIONS, COMMON_DIRECTIONS)
    return empty_section(size) if rows is None else _section(rows[0], rows[1:])
