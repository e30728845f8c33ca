"""Audio that arrives in chunks, to the same frames that the whole recording would give."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np

from pycodec.audio.decoding import BLOCK_SAMPLES, Samples
from pycodec.audio.level import Level
from pycodec.audio.live import Chunk as Chunk
from pycodec.audio.live import Chunks
from pycodec.audio.samples import Converter, Pcm, as_float, check_rate
from pycodec.errors import AudioError
from pycodec.format.sections import Tag
from pycodec.model.ubm import Ubm
from pycodec.pipeline.speech_stream import require_frontend


class Ear(Protocol):
    def hear(self, pcm: Pcm) -> None: ...


SomeEar = TypeVar("SomeEar", bound=Ear)


class Microphone(Generic[SomeEar]):
    """Takes mono chunks of any size, at any one rate, and gives `ear` their PCM.

    A file's level is known from its opening before any of it is converted. A stream's is not, so the opening
    is kept, and is played again to a new ear whenever it turns out to need another gain.
    """

    def __init__(self, ubm: Ubm, rate: int, new_ear: Callable[[], SomeEar]) -> None:
        self._settings = require_frontend(ubm)
        self._new_ear = new_ear
        if Tag.FEATURE_MAPPING in ubm.sections:
            raise AudioError(
                "this UBM uses feature mapping, which needs the whole recording and cannot stream"
            )
        self._rate = check_rate(rate, self._settings.high_hz)
        self._level = Level()
        self._opening = bytearray()
        self._chunks = Chunks()
        self._start()

    def _start(self) -> None:
        self.ear = self._new_ear()
        self.converter = Converter(self._rate, self._settings.rate, self._level)

    def feed(self, chunk: Chunk) -> None:
        samples = self._chunks.samples(chunk)
        # Most chunks are no louder than an earlier one, and need none of the work below.
        if steady := self.converter.convert_if_steady(samples):
            floats, pcm = steady
            if not self._level.settled:
                self._opening += floats.data
            self.ear.hear(pcm)
            return
        for start in range(0, len(samples), BLOCK_SAMPLES):
            due = self._due(as_float(samples[start : start + BLOCK_SAMPLES]))
            pcm = self.converter.convert(due)
            self.ear.hear(pcm)

    def _due(self, samples: Samples) -> Samples:
        """These samples, or after a fresh start all of them so far."""
        if self._level.settled:
            return samples
        changed = self._level.survey(samples)
        self._opening += samples.data
        if changed:
            self._start()
            samples = np.frombuffer(bytes(self._opening), np.float32)
        if self._level.settled:
            self._opening.clear()
        elif not self._level.surveyed:
            # Whole seconds of silence can go without moving the grid of frames.
            second = self._rate * samples.itemsize
            del self._opening[: max(0, len(self._opening) // second - 1) * second]
        return samples

    def flush(self) -> None:
        """Passes on the few samples that the resampler still holds."""
        self.ear.hear(self.converter.flush())
