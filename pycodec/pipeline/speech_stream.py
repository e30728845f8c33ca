"""PCM to speech frames and their Gaussians."""

from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from pycodec import native
from pycodec.audio.band import Band
from pycodec.audio.samples import Pcm
from pycodec.errors import AudioError
from pycodec.model.frontend import AnyFrontEnd
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames, Pool, Selections

# Telephone audio stops at 3.4 kHz, and an 8 kHz UBM is meant for it too.
_BAND_NEEDED = 0.8
_BAND_SECONDS = 10
_BAND_FRAMES = 100


class Block(NamedTuple):
    """Some speech. `pool` is what the voice network made of it; features have none."""

    frames: IntegerFrames
    chosen: Selections
    pool: Pool | None = None


def require_frontend(ubm: Ubm) -> AnyFrontEnd:
    if ubm.frontend is None:
        raise AudioError(
            "this UBM has no front end, so it takes features, not audio: give Kaldi ark or scp, HTK or .npy"
            " features from the toolkit that trained it"
        )
    return ubm.frontend


class SpeechStream:
    """PCM in, speech frames and their Gaussians out, with the checks that a device makes.

    Without `pooling`, the voice network does not run.
    """

    def __init__(self, ubm: Ubm, exhaustive: bool = False, pooling: bool = True) -> None:
        self._exhaustive = exhaustive
        self._settings = require_frontend(ubm)
        self.core = native.CoreStream(ubm.core, pooling)
        self._band = Band(self._settings.rate)
        # The networks were trained on narrow audio too, so only a cepstral front end needs the band checked.
        self._band_wants = 0 if ubm.makes_voiceprints else _BAND_SECONDS * self._settings.rate
        self._speech = 0

    def frames(self, pcm: Pcm) -> IntegerFrames:
        # The band is judged on whole stretches of ten seconds, until they have held some speech.
        parts = []
        while self._band_wants and len(pcm):
            head, pcm = np.split(pcm, [self._band_wants])
            self._band.add(head)
            parts.append(self.core.feed(head))
            self._speech += len(parts[-1])
            self._band_wants -= len(head)
            if not self._band_wants and self._speech < _BAND_FRAMES:
                self._band_wants = _BAND_SECONDS * self._settings.rate
        if len(pcm) or not parts:
            parts.append(self.core.feed(pcm))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def block(self, frames: IntegerFrames) -> Block:
        """`frames` are the newest that this stream has given."""
        return Block(frames, self.core.select(frames, self._exhaustive), self.core.take_pool())

    def check_band(self) -> None:
        if self._speech < native.MIN_FRAMES:
            return
        if (edge_hz := self._band.upper_edge_hz()) < _BAND_NEEDED * self._settings.high_hz:
            raise AudioError(
                f"it holds nothing above {edge_hz:.0f} Hz, so it is narrower than the UBM's band,"
                f" which reaches {self._settings.high_hz} Hz"
            )

    def check(self) -> None:
        self.core.check()
        self.check_band()


class _Gatherer(Protocol):
    def add(self, block: Block) -> None: ...


Heard = TypeVar("Heard", bound=_Gatherer)


class Gathering(Generic[Heard]):
    """Adds the speech in a stream of PCM to `heard`."""

    def __init__(self, ubm: Ubm, heard: Heard) -> None:
        self.stream = SpeechStream(ubm)
        self.heard = heard

    def hear(self, pcm: Pcm) -> None:
        if len(pcm) and len(frames := self.stream.frames(pcm)):
            self.heard.add(self.stream.block(frames))
