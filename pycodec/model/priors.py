"""The compact codec's priors: how Gaussians move together, and how far each value tends to move."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import PycodecError, Remedy
from pycodec.format import layouts
from pycodec.format.sections import Tag
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.ubm import Ubm
from pycodec.model.units import Z_PER_DEVIATION

CONTEXTS = 160
CONTEXT_OF_UNIT_SPREAD = 64
FEWEST_MODELS = 20
_MOST_FITTED_VALUES = 40_000_000
_MAX_BASIS_SUM_Q8 = 65000
_MAX_ROW_SCALE_Q4 = 4095
# The share of a model's energy that is assumed to be common to neighbouring Gaussians, absent any models.
_COMMON_SHARE = 0.25
_TYPICAL_SHIFT = 0.2
_TYPICAL_FRAMES = 4000
_BLOCK_ROWS = 512
_MODELS_A_BATCH = 32


def rank_for(components: int) -> int:
    return min(math.ceil(components / 64) * 4, 256) if components >= 16 else 0


@lru_cache(maxsize=4)
def row_scales(ubm: Ubm) -> Floats:
    """1 / sqrt(weight), as stored. Squared error in a shift over this approximates the KL divergence."""
    shares = np.maximum(ubm.weights / ubm.weights.sum(), 1e-12)
    scales: Floats = np.clip(np.rint(16 / np.sqrt(shares)), 1, _MAX_ROW_SCALE_Q4) / 16
    return scales


@dataclass(frozen=True)
class Priors:
    """A weighted shift is `basis @ coefficients` plus a residual; `analysis` finds the coefficients."""

    id: int
    scales: NDArray[np.float32]
    basis: NDArray[np.float32]
    analysis: NDArray[np.float32]


@lru_cache(maxsize=4)
def priors_of(ubm: Ubm) -> Priors:
    if Tag.PRIORS not in ubm.sections:
        raise PycodecError("this UBM has no priors for the compact codec", remedy=Remedy.USE_BITS)
    section = ubm.sections[Tag.PRIORS]
    rows = ubm.components
    header = layouts.parse(layouts.PRIORS, section)
    values = np.frombuffer(section, "<i2", rows * (header.rank + 1), layouts.PRIORS.sizeof())
    scales = np.maximum(values[-rows:, None], 1) / 16
    basis = values[:-rows].reshape(rows, -1) / 256 / scales
    analysis = np.linalg.solve(basis.T @ basis + 1e-6 * np.eye(header.rank), basis.T)
    return Priors(header.id, *(array.astype(np.float32) for array in (scales, basis, analysis)))


def leading_directions(
    times_covariance: Callable[[Floats], Floats], size: int, count: int, rounds: int = 3
) -> tuple[Floats, Floats]:
    """The top eigenvalues and eigenvectors of a covariance too large to form, by subspace iteration."""
    space = np.random.default_rng(0).standard_normal((size, min(size, 2 * count + 8)))
    for _ in range(rounds):
        space = np.linalg.qr(times_covariance(space))[0]
    values, rotation = np.linalg.eigh(space.T @ times_covariance(space))
    return values[::-1][:count], space @ rotation[:, ::-1][:, :count]


def _section(ubm: Ubm, directions: Floats, row_energies: Floats, column_shares: Floats) -> bytes:
    scales = row_scales(ubm)[:, None]
    basis = np.clip(directions * scales * 256, -32767, 32767)
    basis *= np.minimum(1, _MAX_BASIS_SUM_Q8 / np.maximum(np.abs(basis).sum(1, keepdims=True), 1))
    spreads = 2 ** ((np.arange(CONTEXTS) - CONTEXT_OF_UNIT_SPREAD) / 16)
    # Each context's chance that a level is not zero, in Q12.
    odds = np.clip(4096 * np.exp(-((0.9 / spreads) ** 1.25)), 3, 4090)
    logs = [8 * np.log2(np.maximum(energies, 1e-12)) for energies in (row_energies, column_shares)]
    body = b"".join(np.rint(table).astype("<i2").tobytes() for table in (basis, scales * 16, odds, *logs))
    rank = directions.shape[1]
    unnamed = layouts.padded(layouts.build(layouts.PRIORS, id=0, rank=rank) + body)
    identity = zlib.crc32(unnamed[layouts.span(layouts.PRIORS, "id").stop :], ubm.id)
    return layouts.padded(layouts.build(layouts.PRIORS, id=identity, rank=rank) + body)


def fitted_priors(
    ubm: Ubm, shifts: Callable[[], Iterator[Floats]], each: Callable[..., Iterator[Any]] = map
) -> bytes:
    """Each call of `shifts` yields batches [models, M, D], in deviations. `each` maps work over them."""
    weights = Z_PER_DEVIATION / row_scales(ubm)[:, None, None].astype(np.float32)

    def weighted(batch: Floats) -> NDArray[np.float32]:
        return (batch.swapaxes(0, 1).astype(np.float32) * weights).reshape(ubm.components, -1)

    def times_covariance(space: Floats) -> Floats:
        total = np.zeros_like(space)
        single = space.astype(np.float32)

        def product(batch: Floats) -> NDArray[np.float32]:
            rows = weighted(batch)
            return rows @ (rows.T @ single)

        for part in each(product, shifts()):
            total += part
        return total

    _, directions = leading_directions(times_covariance, ubm.components, rank_for(ubm.components))

    def energies_of(batch: Floats) -> tuple[Floats, int]:
        rows = weighted(batch)
        coefficients = directions.T @ rows
        values = np.vstack([coefficients, rows - directions @ coefficients])
        return np.square(values).reshape(len(values), -1, ubm.dimensions).sum(1), len(batch)

    rank = directions.shape[1]
    models = 0
    energies = np.full((rank + ubm.components, ubm.dimensions), 1e-12)
    for part, count in each(energies_of, shifts()):
        energies += part
        models += count
    shares = [
        part.sum(0) / part.sum() * ubm.dimensions if len(part) else np.ones(ubm.dimensions)
        for part in np.split(energies, [rank])
    ]
    return _section(ubm, directions, energies.mean(1) / models, np.array(shares))


def priors_from_models(ubm: Ubm, models: Iterable[Gmm]) -> bytes:
    """The first few hundred models are plenty."""
    shifts = []
    for model in islice(models, max(FEWEST_MODELS, _MOST_FITTED_VALUES // ubm.means.size)):
        if model.means.shape != ubm.means.shape:
            raise PycodecError(f"a model of shape {model.means.shape} was not adapted from this UBM")
        shifts.append(ubm.shifts_to(model).astype(np.float32))
    if len(shifts) < FEWEST_MODELS:
        raise PycodecError(f"fitting priors needs at least {FEWEST_MODELS} models; there are {len(shifts)}")
    starts = range(0, len(shifts), _MODELS_A_BATCH)
    return fitted_priors(ubm, lambda: (np.array(shifts[at : at + _MODELS_A_BATCH]) for at in starts))


def derived_priors(ubm: Ubm) -> bytes:
    """Without models to learn from, assume that the nearer Gaussians are, the more they move together."""
    shares = ubm.weights / ubm.weights.sum()
    rank = rank_for(ubm.components)
    points = ((ubm.means - shares @ ubm.means) / np.sqrt(shares @ ubm.variances)).astype(np.float32)
    lengths = np.square(points).sum(1)
    width = max(float(shares @ lengths), 1e-6)
    counts = shares * _TYPICAL_FRAMES
    sizes = _TYPICAL_SHIFT * np.sqrt(counts / (counts + 16)) / row_scales(ubm)

    def times_covariance(space: Floats) -> Floats:
        scaled = (space * sizes[:, None]).astype(np.float32)
        blocks = np.array_split(np.arange(ubm.components), math.ceil(ubm.components / _BLOCK_ROWS))
        nearness = (
            np.exp((2 * points[rows] @ points.T - lengths - lengths[rows, None]) / width) for rows in blocks
        )
        product: Floats = np.vstack([block @ scaled for block in nearness]) * sizes[:, None] * _COMMON_SHARE
        return product

    values, directions = leading_directions(times_covariance, ubm.components, rank, rounds=2)
    own = sizes**2 * (1 - _COMMON_SHARE)
    return _section(ubm, directions, np.r_[values + own @ directions**2, own], np.ones((2, ubm.dimensions)))
