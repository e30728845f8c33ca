"""Brings very quiet or very loud samples into the range of 16 bits, however they are cut into chunks."""

from typing import Any

import numpy as np

from pycodec.audio.decoding import BLOCK_SAMPLES, Samples
from pycodec.errors import AudioError

_SILENT_PEAK, _QUIET_PEAK, _OVERDRIVEN_PEAK = 1e-30, 1 / 64, 2.0


def extremes(samples: Samples) -> tuple[float, float]:
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise AudioError("the audio holds NaN or infinite samples")
    return low, high


def _gain(peak: Any) -> Any:
    """Ordinary levels pass unchanged, so that a device given the same PCM agrees exactly."""
    ordinary = (peak < _SILENT_PEAK) | ((peak >= _QUIET_PEAK) & (peak <= _OVERDRIVEN_PEAK))
    return 2.0 ** -np.ceil(np.log2(peak * (1 - ordinary) + ordinary))


class Level:
    """The opening, which starts after any digital silence, sets an offset and a gain.

    From then on the gain only falls, at the very sample that needs it to.
    """

    def __init__(self) -> None:
        self.offset, self.gain, self.surveyed = 0.0, 1.0, 0
        self._first: float | None = None
        self._low, self._high, self._peak = np.inf, -np.inf, 0.0

    @property
    def settled(self) -> bool:
        return self.surveyed == BLOCK_SAMPLES

    def survey(self, samples: Samples) -> bool:
        """Takes more of the opening. Returns whether that changed the offset or the gain."""
        if self.settled or not len(samples):
            return False
        self._first = float(samples[0]) if self._first is None else self._first
        if not self.surveyed and not samples[0]:
            samples = samples[(samples != 0).argmax() :]
            if not samples[0]:
                return False
        samples, before = samples[: BLOCK_SAMPLES - self.surveyed], (self.offset, self.gain)
        low, high = extremes(samples)
        low, high = self._low, self._high = min(low, self._low), max(high, self._high)
        self.surveyed += len(samples)
        # The front end ignores DC, but DC must not keep a faint signal from being amplified.
        self.offset = self._first if low * high > 0 and high - low < 2 * _QUIET_PEAK else 0.0
        self._peak = max(high - self.offset, self.offset - low)
        self.gain = float(_gain(self._peak))
        return (self.offset, self.gain) != before

    def scaled(self, samples: Samples, full_scale: int) -> tuple[Samples, float]:
        """Also returns a bound on their peak, at full scale 1. Survey any part of the opening first."""
        if self.offset:
            samples = samples - np.float32(self.offset)
        low, high = extremes(samples)
        gain: Any = self.gain
        if (peak := max(high, -low)) > self._peak:
            if _gain(peak) != gain:
                gain = _gain(np.maximum(np.maximum.accumulate(np.abs(samples), dtype=np.float64), self._peak))
            self._peak, self.gain = peak, float(_gain(peak))
        return samples * np.asarray(gain * full_scale, np.float32), peak * self.gain
