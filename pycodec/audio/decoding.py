"""Audio files to blocks of samples, through PyAV."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import AudioError, LimitError, PycodecError, require
from pycodec.support.files import scratch_file
from pycodec.support.limits import MAX_PIPED_BYTES

if TYPE_CHECKING:
    import av

Samples = NDArray[np.float32]
# [channels, samples] at full scale 1, and their rate.
Block = tuple[Samples, int]

BLOCK_SAMPLES = 1 << 19
# A cut-off end, or a tag between two joined files, spoils a packet or two. More than this is damage.
_STRAY_PACKETS, _STRAY_SHARE = 3, 0.01
# No protocol is allowed, so a playlist posing as audio cannot make FFmpeg open other files or URLs.
_OPTIONS = {"protocol_whitelist": "none", "probesize": "4096", "analyzeduration": "1"}


@dataclass(frozen=True)
class AudioFile:
    """A file, or with `command` a shell command's output. `channel` counts from 1; `span` is in seconds."""

    path: str
    channel: int | None = None
    span: tuple[float, float] | None = None
    command: bool = False

    def __str__(self) -> str:
        return self.path + (" [{:g} s to {:g} s]".format(*self.span) if self.span else "")

    @contextmanager
    def opened(self) -> Iterator[Callable[[], Iterator[Block]]]:
        """Gives a function that reads the blocks, and can be called again even if the source is a pipe."""
        with ExitStack() as stack:
            file: BinaryIO | None = None if self.command else stack.enter_context(Path(self.path).open("rb"))
            if file is None or not file.seekable():
                copy = stack.enter_context(scratch_file())
                if file is None:
                    self._run(copy)
                else:
                    _copy_pipe(file, copy)
                file = copy
            yield partial(self._read, file)

    def _run(self, output: BinaryIO) -> None:
        import subprocess

        done = subprocess.run(
            self.path, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        if done.returncode:
            raise AudioError(f"the command failed: {done.stderr.decode(errors='replace').strip()[-300:]}")

    def _read(self, file: BinaryIO) -> Iterator[Block]:
        import av

        file.seek(0)
        if not file.read(1):
            raise AudioError("the file is empty")
        file.seek(0)
        # Older PyAV, which is all that Python 3.10 gets, must be told to bear tags that are not UTF-8.
        lenient: Any = (
            {"metadata_errors": "ignore"} if hasattr(av.container.Container, "metadata_errors") else {}
        )
        try:
            with av.open(file, "r", options=_OPTIONS, **lenient) as container:
                yield from self._decode(container, file)
        except PycodecError:
            raise
        except (av.FFmpegError, ValueError, OSError) as error:
            raise self._unreadable(f"not audio, or damaged ({getattr(error, 'strerror', error)})") from None

    def _unreadable(self, cause: str, tool: tuple[str, ...] = ("ffmpeg", "-i")) -> AudioError:
        command = shlex.join([*tool, self.path, "converted.wav"])
        return AudioError(f"{cause}; if it plays elsewhere, convert it, for example with: {command}")

    def _no_decoder(self, file: BinaryIO, container_name: str) -> AudioError:
        file.seek(0)
        head = file.read(1024)
        if coding := re.search(rb"sample_coding -s\d+ ([ -~]+)", head):
            return self._unreadable(
                f"cannot read SPHERE encoding {coding[1].decode()}", ("sph2pipe", "-p", "-f", "wav")
            )
        tag = re.search(rb"fmt .{4}(..)", head, re.DOTALL)
        encoding = f"0x{int.from_bytes(tag[1], 'little'):04x}" if tag else "of this file"
        return self._unreadable(f"cannot read the {container_name} encoding {encoding}", ("sox",))

    def _decode(self, container: "av.container.InputContainer", file: BinaryIO) -> Iterator[Block]:
        import av

        if not container.streams.audio:
            raise AudioError("the file holds no audio")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise self._no_decoder(file, container.format.name)
        start, end = self.span or (0, np.inf)
        origin = float((stream.start_time or 0) * (stream.time_base or 0))
        if start > 1 and stream.time_base:
            container.seek(int((origin + start - 1) / stream.time_base), stream=stream)
        position = None if start > 1 else 0.0
        waiting, to_float = av.AudioFifo(), av.AudioResampler("fltp")

        def drain() -> Iterator[Block]:
            nonlocal position
            whole = waiting.read()
            for frame in to_float.resample(whole) if whole else ():
                began = position or 0
                position = began + frame.samples / frame.rate
                first, last = (min(max(0, at - began) * frame.rate, frame.samples) for at in (start, end))
                buffers: Any = frame.planes
                planes = [np.frombuffer(plane, np.float32, frame.samples) for plane in buffers]
                yield np.stack(planes)[:, round(first) : round(last)], frame.rate

        channels = None
        for frame in _frames(container.demux(stream)):
            position = (frame.time or 0) - origin if position is None else position
            frame.pts = None
            channels = channels or frame.layout.nb_channels
            try:
                # Older PyAV checks only the rate and the encoding.
                require(frame.layout.nb_channels == channels, "the channels change")
                waiting.write(frame)
            except ValueError:
                raise self._unreadable("its rate, channels or encoding change midway") from None
            if waiting.samples >= min(BLOCK_SAMPLES, (end - position) * frame.rate):
                yield from drain()
                if position >= end:
                    return
        yield from drain()

    def anchored(self) -> "AudioFile":
        """The same audio, as seen from any working folder."""
        here = Path.cwd()
        if self.command:
            return replace(self, path=f"cd {shlex.quote(str(here))} || exit; {self.path}")
        return replace(self, path=str(here / self.path))


def _copy_pipe(pipe: BinaryIO, copy: BinaryIO) -> None:
    while data := pipe.read(1 << 20):
        copy.write(data)
        if copy.tell() > MAX_PIPED_BYTES:
            raise LimitError(f"a pipe may bring at most {MAX_PIPED_BYTES} bytes; save the audio as a file")


def _frames(packets: Iterator["av.Packet[av.AudioStream]"]) -> Iterator["av.AudioFrame"]:
    """Passes over a stray bad packet, as players do."""
    import av

    good, bad, failure = 0, 0, None
    for packet in packets:
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            bad, failure = bad + 1, error
            if bad > _STRAY_PACKETS + _STRAY_SHARE * good:
                raise
        else:
            good += len(frames)
            yield from frames
    if failure and not good:
        raise failure
