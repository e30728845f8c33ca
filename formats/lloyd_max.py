"""Derives the Lloyd-Max tables for unit-variance Laplacian and Gaussian sources, for 1 to 16 bits.

The result is frozen in pycodec/data/lloyd_max.bin, because another machine's libm could round a level
differently. Lloyd's iteration crawls at thousands of levels, so Newton's method finds its fixed point.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from pycodec.format import layouts

Floats = NDArray[np.float64]
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(24)


def density(family: int, x: Floats) -> Floats:
    return np.exp(-x * x / 2) if family else np.exp(-np.sqrt(2) * x)


def cells(family: int, edges: Floats) -> tuple[Floats, Floats]:
    """The mass and centroid of each cell. Quadrature stays accurate in narrow cells; closed forms cancel."""
    half = np.diff(edges)[:, None] / 2
    x = edges[:-1, None] + half * (1 + NODES)
    mass = half * NODE_WEIGHTS * density(family, x)
    masses, centroids, last = mass.sum(1), (mass * x).sum(1) / mass.sum(1), edges[-1]
    tail = np.sqrt(np.pi / 2) * special.erfcx(last / np.sqrt(2)) if family else 1 / np.sqrt(2)
    return np.r_[masses, tail * density(family, last)], np.r_[centroids, 1 / tail if family else last + tail]


def positive_levels(family: int, bits: int) -> Floats:
    # The density to the power of one third gives the limit for many levels, and a close first guess.
    share = np.arange(1 << (bits - 1)) / (1 << (bits - 1)) * (1 - 2.0**-bits)
    edges = np.sqrt(6) * special.erfinv(share) if family else -3 / np.sqrt(2) * np.log1p(-share)
    for _ in range(40 if bits > 1 else 0):
        masses, levels = cells(family, edges)
        inner, heights = edges[1:], density(family, edges[1:])
        from_below = heights * (inner - levels[:-1]) / masses[:-1] / 2
        from_above = heights * (levels[1:] - inner) / masses[1:] / 2
        jacobian = np.array([-from_below, 1 - from_below - from_above, -from_above])
        edges[1:] -= linalg.solve_banded((1, 1), jacobian, inner - (levels[:-1] + levels[1:]) / 2)
    return cells(family, edges)[1]


def tables() -> bytes:
    return b"".join(
        layouts.build(layouts.LEVELS, family=family, bits=bits)
        + np.rint(positive_levels(family, bits) * 2**20).astype("<i4").tobytes()
        for family in (0, 1)
        for bits in range(1, 17)
    )


if __name__ == "__main__":
    (Path(__file__).resolve().parents[1] / "pycodec/data/lloyd_max.bin").write_bytes(tables())
