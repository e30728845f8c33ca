"""Decisions: on a whole recording, or as audio arrives."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pycodec import native
from pycodec.corpus.sources import Source
from pycodec.errors import TooLittleSpeechError
from pycodec.format.header import is_normalised, is_voiceprint
from pycodec.model.frontend import seconds
from pycodec.model.thresholds import Strictness
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer, Scores, Tally
from pycodec.pipeline.single_use import SingleUse
from pycodec.pipeline.speech_stream import Gathering
from pycodec.store.collection import one_speaker
from pycodec.store.ubms import UbmLike, as_ubm
from pycodec.support.files import PathLike

if TYPE_CHECKING:
    from pycodec.pipeline.microphone import Chunk


@dataclass(frozen=True)
class Decision:
    """`score` is compared with `threshold`; `llr` is the raw mean a frame. It is true only if accepted."""

    accepted: bool
    score: float
    llr: float
    threshold: float
    speech_seconds: float

    def __bool__(self) -> bool:
        return self.accepted


# The score, the LLR and the frames of speech.
Result = tuple[float, float, int]


def _result_of(scores: Scores) -> Result:
    return float(scores.score[0]), float(scores.llr[0]), scores.frames


class _FrameAttempt(Gathering[Tally]):
    """As `native.CoreAttempt`, for a speaker that is scored frame by frame."""

    def running(self) -> Result | None:
        try:
            return self.final() if self.stream.core.heard_enough() else None
        except TooLittleSpeechError:
            return None

    def final(self) -> Result:
        self.stream.check()
        self.heard.check()
        return _result_of(self.heard.scores())


class Claim:
    """One speaker, and the threshold that a voice must reach to be theirs."""

    def __init__(
        self, speaker: bytes | PathLike, ubm: UbmLike, strictness: Strictness, label: str = "speaker"
    ) -> None:
        if isinstance(speaker, str | os.PathLike):
            speaker, label, ubm = one_speaker(speaker, None, ubm)
        self.ubm = as_ubm(ubm, [speaker])
        self.scorer = Scorer(self.ubm, [speaker], names=[label])
        self._speaker = bytes(speaker)
        self._threshold = strictness.required_score(self.ubm, is_normalised(speaker))

    def decide(self, scores: Scores) -> Decision:
        return self.judge(_result_of(scores))

    def judge(self, result: Result) -> Decision:
        score, llr, frames = result
        return Decision(score >= self._threshold, score, llr, self._threshold, seconds(frames))

    def test(self, audio: Source, channel: int | None = None) -> Decision:
        return self.decide(self.scorer.score_blocks(Recording(self.ubm, audio, channel)))

    def attempt(self) -> "native.CoreAttempt | _FrameAttempt":
        """What hears a stream."""
        from pycodec.codec.speaker import as_integers

        if not is_voiceprint(self._speaker):
            return _FrameAttempt(self.ubm, Tally(self.scorer))
        return native.CoreAttempt(self.ubm.core, as_integers(self._speaker, self.ubm))


def verify(
    speaker: bytes | PathLike,
    audio: Source,
    ubm: UbmLike = None,
    *,
    false_accept: float | None = None,
    threshold: float | None = None,
    channel: int | None = None,
) -> Decision:
    """`speaker` is a speaker file or its path. `audio` is a file in any form, (samples, rate) or features.

    `false_accept` is the share of impostors to let in, 1% by default. `threshold` takes its place.

    Example:
        if pycodec.verify("alice.spk", "attempt.wav", false_accept=0.001):
            print("welcome")
    """
    return Claim(speaker, ubm, Strictness(false_accept, threshold)).test(audio, channel)


class Verifier:
    """Verifies one stream of mono audio, in constant memory.

    Example:
        verifier = pycodec.Verifier("alice.spk", rate=8000)
        for chunk in chunks:
            verifier.feed(chunk)
        decision = verifier.finish()
    """

    def __init__(
        self,
        speaker: bytes | PathLike,
        rate: int,
        ubm: UbmLike = None,
        *,
        false_accept: float | None = None,
        threshold: float | None = None,
    ) -> None:
        from pycodec.pipeline.microphone import Microphone

        self._claim = Claim(speaker, ubm, Strictness(false_accept, threshold))
        self._microphone = Microphone(self._claim.ubm, rate, self._claim.attempt)
        self._use = SingleUse("Verifier")
        self._result: Result | None = None
        self._decision: Decision | None = None

    def feed(self, samples: "Chunk") -> Decision | None:
        """Takes a chunk of any size; bytes are little-endian 16-bit PCM. Returns the decision so far.

        That is None until 1.5 to 3 s of speech have ruled out a loop, and while the sound is unlike speech.
        """
        with self._use:
            self._use.check_unfinished()
            self._microphone.feed(samples)
            result = self._microphone.ear.running()
            if result != self._result:
                self._result = result
                self._decision = self._claim.judge(result) if result else None
            return self._decision

    def finish(self) -> Decision:
        """At the end of the audio: what `verify` would return or raise. It takes no more audio after this."""
        with self._use:
            self._use.finish()
            self._microphone.flush()
            return self._claim.judge(self._microphone.ear.final())
