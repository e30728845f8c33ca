"""Channel compensation and score normalisation. Both happen at enrolment, so a device pays nothing.

They work on supervectors: every Gaussian's shift in deviations, times the root of its weight, in one row.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pycodec.model.adaptation import mean_shifts
from pycodec.model.gmm import Floats
from pycodec.model.priors import leading_directions, row_scales
from pycodec.model.statistics import Statistics
from pycodec.model.ubm import Ubm

Supervectors = NDArray[np.float32]
Batches = Callable[[], Iterable[Supervectors]]

# Higher than plain MAP's, because a shift that few frames support would waste the codec's bits.
RELEVANCE = 24.0
CHANNEL_DIRECTIONS = 48
COMMON_DIRECTIONS = 8
_SAMPLES_A_DIRECTION = 8
_MOST_VALUES = 8_000_000
_FLATTENING = 0.35
# An impostor's mean LLR falls with a model's energy, and its spread rises with the energy's root.
_IMPOSTOR_LLR_AN_ENERGY = -0.12
_LEAST_ENERGY = 0.02


def supervector(ubm: Ubm, shifts: Floats) -> Supervectors:
    return (shifts / row_scales(ubm)[:, None]).astype(np.float32).ravel()


def shifts_of(ubm: Ubm, supervectors: Supervectors) -> Floats:
    tables = supervectors.reshape(*supervectors.shape[:-1], *ubm.means.shape)
    shifts: Floats = tables * row_scales(ubm)[:, None]
    return shifts


@lru_cache(maxsize=4)
def _section(ubm: Ubm) -> Supervectors:
    return ubm.channel_rows.astype(np.float32)


def _without(directions: Supervectors, supervectors: Supervectors) -> Supervectors:
    rest: Supervectors = supervectors - supervectors @ directions.T @ directions
    return rest


def compensated(ubm: Ubm, supervectors: Supervectors) -> Supervectors:
    section = _section(ubm)
    return _without(section[1:], supervectors - section[0])


def speaker_shifts(ubm: Ubm, heard: Statistics, relevance: float) -> Floats:
    return shifts_of(ubm, compensated(ubm, supervector(ubm, mean_shifts(ubm, heard, relevance))))


def normalisation(ubm: Ubm, shifts: Floats) -> tuple[float, float]:
    """The offset and gain that put every model's impostor scores on about one scale."""
    energy = float(np.square(supervector(ubm, shifts), dtype=np.float64).sum())
    return _IMPOSTOR_LLR_AN_ENERGY * energy, (energy + _LEAST_ENERGY) ** -0.5


def _principal(batches: Batches, size: int, count: int) -> tuple[Floats, Supervectors]:
    def times_covariance(space: Floats) -> Floats:
        single = space.astype(np.float32)
        total = np.zeros(space.shape, np.float32)
        for rows in regrouped(batches()):
            total += rows.T @ (rows @ single)
        return total.astype(np.float64)

    values, directions = leading_directions(times_covariance, size, count, rounds=2)
    return values, np.ascontiguousarray(directions.T, np.float32)


def regrouped(batches: Iterable[Supervectors], values: int = 1 << 20) -> Iterable[Supervectors]:
    """Joins small batches into ones that BLAS is quick on."""
    waiting: list[Supervectors] = []
    for rows in batches:
        waiting.append(rows)
        if sum(part.size for part in waiting) >= values:
            yield np.concatenate(waiting)
            waiting = []
    if waiting:
        yield np.concatenate(waiting)


def fitted_directions(size: int, speakers: Batches, most_channel: int, most_common: int) -> Floats | None:
    """`speakers` yields each speaker's recordings. None if too few speakers were recorded more than once.

    The rows are the mean supervector, then directions. Those in which one speaker's recordings differ are
    removed whole. Those in which speakers differ most, such as sex and age, set few impostors apart and
    would swamp the rest, so they are shrunk.
    """
    counts = [len(rows) for rows in speakers()]
    repeats = sum(counts) - len(counts)
    rank = min(most_channel, min(repeats, size) // _SAMPLES_A_DIRECTION, _MOST_VALUES // size)
    if rank < 2:
        return None
    mean = sum((rows.sum(0) for rows in speakers()), np.zeros(size, np.float32)) / sum(counts)
    _, channels = _principal(lambda: (rows - rows.mean(0) for rows in speakers()), size, rank)
    common = min(most_common, len(counts) // _SAMPLES_A_DIRECTION, rank)
    values, voices = _principal(
        lambda: (_without(channels, rows.mean(0, keepdims=True) - mean) for rows in speakers()),
        size,
        common + 1,
    )
    values = np.maximum(values, 1e-30)
    removed = 1 - (values[-1] / values[:-1]) ** _FLATTENING
    return np.vstack([mean, channels, voices[:-1] * np.sqrt(removed)[:, None]])


def fitted_section(ubm: Ubm, speakers: Batches) -> bytes | None:
    """A `CHAN` section."""
    rows = fitted_directions(ubm.means.size, speakers, CHANNEL_DIRECTIONS, COMMON_DIRECTIONS)
    return None if rows is None else rows.astype("<f2").tobytes()
