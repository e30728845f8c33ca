"""What has been heard of a speaker, and the model that it makes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from pycodec import native
from pycodec.codec import voiceprint
from pycodec.codec.speaker import Codec
from pycodec.errors import PycodecError, TooLittleSpeechError
from pycodec.format.header import Enrolment
from pycodec.model import adaptation, compensation, em
from pycodec.model.frontend import seconds
from pycodec.model.gmm import Gmm
from pycodec.model.statistics import Statistics
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.speech_stream import Block

LEAST_SECONDS = 1.5
# Three takes of one word.
LEAST_VOICEPRINT_SECONDS = 1.0
ENOUGH_SECONDS = 20.0
# Of a passphrase, however short.
ENOUGH_TAKES = 3
# A few seconds of speech would otherwise leave Gaussians that fit a handful of frames.
_ALONE_VARIANCE_FLOOR = 0.2
_WAITING_FRAMES = 1 << 14


@dataclass(frozen=True)
class Method:
    """How speech becomes a model: MAP of the means, or with `alone` a GMM of that size trained by EM.

    Channel compensation applies to MAP of the means only, and only where the UBM offers it.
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

    @property
    def adapts_only_means(self) -> bool:
        return not self.weights and not self.variances and self.alone is None

    def compensates(self, ubm: Ubm) -> bool:
        return self.compensate and self.adapts_only_means and ubm.compensates

    def relevance_for(self, ubm: Ubm) -> float:
        """For any model but a voiceprint, whose usual factor is in its UBM."""
        return self.relevance or (compensation.RELEVANCE if self.compensates(ubm) else adaptation.RELEVANCE)

    def makes_voiceprints(self, ubm: Ubm) -> bool:
        return ubm.makes_voiceprints and self.compensates(ubm)

    def least_seconds(self, ubm: Ubm) -> float:
        return LEAST_VOICEPRINT_SECONDS if self.makes_voiceprints(ubm) else LEAST_SECONDS


@dataclass(frozen=True)
class Speaker:
    """A speaker before compression. It can be encoded in any number of ways."""

    ubm: Ubm
    model: Gmm
    enrolment: Enrolment
    method: Method

    def encode(self, codec: Codec) -> bytes:
        if self.method.alone is not None and codec.route is None:
            codec = replace(codec, route="direct")
        return codec.encode(self.model, self.ubm, self.enrolment)


class _Gatherer(Protocol):
    def add(self, block: Block) -> None: ...

    def copy(self) -> "_Gatherer": ...

    def model(self) -> tuple[Gmm, bytes]:
        """Also returns the voice network's vector, if there is one."""


@dataclass(frozen=True)
class _VoiceprintGatherer:
    ubm: Ubm
    statistics: native.VoiceStatistics

    def add(self, block: Block) -> None:
        self.statistics.add(*block)

    def copy(self) -> _Gatherer:
        return replace(self, statistics=self.statistics.copy())

    def model(self) -> tuple[Gmm, bytes]:
        made = self.statistics.voiceprint()
        return voiceprint.model_of(made, self.ubm), made.vector


class _FrameGatherer:
    """Frames wait here, because statistics are slow to gather a few at a time, and EM needs them all."""

    def __init__(self, ubm: Ubm, method: Method) -> None:
        self._ubm = ubm
        self._method = method
        self._statistics: Statistics | None = None
        self._waiting: list[IntegerFrames] = []
        self._waiting_frames = 0

    def add(self, block: Block) -> None:
        self._waiting.append(block.frames)
        self._waiting_frames += len(block.frames)
        if self._method.alone is None and self._waiting_frames >= _WAITING_FRAMES:
            self._count_waiting()

    def _count_waiting(self) -> Statistics:
        if self._waiting_frames:
            more = adaptation.statistics(self._ubm, np.concatenate(self._waiting), self._method.variances)
            self._statistics = more + self._statistics if self._statistics else more
        self._waiting = []
        self._waiting_frames = 0
        assert self._statistics
        return self._statistics

    def copy(self) -> _Gatherer:
        twin = copy(self)
        twin._waiting = list(self._waiting)
        return twin

    def model(self) -> tuple[Gmm, bytes]:
        ubm = self._ubm
        method = self._method
        if method.alone is not None:
            features = ubm.units.features(np.concatenate(self._waiting))
            return em.fit(features, method.alone, floor=_ALONE_VARIANCE_FLOOR), b""
        heard = self._count_waiting()
        relevance = method.relevance_for(ubm)
        if method.compensates(ubm):
            shifts = compensation.speaker_shifts(ubm, heard, relevance)
            return adaptation.shifted(ubm, shifts), b""
        return adaptation.adapt_statistics(ubm, heard, relevance, method.weights, method.variances), b""


class Evidence:
    """What has been heard of one speaker. `recordings` count, and `skipped` says why the others do not.

    With `keep_voiceprints`, a method that makes voiceprints also makes one of each recording.
    """

    def __init__(self, ubm: Ubm, method: Method | None = None, keep_voiceprints: bool = False) -> None:
        self.ubm = ubm
        self.method = method or Method()
        self.frames = 0
        self.samples = 0
        self.clipped = 0
        self.recordings: list[Recording] = []
        self.skipped: list[str] = []
        self.voiceprints: dict[Recording, native.Voiceprint] = {}
        self._keeps_voiceprints = keep_voiceprints and self.method.makes_voiceprints(ubm)
        self._gatherer: _Gatherer = _FrameGatherer(ubm, self.method)
        if self.method.makes_voiceprints(ubm):
            self._gatherer = _VoiceprintGatherer(ubm, native.VoiceStatistics(ubm.core, self.method.relevance))

    @property
    def clipped_share(self) -> float:
        return self.clipped / max(self.samples, 1)

    def add(self, block: Block) -> None:
        self.frames += len(block.frames)
        self._gatherer.add(block)

    def listen(self, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            try:
                self._hear(recording)
            except TooLittleSpeechError as error:
                if len(recordings) == 1:
                    raise
                self.skipped.append(str(error))

    def _hear(self, recording: Recording) -> None:
        """A recording counts only once all of it has passed as speech."""
        gatherer = self._gatherer.copy()
        alone = native.VoiceStatistics(self.ubm.core) if self._keeps_voiceprints else None
        frames = 0
        for block in recording if self.method.makes_voiceprints(self.ubm) else recording.frames_only():
            gatherer.add(block)
            frames += len(block.frames)
            if alone:
                alone.add(*block)
        if alone:
            self.voiceprints[recording] = alone.voiceprint()
        self._gatherer = gatherer
        self.recordings.append(recording)
        self.frames += frames
        if recording.converter:
            self.samples += recording.converter.samples
            self.clipped += recording.converter.clipped

    def speaker(self, adding: bool = False) -> Speaker:
        """Speech that is `adding` to a stored speaker may be as short as a test."""
        least = seconds(native.WORD_FRAMES) if adding else self.method.least_seconds(self.ubm)
        if seconds(self.frames) < least:
            found = f"{seconds(self.frames):.2f} s found, {least:g} s needed"
            raise TooLittleSpeechError(f"too little speech to enrol: {found}, {ENOUGH_SECONDS:g} s advised")
        model, vector = self._gatherer.model()
        enrolment = Enrolment(self.frames, self.method.compensates(self.ubm), vector)
        return Speaker(self.ubm, model, enrolment, self.method)
