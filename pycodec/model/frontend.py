"""Front-end settings, and the integer tables that a UBM stores for them."""

import math
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from pycodec import native
from pycodec.errors import naming, require
from pycodec.format import layouts
from pycodec.model import bands
from pycodec.model.gmm import Floats

FRAMES_PER_SECOND = 100
BIN_HZ = 31.25
FULL_WINDOW_MS = 32
NORMALISATIONS = ("none", "mean", "variance")
# A front end gives features in Q8, so a UBM's unit for them cannot usefully be finer than this.
FINEST_UNIT = 1 / 32767
_PROSODY_DIMENSIONS = 3
_PITCH_BINS = np.arange(3, 43)
_PITCH_RANGE_HZ = (70, 420)


@dataclass(frozen=True)
class FrontEnd:
    """MFCC settings; formats/SPEC.md describes each. The defaults are the `device` preset's.

    With `prominent`, the detector passes only speech that stands well above the noise.
    """

    rate: int = 8000
    low_hz: int = 80
    high_hz: int = 3900
    warp_hz: int = 3000
    window_ms: int = FULL_WINDOW_MS
    filters: int = 24
    cepstra: int = 19
    deltas: int = 10
    prosody: bool = True
    rasta: bool = False
    normalise: int = NORMALISATIONS.index("mean")
    detect: bool = True
    prominent: bool = False

    def __post_init__(self) -> None:
        band_fits = 0 <= self.low_hz < self.high_hz <= self.rate / 2
        cepstra_fit = 2 <= self.cepstra < min(25, self.filters)
        with naming("front end"):
            require(self.rate in (8000, 16000), "the rate must be 8000 or 16000")
            require(band_fits, "the band must lie between 0 Hz and half the rate")
            require(100 <= self.warp_hz <= 65535, "warp_hz must be from 100 to 65535")
            require(10 <= self.window_ms <= FULL_WINDOW_MS, "the window must be from 10 to 32 ms")
            require(self.filters in range(4, 33, 2), "filters must be even, from 4 to 32")
            require(cepstra_fit, "cepstra must be from 2 to 24, and fewer than the filters")
            require(0 <= self.deltas <= self.cepstra, "deltas cannot outnumber cepstra")
            require(self.normalise in range(len(NORMALISATIONS)), "normalise must be 0, 1 or 2")
        # With no detector it means nothing, and a file cannot hold it.
        object.__setattr__(self, "prominent", self.prominent and self.detect)

    @classmethod
    def from_section(cls, section: bytes, version: int) -> "FrontEnd":
        header = layouts.parse(layouts.FRONTEND, section)
        header["prominent"] = (
            version == layouts.PROMINENT_VERSION and header.detect == layouts.DETECT_PROMINENT
        )
        return cls(**{name: type(value)(header[name]) for name, value in vars(cls()).items()})

    @property
    def dimensions(self) -> int:
        return self.cepstra + self.deltas + (_PROSODY_DIMENSIONS if self.prosody else 0)

    def section(self, priors: Floats, centres: Floats, units: Floats) -> bytes:
        """`priors` is [2, cepstra]: the means and deviations at which running normalisation starts."""
        points = round(self.rate / BIN_HZ)
        edges, rises, centres_hz = _filters(self, points)
        windows = [
            _window(points, ms * self.rate // 1000) for ms in dict.fromkeys([FULL_WINDOW_MS, self.window_ms])
        ]
        tables = [
            _twiddles(points),
            _interleaved(self._dct() * 4096),
            _interleaved(_combs() * 1024),
            *windows,
            rises * 256,
            edges,
            2 * np.log2(np.maximum(centres_hz / 375, 1)),
            np.clip(priors * 256, -native.FRAME_MAX, native.FRAME_MAX),
            centres * 256,
            1 / units,
        ]
        fields = asdict(self) | {"detect": layouts.DETECT_PROMINENT if self.prominent else self.detect}
        return layouts.build(layouts.FRONTEND, **fields) + b"".join(map(_int16, tables))

    def _dct(self) -> Floats:
        orders = np.arange(1, self.cepstra + 1)[:, None]
        rows: Floats = np.cos(np.pi * orders * (np.arange(self.filters) + 0.5) / self.filters)
        return rows * math.sqrt(2 / self.filters)


@dataclass(frozen=True)
class BandFrontEnd:
    """The learnt front end of a version 2 UBM. Its networks fix every setting."""

    rate: int = bands.RATE
    low_hz: int = bands.LOW_HZ
    high_hz: int = bands.HIGH_HZ
    warp_hz: int = bands.WARP_HZ
    filters: int = bands.BANDS
    dimensions: int = bands.CEPSTRA + bands.DELTAS

    def spectrum_tables(self) -> bytes:
        """The start of a `BAND` section."""
        points = round(self.rate / BIN_HZ)
        edges, rises, _ = _filters(self, points)
        return b"".join(map(_int16, [_twiddles(points), _window(points, points), rises * 256, edges]))


AnyFrontEnd = FrontEnd | BandFrontEnd


def _filters(settings: AnyFrontEnd, points: int) -> tuple[Floats, Floats, Floats]:
    """The filters' edges in bins, each bin's share for the filter that rises over it, and their centres."""
    low, high = np.log1p(np.array([settings.low_hz, settings.high_hz]) / settings.warp_hz)
    warped = np.linspace(low, high, settings.filters + 2)
    bins = np.log1p(np.arange(points // 2) * BIN_HZ / settings.warp_hz)
    edges = np.maximum(np.searchsorted(bins, warped), 1).astype(np.float64)
    return edges, (bins - low) / (warped[1] - warped[0]) % 1, settings.warp_hz * np.expm1(warped[1:-1])


def _twiddles(points: int) -> Floats:
    angles = 2 * np.pi * np.arange(3 * points // 4) / points
    return np.stack([4096 * np.cos(angles), -4096 * np.sin(angles)], 1)


def seconds(frames: float) -> float:
    return frames / FRAMES_PER_SECOND


def _int16(values: ArrayLike) -> bytes:
    return np.clip(np.rint(values), -32767, 32767).astype("<i2").tobytes()


def _window(points: int, length: int) -> Floats:
    return np.pad(np.hamming(length) * 32767, (points - length) // 2)


def _interleaved(matrix: Floats) -> Floats:
    """Four rows at a time, a pair of columns from each in turn."""
    rows = np.pad(matrix, ((0, -len(matrix) % 4), (0, 0)))
    return rows.reshape(len(rows) // 4, 4, -1, 2).swapaxes(1, 2)


def _combs() -> Floats:
    """For each pitch, a unit vector that peaks at its harmonics and ignores the spectrum's envelope."""
    hertz = _PITCH_BINS * BIN_HZ
    pitches = np.geomspace(*_PITCH_RANGE_HZ, native.PITCHES)[:, None]
    combs = np.cos(2 * np.pi * hertz / pitches) * np.sqrt(np.minimum(1, 400 / hertz)) * (hertz > pitches / 4)
    smooth = np.cos(np.pi * np.arange(4)[:, None] * (np.arange(len(hertz)) + 0.5) / len(hertz))
    smooth /= np.linalg.norm(smooth, axis=1, keepdims=True)
    combs -= combs @ smooth.T @ smooth
    unit_combs: Floats = combs / np.linalg.norm(combs, axis=1, keepdims=True)
    return unit_combs
