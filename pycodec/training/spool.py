"""A corpus's frames on disk, so that training's memory does not grow with it."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from io import BufferedRandom

import numpy as np

from pycodec import native
from pycodec.native import IntegerFrames

CHUNK_FRAMES = 1 << 15


@dataclass(frozen=True, slots=True)
class Take:
    """One recording, or one simulated copy of it, as a run of the spool's frames."""

    speaker: str
    name: str
    start: int
    count: int


class Spool:
    def __init__(self, file: BufferedRandom, dimensions: int) -> None:
        self._file = file
        self._stride = native.stride(dimensions)
        self.takes: list[Take] = []
        self.frames = 0
        self.checksum = 0

    def append(self, speaker: str, name: str, frames: IntegerFrames) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(frames.data)
        self.takes.append(Take(speaker, name, self.frames, len(frames)))
        self.frames += len(frames)
        self.checksum = zlib.crc32(frames.data, self.checksum)

    def overwrite(self, take: Take, frames: IntegerFrames) -> None:
        self._file.seek(take.start * self._stride * 2)
        self._file.write(frames.data)

    def _run(self, start: int, count: int) -> IntegerFrames:
        frames = np.empty((count, self._stride), np.int16)
        self._file.seek(start * self._stride * 2)
        self._file.readinto(frames.data)
        return frames

    def take(self, take: Take, most: int | None = None) -> IntegerFrames:
        return self._run(take.start, min(take.count, most or take.count))

    def spans(self, wanted: int | None = None) -> Sequence[range]:
        """Chunks that cover the spool, or about `wanted` frames spread evenly over it."""
        step = max(1, self.frames // wanted) if wanted else 1
        every = range(0, self.frames, step)
        return [every[at : at + CHUNK_FRAMES] for at in range(0, len(every), CHUNK_FRAMES)]

    def read(self, span: range) -> IntegerFrames:
        size = max(1, CHUNK_FRAMES // span.step)
        parts = (span[at : at + size] for at in range(0, len(span), size))
        runs = [
            np.ascontiguousarray(self._run(part[0], part[-1] + 1 - part[0])[:: span.step]) for part in parts
        ]
        return runs[0] if len(runs) == 1 else np.concatenate(runs)

    def sample(self, wanted: int) -> IntegerFrames:
        return np.concatenate([self.read(span) for span in self.spans(wanted)])
