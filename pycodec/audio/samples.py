"""Blocks of samples to what the front end takes: one talker, as 16-bit PCM at the UBM's rate."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec.audio.decoding import BLOCK_SAMPLES, AudioFile, Block, Samples
from pycodec.audio.level import Level, extremes
from pycodec.errors import AudioError, Remedy
from pycodec.support.limits import check_channels, check_duration, check_sample_rate

Pcm = NDArray[np.int16]

FULL_SCALE = 32768
_CLIPPED_LEVEL = 0.98
_ENVELOPE_SECONDS = 0.05
_SAME_TALKER_CORRELATION = 0.6
_IDLE_SHARE, _PAUSE_SHARE = 0.03, 0.05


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
        scaled *= 1 / FULL_SCALE if array.itemsize == 8 else 2.0 ** (1 - 8 * array.itemsize)
        scaled -= array.dtype.kind == "u"
    return scaled


def check_rate(rate: object, high_hz: int) -> int:
    hertz = check_sample_rate(rate)
    if hertz < 2 * high_hz:
        raise AudioError(f"sampled at {rate} Hz, so narrower than the UBM's band, which reaches {high_hz} Hz")
    return round(hertz)


def _swings(block: Block) -> NDArray[np.float64]:
    """[channels, spans]: how each channel's level moves, leaving out the pauses that they all share."""
    samples, width = block[0], round(block[1] * _ENVELOPE_SECONDS)
    if not (spans := samples.shape[1] // width):
        return np.zeros((len(samples), 0))
    extremes(samples)
    levels = samples[:, : spans * width].reshape(len(samples), spans, width).std(2, dtype=np.float64)
    # Steady hiss or hum has level but no swing, so it counts as a pause.
    liveliest = (levels - levels.min(1, keepdims=True)).max(0)
    levels = levels[:, liveliest >= _PAUSE_SHARE * liveliest.max()]
    swings: NDArray[np.float64] = levels - levels.mean(1, keepdims=True)
    return swings


def _talker_channel(blocks: Iterable[Block]) -> int:
    """The liveliest channel, provided that every other is idle or carries the same talker."""
    products: Any = sum(swings @ swings.T for swings in map(_swings, blocks))
    sizes = np.sqrt(products.diagonal())
    best = int(sizes.argmax())
    unlike = products[best] < _SAME_TALKER_CORRELATION * sizes * sizes[best]
    if (unlike & (sizes > _IDLE_SHARE * sizes[best])).any():
        raise AudioError(f"its {len(sizes)} channels hold different talkers", remedy=Remedy.CHOOSE_A_CHANNEL)
    return best


class Converter:
    """Scales and resamples mono float samples to PCM, and counts what it has seen."""

    def __init__(self, source_rate: int, target_rate: int, level: Level) -> None:
        self._rates, self._level = (source_rate, target_rate), level
        self.samples = self.clipped = 0
        self._resampler: Any = None
        self._was_at_rail = False

    def convert(self, samples: Samples) -> Pcm:
        source_rate, target_rate = self._rates
        if not len(samples):
            return np.empty(0, np.int16)
        check_duration((self.samples + len(samples)) / source_rate)
        scaled, peak = self._level.scaled(samples, FULL_SCALE)
        self.samples += len(samples)
        self._count_clipping(scaled if peak >= _CLIPPED_LEVEL else None)
        if source_rate == target_rate:
            return _rounded(scaled)
        import av

        self._resampler = self._resampler or av.AudioResampler("flt", "mono", target_rate)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(scaled)[None], "flt", "mono")
        frame.rate = source_rate
        return self._resampled(frame)

    def _count_clipping(self, scaled: Samples | None) -> None:
        """One sample at the rail is only a peak, so it takes two in a row."""
        if scaled is None:
            self._was_at_rail = False
            return
        at_rail = np.concatenate([[self._was_at_rail], np.abs(scaled) >= _CLIPPED_LEVEL * FULL_SCALE])
        self.clipped += int(np.count_nonzero(at_rail[1:] & at_rail[:-1]))
        self._was_at_rail = bool(at_rail[-1])

    def flush(self) -> Pcm:
        rest, self._resampler = self._resampled(None), None
        return rest

    def _resampled(self, frame: Any) -> Pcm:
        frames = self._resampler.resample(frame) if self._resampler else []
        return _rounded(np.concatenate([np.empty(0, np.float32), *(out.to_ndarray()[0] for out in frames)]))


def _rounded(scaled: Samples) -> Pcm:
    return np.rint(scaled.clip(-FULL_SCALE, FULL_SCALE - 1, out=scaled), out=scaled).astype(np.int16)


class PcmReader:
    """Iterates over one recording as PCM."""

    def __init__(self, audio: AudioFile | AudioArray, rate: int, high_hz: int = 0) -> None:
        self._audio, self._rate, self._high_hz = audio, rate, high_hz
        self.converter = Converter(rate, rate, Level())

    def _mono(self, read: Callable[[], Iterator[Block]]) -> Iterator[Block]:
        blocks, chosen = read(), self._audio.channel
        if not (head := list(islice(blocks, 1))):
            return iter(())
        available = len(head[0][0])
        check_rate(head[0][1], self._high_hz)
        check_channels(available)
        if chosen is None and available > 1:
            head += islice(blocks, 1)
            chosen = 1 + _talker_channel(chain(head, blocks))
            if len(head) > 1:
                head, blocks = [], read()
        elif chosen is None:
            chosen = 1
        elif not (isinstance(chosen, Integral) and 1 <= chosen <= available):
            raise AudioError(f"there is no channel {chosen!r}: they count from 1, and it has {available}")
        return ((samples[chosen - 1], rate) for samples, rate in chain(head, blocks))

    def __iter__(self) -> Iterator[Pcm]:
        level, waiting = Level(), list[Samples]()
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
