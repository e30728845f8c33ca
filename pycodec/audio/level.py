"""Brings very quiet or very loud samples into the range of 16 bits, however they are cut into chunks."""

from typing import Any

import numpy as np

from pycodec.audio.decoding import BLOCK_SAMPLES, Samples
from pycodec.errors import AudioError

# Peaks, at full scale 1.
_SILENT_PEAK = 1e-30
_QUIET_PEAK = 1 / 64
_OVERDRIVEN_PEAK = 2.0


def extremes(samples: Samples) -> tuple[float, float]:
    low = float(samples.min())
    high = float(samples.max())
    if not np.isfinite(high - low):
        raise AudioError("the audio holds NaN or infinite samples")
    return low, high


def _gain(peak: Any) -> Any:
    """Ordinary levels pass unchanged, so that a device given the same PCM agrees exactly."""
    ordinary = (peak < _SILENT_PEAK) | ((peak >= _QUIET_PEAK) & (peak <= _OVERDRIVEN_PEAK))
    octaves_too_loud = np.ceil(np.log2(np.where(ordinary, 1, peak)))
    return 2.0**-octaves_too_loud


class Level:
    """The opening, which starts after any digital silence, sets an offset and a gain.

    From then on the gain only falls, at the very sample that needs it to.
    """

    def __init__(self) -> None:
        self.offset = 0.0
        self.gain = 1.0
        self.surveyed = 0
        self.settled = False
        self._first: float | None = None
        self._low = np.inf
        self._high = -np.inf
        self._peak = 0.0

    def survey(self, samples: Samples) -> bool:
        """Takes more of the opening. Returns whether that changed the offset or the gain."""
        if self.settled or not len(samples):
            return False
        if self._first is None:
            self._first = float(samples[0])
        if not self.surveyed and not samples[0]:
            samples = samples[(samples != 0).argmax() :]
            if not samples[0]:
                return False
        before = (self.offset, self.gain)
        samples = samples[: BLOCK_SAMPLES - self.surveyed]
        low, high = extremes(samples)
        self._low = min(low, self._low)
        self._high = max(high, self._high)
        self.surveyed += len(samples)
        self.settled = self.surveyed == BLOCK_SAMPLES
        # The front end ignores DC, but DC must not keep a faint signal from being amplified.
        never_crosses_zero = self._low * self._high > 0
        faint = self._high - self._low < 2 * _QUIET_PEAK
        self.offset = self._first if never_crosses_zero and faint else 0.0
        self._peak = max(self._high - self.offset, self.offset - self._low)
        self.gain = float(_gain(self._peak))
        return (self.offset, self.gain) != before

    def passes(self, count: int, peak: float) -> bool:
        """Whether samples with this peak need only the present gain. If so, they count as surveyed."""
        if self.offset or not self.surveyed or not peak <= self._peak:
            return False
        if not self.settled:
            if self.surveyed + count >= BLOCK_SAMPLES:
                return False
            self.surveyed += count
        return True

    def scaled(self, samples: Samples, full_scale: int) -> tuple[Samples, float]:
        """Also returns a bound on their peak, at full scale 1. Survey any part of the opening first."""
        if self.offset:
            samples = samples - np.float32(self.offset)
        low, high = extremes(samples)
        gain: Any = self.gain
        peak = max(high, -low)
        if peak > self._peak:
            if _gain(peak) != gain:
                running_peak = np.maximum.accumulate(np.abs(samples), dtype=np.float64)
                gain = _gain(np.maximum(running_peak, self._peak))
            self._peak = peak
            self.gain = float(_gain(peak))
        return samples * np.asarray(gain * full_scale, np.float32), peak * self.gain
