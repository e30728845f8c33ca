"""Finds audio that was upsampled, and so holds less of the band than its rate promises."""

import numpy as np
from numpy.typing import NDArray

_SEGMENTS_A_SECOND = 25
_KEPT_SEGMENTS = 24
_FEWEST_SEGMENTS = 12
_BANDS = 32
# A cliff falls 25 dB within this many bands, to 45 dB below the peak. Ratios here are of powers.
_CLIFF_BANDS = 4
_CLIFF = 10**2.5
_DEPTH = 10**4.5
_WIDE_RATE = 16000
# At that rate: 2,500 to 3,750 Hz, and all above 4,750 Hz.
_TOP_OF_TELEPHONE = slice(10, 15)
_ABOVE_TELEPHONE = slice(19, None)
_TELEPHONE_CLIFF = 10**3
_MIRROR_CORRELATION = 0.5


class Band:
    """Keeps the loudest 40 ms segments of the PCM so far; at 16 kHz, those with the loudest treble."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._size = rate // _SEGMENTS_A_SECOND
        self._rest = np.empty(0, np.int16)
        self._loudest = np.empty((0, self._size), np.float32)
        self._energies = np.empty(0)
        self._edge_hz: float | None = None

    def add(self, pcm: NDArray[np.int16]) -> None:
        joined = np.concatenate([self._rest, pcm])
        whole = len(joined) // self._size * self._size
        self._rest = joined[whole:]
        if not whole:
            return
        segments = joined[:whole].reshape(-1, self._size).astype(np.float32)
        segments -= segments.mean(1, keepdims=True)
        weighted = np.diff(segments, 2) if self._rate == _WIDE_RATE else segments
        energies = np.concatenate([self._energies, np.einsum("ij,ij->i", weighted, weighted)])
        kept = np.argsort(-energies, kind="stable")[:_KEPT_SEGMENTS]
        if kept.max() >= len(self._energies):
            self._loudest = np.concatenate([self._loudest, segments])[kept]
            self._energies = energies[kept]
            self._edge_hz = None

    def upper_edge_hz(self) -> float:
        if len(self._loudest) < _FEWEST_SEGMENTS:
            return self._rate / 2
        if self._edge_hz is None:
            spectra = np.fft.rfft(self._loudest * np.hanning(self._size))
            powers = spectra.real**2 + spectra.imag**2
            power = powers[:, :-1].mean(0).reshape(_BANDS, -1).mean(1)
            halved = self._rate == _WIDE_RATE and (_stops_halfway(power) or _is_mirrored(powers))
            self._edge_hz = self._rate / 2 * (0.5 if halved else _share_below_cliff(power))
        return self._edge_hz


def _share_below_cliff(power: NDArray[np.float64]) -> float:
    """A good resampler leaves a cliff, after which the spectrum never recovers."""
    beyond = np.maximum.accumulate(power[::-1])[::-1]
    after = beyond[_CLIFF_BANDS:]
    edges = (power[:-_CLIFF_BANDS] > _CLIFF * after) & (beyond[0] > _DEPTH * after)
    return float(np.flatnonzero(edges)[-1] + 2) / _BANDS if edges.any() else 1.0


def _stops_halfway(power: NDArray[np.float64]) -> bool:
    """Later noise fills the cliff in, so a lower one counts where telephone audio would have it."""
    return bool(power[_TOP_OF_TELEPHONE].mean() > _TELEPHONE_CLIFF * power[_ABOVE_TELEPHONE].max())


def _is_mirrored(powers: NDArray[np.float64]) -> bool:
    """A crude resampler, which repeats or interpolates samples, reflects the lower half into the upper."""
    detail = np.diff(np.log(powers + 1))
    lower, upper = np.split(detail, 2, axis=1)
    return bool(-(lower * upper[:, ::-1]).sum() > _MIRROR_CORRELATION * (detail**2).sum() / 2)
