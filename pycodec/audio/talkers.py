"""Who is on which channel: picks a recording's one talker, and mutes a talker who leaks in from another."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pycodec.audio.decoding import Block, Samples
from pycodec.audio.level import extremes
from pycodec.errors import AudioError, Remedy, TooLittleSpeechError

Levels = NDArray[np.float64]

# A level is the RMS amplitude over one span of this length.
_SPAN_SECONDS = 0.05
_SAME_TALKER_CORRELATION = 0.6
_IDLE_SHARE = 0.03
_PAUSE_SHARE = 0.05

# A copy of another channel is a leak if it is 5 dB fainter. Closer than that, it is a second microphone.
_LOUDEST_LEAK = 10 ** (-5 / 20)
# A span counts as the channel's own if it stands 10 dB above the leak.
_OWN_MARGIN = 10 ** (10 / 20)
_LONGEST_DELAY_SECONDS = 0.5
_ECHO_SPANS = 3
# How many standard deviations a cross-correlation's peak must stand out. Unrelated voices stay under it.
_COPY_PEAK = 10
_WHITENING_FLOOR = 0.01
_CONTEXT_SECONDS = 2


def _levels(samples: Samples, rate: int) -> Levels:
    """[channels, spans]. A last, partial span is left out."""
    width = round(rate * _SPAN_SECONDS)
    spans = samples.shape[1] // width
    if not spans:
        return np.zeros((len(samples), 0))
    extremes(samples)  # refuses NaN
    levels: Levels = samples[:, : spans * width].reshape(len(samples), spans, width).std(2, dtype=np.float64)
    return levels


def _swings(block: Block) -> Levels:
    """[channels, spans]: how each channel's level moves, leaving out the pauses that they all share."""
    levels = _levels(*block)
    if not levels.size:
        return levels
    # Steady hiss or hum has level but no swing, so it counts as a pause.
    liveliest = (levels - levels.min(1, keepdims=True)).max(0)
    levels = levels[:, liveliest >= _PAUSE_SHARE * liveliest.max()]
    swings: Levels = levels - levels.mean(1, keepdims=True)
    return swings


def talker_channel(blocks: Iterable[Block]) -> int:
    """The liveliest channel, from 0, provided that every other is idle or carries the same talker."""
    products: Any = sum(swings @ swings.T for swings in map(_swings, blocks))
    sizes = np.sqrt(products.diagonal())
    best = int(sizes.argmax())
    unlike = products[best] < _SAME_TALKER_CORRELATION * sizes * sizes[best]
    active = sizes > _IDLE_SHARE * sizes[best]
    if (unlike & active).any():
        raise AudioError(f"its {len(sizes)} channels hold different talkers", remedy=Remedy.CHOOSE_A_CHANNEL)
    return best


def _per_sample(per_span: NDArray[Any], rate: int, length: int) -> Samples:
    """Ramps from the middle of one span to the next, so that muting makes no click."""
    width = round(rate * _SPAN_SECONDS)
    middles = (np.arange(len(per_span)) + 0.5) * width
    return np.asarray(np.interp(np.arange(length), middles, per_span), np.float32)


def _delay_of_copy(own: Samples, other: Samples, rate: int) -> float | None:
    """By how many seconds a copy of `other` in `own` lags, or None if there is none.

    Both are whitened first (GCC-PHAT), so a copy gives a sharp peak through any filter or room.
    """
    reach = round(rate * _LONGEST_DELAY_SECONDS)
    size = 1 << (len(own) + 2 * reach).bit_length()
    cross = np.fft.rfft(own.astype(np.float64), size) * np.fft.rfft(other.astype(np.float64), size).conj()
    strength = np.abs(cross)
    if not strength.any():
        return None
    correlation = np.fft.irfft(cross / (strength + _WHITENING_FLOOR * strength.mean()), size)
    lags = np.arange(-reach, reach + 1)
    peaks = np.abs(correlation[lags])
    if peaks.max() < _COPY_PEAK * np.sqrt(np.mean(peaks**2)):
        return None
    return float(lags[peaks.argmax()] / rate)


def _leaked_spans(own: Samples, other: Samples, rate: int) -> NDArray[np.bool_]:
    """Which spans of `own` hold little but a leak of `other`."""
    own_levels, other_levels = _levels(np.stack([own, other]), rate)
    none = np.zeros(len(own_levels), bool)
    fainter = own_levels < _LOUDEST_LEAK * other_levels
    if not fainter.any():
        return none
    # Only where this channel is the fainter, so that its own leak into the other does not count.
    suspect = (own - own.mean()) * _per_sample(fainter, rate, len(own))
    delay = _delay_of_copy(suspect, other - other.mean(), rate)
    if delay is None:
        return none
    places = np.arange(len(own_levels))
    source = np.interp(places - delay / _SPAN_SECONDS, places, other_levels)
    loud = source >= np.sqrt(np.mean(source**2)) * _LOUDEST_LEAK
    leaking = loud & (own_levels < source)
    if not leaking.any():
        return none
    gain = np.median(own_levels[leaking] / source[leaking])
    if gain > _LOUDEST_LEAK:
        return none
    # Where the other channel is the fainter, what it holds is this one's talker.
    foreign = np.where(source < _LOUDEST_LEAK * own_levels, 0, source)
    lingering = sliding_window_view(np.pad(foreign, (_ECHO_SPANS, 1)), _ECHO_SPANS + 2).max(1)
    leaked: NDArray[np.bool_] = own_levels < _OWN_MARGIN * gain * lingering
    return leaked


def without_leaks(blocks: Iterable[Block], channel: int) -> Iterator[Block]:
    """One channel, from 0, muted wherever it holds only a fainter copy of another. Its timing is kept."""
    context = None
    leaks = False
    heard = False
    for samples, rate in blocks:
        # The end of the last block lets a short block, or a delayed leak, be judged.
        joined = samples if context is None else np.hstack([context, samples])
        context = joined[:, -_CONTEXT_SECONDS * rate :]
        own = joined[channel]
        others = np.delete(joined, channel, axis=0)
        muted = np.any([_leaked_spans(own, other, rate) for other in others], axis=0)
        if muted.any():
            leaks = True
            own = own * _per_sample(~muted, rate, len(own))
        fresh = own[len(own) - samples.shape[1] :]
        heard = heard or bool(fresh.any())
        yield fresh, rate
    if leaks and not heard:
        raise TooLittleSpeechError(f"channel {channel + 1} holds only a faint copy of another channel")
