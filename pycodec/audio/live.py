"""Audio that may never end. Nothing here waits for more than it needs, or keeps what it has passed on."""

import math
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pycodec import native
from pycodec.audio.decoding import Samples
from pycodec.audio.headerless import SIGNATURE_BYTES, has_header, parse_raw_format
from pycodec.audio.resampling import Resampler
from pycodec.audio.samples import FULL_SCALE, Pcm, as_float, as_numbers
from pycodec.errors import AudioError, Remedy
from pycodec.support.limits import check_channels

Chunk = ArrayLike | bytes | bytearray | memoryview

# A recorder cannot know a WAV stream's length, and small packets keep the delay short.
_OPTIONS = {
    "protocol_whitelist": "none",
    "probesize": "4096",
    "analyzeduration": "1",
    "ignore_length": "1",
    "max_size": "1024",
}
_NATIVE_TYPES = np.dtype(np.int16), np.dtype(np.float32)


class Chunks:
    """Reads mono chunks: arrays, or bytes of 16-bit little-endian samples that may be cut anywhere."""

    def __init__(self) -> None:
        self._odd_byte = b""

    def samples(self, chunk: Chunk) -> Samples | Pcm:
        """They are contiguous, and may be the chunk's own."""
        if type(chunk) is np.ndarray and chunk.ndim == 1 and chunk.dtype in _NATIVE_TYPES:
            return chunk.ravel()
        if isinstance(chunk, (bytes, bytearray)) or (isinstance(chunk, memoryview) and chunk.format == "B"):
            data = self._odd_byte + chunk
            self._odd_byte = data[len(data) // 2 * 2 :]
            return np.frombuffer(data, "<i2", len(data) // 2).astype(np.int16, copy=False)
        samples = as_numbers(chunk)
        if samples.shape[1:] not in ((), (1,)):
            raise AudioError(f"a chunk must be mono, not of shape {samples.shape}")
        return samples.ravel() if samples.dtype in _NATIVE_TYPES else as_float(samples.ravel())


class LivePcm:
    """Chunks to PCM at another rate. The level is left alone, as it is on a device."""

    def __init__(self, source_rate: int, target_rate: int) -> None:
        self._chunks = Chunks()
        self._rounder = native.Rounder()
        self._resampler = (
            None if source_rate == target_rate else Resampler(np.int16, source_rate, target_rate)
        )

    def convert(self, chunk: Chunk) -> Pcm:
        """The result lasts only until the next call."""
        _, pcm, peak = self._rounder.round(self._chunks.samples(chunk), FULL_SCALE)
        if not math.isfinite(peak):
            raise AudioError("the audio holds NaN or infinite samples")
        return self._resampler.convert(pcm) if self._resampler and len(pcm) else pcm


class _Pipe:
    """Gives a decoder whatever has arrived, starting with the bytes that were looked at."""

    def __init__(self, file: BufferedIOBase) -> None:
        self._file = file
        self.opening = file.read(SIGNATURE_BYTES)

    def read(self, size: int) -> bytes:
        data = self.opening[:size] or self._file.read1(size)
        self.opening = self.opening[size:]
        return data


def _chosen_channel(channels: int, chosen: int | None) -> int:
    check_channels(channels)
    if chosen is None and channels > 1:
        raise AudioError(f"the stream has {channels} channels", remedy=Remedy.CHOOSE_A_CHANNEL)
    if chosen is not None and not 1 <= chosen <= channels:
        raise AudioError(f"there is no channel {chosen}: they count from 1, and it has {channels}")
    return (chosen or 1) - 1


def stream_blocks(
    file: BufferedIOBase, raw: str | None, channel: int | None
) -> Iterator[tuple[Samples, int]]:
    """One channel's samples, and their rate, as they arrive. `raw` is the format if there is no header."""
    import av

    pipe: Any = _Pipe(file)
    if not pipe.opening:
        raise AudioError("the stream is empty")
    options = dict(_OPTIONS)
    encoding = None
    if not has_header(pipe.opening):
        if raw is None:
            raise AudioError("it has no header to give its encoding and rate", remedy=Remedy.STATE_THE_FORMAT)
        stated = parse_raw_format(raw)
        encoding = stated.encoding
        options.update(sample_rate=str(stated.rate), ch_layout=f"{stated.channels}C")
    to_float = av.AudioResampler("flt")
    try:
        with av.open(pipe, "r", encoding, options=options) as container:
            if not container.streams.audio:
                raise AudioError("the stream holds no audio")
            for decoded in container.decode(audio=0):
                channels = decoded.layout.nb_channels
                index = _chosen_channel(channels, channel)
                for frame in to_float.resample(decoded):
                    yield as_float(frame.to_ndarray().reshape(-1, channels)[:, index]), frame.rate
    except av.FFmpegError as error:
        raise AudioError(f"not audio, or damaged ({error.strerror})") from None
