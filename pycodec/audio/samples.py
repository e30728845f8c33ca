"""Blocks of samples to what the front end takes: one talker, as 16-bit PCM at the UBM's rate."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec import native
from pycodec.audio.decoding import BLOCK_SAMPLES, AudioFile, Block, Samples
from pycodec.audio.level import Level
from pycodec.audio.resampling import Resampler
from pycodec.audio.talkers import talker_channel, without_leaks
from pycodec.errors import AudioError
from pycodec.support.limits import check_channels, check_duration, check_sample_rate

Pcm = NDArray[np.int16]

FULL_SCALE = 32768
_CLIPPED_LEVEL = 0.98


@dataclass(frozen=True)
class AudioArray:
    """Samples in memory: [samples] or [samples, channels]; integer, or float at full scale 1."""

    samples: NDArray[Any]
    rate: int
    channel: int | None = None
    name: str = "audio array"

    def __str__(self) -> str:
        return self.name

    def opened(self) -> AbstractContextManager[Callable[[], Iterator[Block]]]:
        return nullcontext(self.blocks)

    def blocks(self) -> Iterator[Block]:
        samples = as_numbers(self.samples)
        if samples.ndim not in (1, 2):
            raise AudioError(f"samples must be [samples] or [samples, channels], not {samples.shape}")
        if not samples.size:
            return
        if samples.ndim == 1 or samples.shape[0] >= samples.shape[1]:
            samples = np.atleast_2d(samples.T)
        for start in range(0, samples.shape[1], BLOCK_SAMPLES):
            yield as_float(samples[:, start : start + BLOCK_SAMPLES]), self.rate


def as_numbers(values: object) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise AudioError("expected an array or (samples, rate), not items of unequal length") from None
    if array.dtype.kind not in "iuf":
        raise AudioError(f"expected an array of real numbers, not of {array.dtype.type.__name__}")
    return array


def as_float(samples: ArrayLike) -> Samples:
    array = np.asarray(samples)
    with np.errstate(over="ignore"):
        scaled = array.astype(np.float32)
    if array.dtype.kind in "iu":
        # Python's own integers arrive as int64, and hold 16-bit samples.
        bits = 16 if array.itemsize == 8 else 8 * array.itemsize
        scaled *= 2.0 ** (1 - bits)
    if array.dtype.kind == "u":
        scaled -= 1  # unsigned samples rest at half of their range
    return scaled


def check_rate(rate: object, high_hz: int) -> int:
    hertz = check_sample_rate(rate)
    if hertz < 2 * high_hz:
        raise AudioError(f"sampled at {rate} Hz, so narrower than the UBM's band, which reaches {high_hz} Hz")
    return round(hertz)


class Converter:
    """Scales and resamples mono float samples to PCM, and counts what it has seen."""

    def __init__(self, source_rate: int, target_rate: int, level: Level) -> None:
        self._source_rate = source_rate
        self._target_rate = target_rate
        self._level = level
        self.samples = 0
        self.clipped = 0
        self._resampler: Resampler[np.float32] | None = None
        self._was_at_rail = False
        self._round_chunk = native.Rounder().round
        self._round_resampled = native.Rounder().round

    def convert(self, samples: Samples) -> Pcm:
        if not len(samples):
            return np.empty(0, np.int16)
        check_duration((self.samples + len(samples)) / self._source_rate)
        scaled, peak = self._level.scaled(samples, FULL_SCALE)
        self.samples += len(samples)
        self._count_clipping(scaled if peak >= _CLIPPED_LEVEL else None)
        if self._source_rate != self._target_rate:
            scaled = self._resample(scaled)
        return _rounded(scaled)

    def convert_if_steady(self, chunk: Samples | Pcm) -> tuple[Samples, Pcm] | None:
        """As surveying and converting, but quicker. It does nothing if the level may change, or they clip.

        It also returns the chunk as floats. Both arrays last only until the next call.
        """
        count = len(chunk)
        if not 0 < count <= BLOCK_SAMPLES:
            return None
        gain = self._level.gain
        samples, pcm, peak = self._round_chunk(chunk, gain * FULL_SCALE)
        check_duration((self.samples + count) / self._source_rate)
        if peak * gain >= _CLIPPED_LEVEL or not self._level.passes(count, peak):
            return None
        self.samples += count
        self._was_at_rail = False
        if self._source_rate != self._target_rate:
            _, pcm, _ = self._round_resampled(self._resample(samples * np.float32(gain * FULL_SCALE)), 1)
        return samples, pcm

    def _resample(self, scaled: Samples) -> Samples:
        self._resampler = self._resampler or Resampler(np.float32, self._source_rate, self._target_rate)
        return self._resampler.convert(scaled)

    def _count_clipping(self, scaled: Samples | None) -> None:
        """One sample at the rail is only a peak, so it takes two in a row."""
        if scaled is None:
            self._was_at_rail = False
            return
        at_rail = np.concatenate([[self._was_at_rail], np.abs(scaled) >= _CLIPPED_LEVEL * FULL_SCALE])
        self.clipped += int(np.count_nonzero(at_rail[1:] & at_rail[:-1]))
        self._was_at_rail = bool(at_rail[-1])

    def flush(self) -> Pcm:
        rest = self._resampler.flush() if self._resampler else np.empty(0, np.float32)
        self._resampler = None
        return _rounded(rest)


def _rounded(scaled: Samples) -> Pcm:
    return native.Rounder().round(scaled, 1)[1]


def _one_channel(blocks: Iterable[Block], channel: int) -> Iterator[Block]:
    return ((samples[channel], rate) for samples, rate in blocks)


class PcmReader:
    """Iterates over one recording as PCM."""

    def __init__(self, audio: AudioFile | AudioArray, rate: int, high_hz: int = 0) -> None:
        self._audio = audio
        self._rate = rate
        self._high_hz = high_hz
        self.converter = Converter(rate, rate, Level())

    def _mono(self, read: Callable[[], Iterator[Block]]) -> Iterator[Block]:
        blocks = read()
        head = list(islice(blocks, 2))
        if not head:
            return iter(())
        first_samples, source_rate = head[0]
        channels = len(first_samples)
        check_rate(source_rate, self._high_hz)
        check_channels(channels)
        chosen = self._audio.channel
        if chosen is not None and not (isinstance(chosen, Integral) and 1 <= chosen <= channels):
            raise AudioError(f"there is no channel {chosen!r}: they count from 1, and it has {channels}")
        blocks = chain(head, blocks)
        if channels == 1:
            return _one_channel(blocks, 0)
        if chosen is not None:
            return without_leaks(blocks, chosen - 1)
        talker = talker_channel(blocks)
        # A recording of one block need not be decoded again.
        return _one_channel(head if len(head) == 1 else read(), talker)

    def __iter__(self) -> Iterator[Pcm]:
        level = Level()
        waiting: list[Samples] = []  # until the opening has set the level
        with self._audio.opened() as read:
            for number, (samples, rate) in enumerate(self._mono(read)):
                if not number:
                    self.converter = Converter(check_rate(rate, self._high_hz), self._rate, level)
                level.survey(samples)
                waiting.append(samples)
                if level.settled or not level.surveyed:
                    yield from map(self.converter.convert, waiting)
                    waiting.clear()
        yield from map(self.converter.convert, waiting)
        yield self.converter.flush()

    def read(self) -> Pcm:
        return np.concatenate(list(self))
