"""What has been heard of a speaker, and the model that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pycodec.audio.samples import Converter
from pycodec.codec.speaker import Codec
from pycodec.errors import PycodecError, TooLittleSpeechError
from pycodec.format.header import Enrolment
from pycodec.format.sections import Tag
from pycodec.model import adaptation, compensation, em
from pycodec.model.frontend import seconds
from pycodec.model.gmm import Gmm
from pycodec.model.statistics import Statistics
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames, Selections
from pycodec.pipeline.recording import Recording

LEAST_SECONDS = 1.5
ENOUGH_SECONDS = 20.0
# A few seconds of speech would otherwise leave Gaussians that fit a handful of frames.
_ALONE_VARIANCE_FLOOR = 0.2
_PENDING_FRAMES = 1 << 14


@dataclass(frozen=True)
class Method:
    """How speech becomes a model: MAP of the means, or with `alone` a GMM of that size trained by EM.

    Channel compensation applies to MAP of the means only, and only where the UBM has that section.
    """

    relevance: float | None = None
    weights: bool = False
    variances: bool = False
    alone: int | None = None
    compensate: bool = True

    def __post_init__(self) -> None:
        if self.relevance is not None:
            adaptation.check_relevance(self.relevance)
        if self.alone is not None and (self.weights or self.variances):
            raise PycodecError("a GMM trained alone is not adapted, so weights and variances are not options")

    def compensates(self, ubm: Ubm) -> bool:
        plain = self.weights or self.variances or self.alone is not None
        return self.compensate and not plain and Tag.CHANNELS in ubm.sections


@dataclass(frozen=True)
class Speaker:
    """A speaker before compression. It can be encoded in any number of ways."""

    ubm: Ubm
    model: Gmm
    frames: int
    method: Method

    def encode(self, codec: Codec) -> bytes:
        if self.method.alone is not None and codec.route is None:
            codec = replace(codec, route="direct")
        normalised = self.method.compensates(self.ubm)
        return codec.encode(self.model, self.ubm, Enrolment(self.frames, gain=float(normalised)))


@dataclass
class Evidence:
    """What has been heard of one speaker. `skipped` says which recordings held too little speech."""

    ubm: Ubm
    method: Method = Method()
    frames: int = 0
    samples: int = 0
    clipped: int = 0
    skipped: list[str] = field(default_factory=list)
    _statistics: Statistics | None = None
    _kept: list[IntegerFrames] = field(default_factory=list)

    @property
    def clipped_share(self) -> float:
        return self.clipped / max(self.samples, 1)

    def add(self, frames: IntegerFrames) -> None:
        self.frames += len(frames)
        if self.method.alone is not None:
            self._kept.append(frames)
        elif len(frames):
            self._count(adaptation.statistics(self.ubm, frames, self.method.variances))

    def _count(self, heard: Statistics) -> None:
        self._statistics = heard + self._statistics if self._statistics else heard

    def note_levels(self, converter: Converter | None) -> None:
        if converter:
            self.samples += converter.samples
            self.clipped += converter.clipped

    def listen(self, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            # A recording counts only once all of it has passed as speech.
            one = Evidence(self.ubm, self.method)
            try:
                for frames in recording.frames():
                    one.add(frames)
            except TooLittleSpeechError as error:
                if len(recordings) == 1:
                    raise
                self.skipped.append(str(error))
                continue
            self.frames += one.frames
            self._kept += one._kept
            self.note_levels(recording.converter)
            if one._statistics:
                self._count(one._statistics)

    def speaker(self) -> Speaker:
        ubm, method, heard = self.ubm, self.method, self._statistics
        if seconds(self.frames) < LEAST_SECONDS:
            found = f"{seconds(self.frames):.2f} s found, {LEAST_SECONDS} s needed"
            raise TooLittleSpeechError(f"too little speech to enrol: {found}, {ENOUGH_SECONDS:g} s advised")
        if heard is None:
            features = ubm.units.features(np.concatenate(self._kept))
            model = em.fit(features, method.alone or 0, floor=_ALONE_VARIANCE_FLOOR)
        elif method.compensates(ubm):
            relevance = method.relevance or compensation.RELEVANCE
            model = adaptation.shifted(ubm, compensation.speaker_shifts(ubm, heard, relevance))
        else:
            relevance = method.relevance or adaptation.RELEVANCE
            model = adaptation.adapt_statistics(ubm, heard, relevance, method.weights, method.variances)
        return Speaker(ubm, model, self.frames, method)


class PendingEvidence:
    """Frames wait here, because statistics are slow to gather a few at a time."""

    def __init__(self, ubm: Ubm, method: Method) -> None:
        self._evidence, self.frames = Evidence(ubm, method), 0
        self._waiting: list[IntegerFrames] = []

    def add(self, frames: IntegerFrames, chosen: Selections) -> None:
        self.frames += len(frames)
        self._waiting.append(frames)
        if self.frames - self._evidence.frames >= _PENDING_FRAMES:
            self.evidence()

    def evidence(self) -> Evidence:
        if self._waiting:
            self._evidence.add(np.concatenate(self._waiting))
            self._waiting.clear()
        return self._evidence
