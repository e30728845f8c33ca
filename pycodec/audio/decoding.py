"""Audio files to blocks of samples, through PyAV."""

import io
import math
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.chunks import is_big_endian_wav, with_true_length
from pycodec.audio.headerless import SIGNATURE_BYTES, RawFormat, has_header, parse_raw_format
from pycodec.audio.seekable import output_of, seekable
from pycodec.errors import AudioError, PycodecError, Remedy, require
from pycodec.support.extensions import HEADERLESS_SUFFIXES
from pycodec.support.limits import check_channels, check_duration

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

Samples = NDArray[np.float32]
# [channels, samples] at full scale 1, and their rate.
Block = tuple[Samples, int]

BLOCK_SAMPLES = 1 << 19
# A cut-off end, or a tag between two joined files, spoils a packet or two. More than this is damage.
_STRAY_PACKETS = 3
_STRAY_SHARE = 0.01
# A lossy decoder needs a run-up before a span.
_RUN_UP_SECONDS = 1
_HEADER_BYTES = 1024
# No protocol is allowed, so a playlist posing as audio cannot make FFmpeg open other files or URLs.
_OPTIONS = {"protocol_whitelist": "none", "probesize": "4096", "analyzeduration": "1"}


@dataclass(frozen=True)
class AudioFile:
    """A file, or with `command` a shell command's output. With `content`, `path` is only a name for messages.

    `channel` counts from 1, and `span` is in seconds. `raw` is the format to assume if there is no header.
    """

    path: str
    channel: int | None = None
    span: tuple[float, float] | None = None
    command: bool = False
    raw: str | None = None
    content: bytes | BinaryIO | None = field(default=None, repr=False)

    def __str__(self) -> str:
        if not self.span:
            return self.path
        start, end = self.span
        return f"{self.path} [{start:g} s to {end:g} s]"

    def is_pipe(self) -> bool:
        """Whether reading uses it up."""
        if self.content is None:
            return not self.command and not Path(self.path).is_file()
        return hasattr(self.content, "seekable") and not self.content.seekable()

    def anchored(self) -> "AudioFile":
        """The same audio, as seen from any working folder."""
        here = Path.cwd()
        if self.command:
            return replace(self, path=f"cd {shlex.quote(str(here))} || exit; {self.path}")
        return replace(self, path=str(here / self.path))

    @contextmanager
    def opened(self) -> Iterator[Callable[[], Iterator[Block]]]:
        """Gives a function that reads the blocks, and can be called again even if the source is a pipe."""
        with self._open() as source, seekable(source) as file:
            yield partial(_read, self, file)

    def _open(self) -> AbstractContextManager[BinaryIO]:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        if self.content is not None:
            return nullcontext(self.content)  # the caller closes it
        return output_of(self.path) if self.command else Path(self.path).open("rb")


def _read(audio: AudioFile, file: BinaryIO) -> Iterator[Block]:
    import av

    raw = _raw_format(audio, file)
    big_endian = is_big_endian_wav(file)
    try:
        with _open_container(with_true_length(file), raw) as container:
            stream = _audio_stream(audio, container, file)
            decoder = _big_endian(stream.codec_context) if big_endian else stream.codec_context
            yield from _blocks(audio, container, stream, decoder)
    except PycodecError:
        raise
    except (av.FFmpegError, ValueError, OSError) as error:
        failure = _unreadable(audio, f"not audio, or damaged ({getattr(error, 'strerror', error)})")
        if not raw and not has_header(_opening(file, SIGNATURE_BYTES)):
            failure = AudioError(f"{failure}; or it has no header", remedy=Remedy.STATE_THE_FORMAT)
        raise failure from None


def _opening(file: BinaryIO, size: int) -> bytes:
    file.seek(0)
    return file.read(size)


def _raw_format(audio: AudioFile, file: BinaryIO) -> RawFormat | None:
    """The format to read the file in, or None where the file itself says."""
    opening = _opening(file, SIGNATURE_BYTES)
    if not opening:
        raise AudioError("the file is empty")
    if has_header(opening):
        return None
    if audio.raw:
        return parse_raw_format(audio.raw)
    # FFmpeg would guess a rate for some of these.
    if Path(audio.path).suffix.lower() in HEADERLESS_SUFFIXES:
        raise AudioError("it has no header to give its encoding and rate", remedy=Remedy.STATE_THE_FORMAT)
    return None


def _open_container(file: BinaryIO, raw: RawFormat | None) -> "InputContainer":
    import av

    options = dict(_OPTIONS)
    if raw:
        options.update(sample_rate=str(raw.rate), ch_layout=f"{raw.channels}C")
    # Older PyAV, which is all that Python 3.10 gets, must be told to bear tags that are not UTF-8.
    lenient: Any = {"metadata_errors": "ignore"} if hasattr(av.container.Container, "metadata_errors") else {}
    file.seek(0)
    container: InputContainer = av.open(file, "r", raw.encoding if raw else None, options=options, **lenient)
    return container


def _unreadable(audio: AudioFile, cause: str, tool: tuple[str, ...] = ("ffmpeg", "-i")) -> AudioError:
    command = shlex.join([*tool, audio.path if audio.content is None else "FILE", "converted.wav"])
    return AudioError(f"{cause}; if it plays elsewhere, convert it, for example with: {command}")


def _no_decoder(audio: AudioFile, header: bytes, container_name: str) -> AudioError:
    if coding := re.search(rb"sample_coding -s\d+ ([ -~]+)", header):
        cause = f"cannot read SPHERE encoding {coding[1].decode()}"
        return _unreadable(audio, cause, ("sph2pipe", "-p", "-f", "wav"))
    tag = re.search(rb"fmt .{4}(..)", header, re.DOTALL)
    encoding = f"0x{int.from_bytes(tag[1], 'little'):04x}" if tag else "of this file"
    return _unreadable(audio, f"cannot read the {container_name} encoding {encoding}", ("sox",))


def _audio_stream(audio: AudioFile, container: "InputContainer", file: BinaryIO) -> "av.AudioStream":
    """The first audio stream, if it can be decoded and its header is within the limits."""
    if not container.streams.audio:
        raise AudioError("the file holds no audio")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise _no_decoder(audio, _opening(file, _HEADER_BYTES), container.format.name)
    check_channels(stream.codec_context.layout.nb_channels)
    stated_seconds = float((stream.duration or 0) * (stream.time_base or 0))
    start, end = audio.span or (0, math.inf)
    check_duration(min(stated_seconds, end) - start)
    return stream


def _big_endian(decoder: "av.AudioCodecContext") -> "av.AudioCodecContext":
    """FFmpeg reads a big-endian WAV's header rightly, but then picks a little-endian decoder."""
    import av

    if not re.fullmatch(r"pcm_\w+le", decoder.name):
        return decoder
    swapped: Any = av.CodecContext.create(decoder.name.removesuffix("le") + "be", "r")
    swapped.sample_rate = decoder.sample_rate
    swapped.layout = decoder.layout
    return swapped  # type: ignore[no-any-return]


def _blocks(
    audio: AudioFile, container: "InputContainer", stream: "av.AudioStream", decoder: "av.AudioCodecContext"
) -> Iterator[Block]:
    """The part of the stream that lies in the span. Times are in seconds from the first sample."""
    import av

    start, end = audio.span or (0, math.inf)
    origin = float((stream.start_time or 0) * (stream.time_base or 0))
    skips = start > _RUN_UP_SECONDS
    if skips and stream.time_base:
        container.seek(int((origin + start - _RUN_UP_SECONDS) / stream.time_base), stream=stream)
    waiting = av.AudioFifo()
    to_float = av.AudioResampler("flt")  # older PyAV crashes on eight planes or more
    position = 0.0

    def drain() -> Iterator[Block]:
        nonlocal position
        whole = waiting.read()
        for frame in to_float.resample(whole) if whole else ():
            first = min(max(0, start - position) * frame.rate, frame.samples)
            last = min(max(0, end - position) * frame.rate, frame.samples)
            position += frame.samples / frame.rate
            yield _samples_of(frame)[:, round(first) : round(last)], frame.rate

    channels = None
    for frame in _frames(decoder, container.demux(stream)):
        if channels is None:
            channels = frame.layout.nb_channels
            position = (frame.time or 0) - origin if skips else 0.0
        frame.pts = None
        try:
            # Older PyAV checks only the rate and the encoding.
            require(frame.layout.nb_channels == channels, "the channels change")
            waiting.write(frame)
        except ValueError:
            raise _unreadable(audio, "its rate, channels or encoding change midway") from None
        if waiting.samples >= min(BLOCK_SAMPLES, (end - position) * frame.rate):
            yield from drain()
            if position >= end:
                return
    yield from drain()


def _samples_of(frame: "av.AudioFrame") -> Samples:
    plane: Any = frame.planes[0]
    interleaved = np.frombuffer(plane, np.float32, frame.samples * frame.layout.nb_channels)
    return interleaved.reshape(frame.samples, -1).T.copy()


def _frames(
    decoder: "av.AudioCodecContext", packets: Iterable["av.Packet[av.AudioStream]"]
) -> Iterator["av.AudioFrame"]:
    """Passes over a stray bad packet, as players do."""
    import av

    good = 0
    bad = 0
    failure = None
    for packet in packets:
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError as error:
            bad += 1
            failure = error
            if bad > _STRAY_PACKETS + _STRAY_SHARE * good:
                raise
        else:
            good += len(frames)
            yield from frames
    if failure and not good:
        raise failure
