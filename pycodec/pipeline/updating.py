"""New speech for a speaker whose earlier audio is gone."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from pycodec import native
from pycodec.codec import alignment, compact, voiceprint
from pycodec.codec import speaker as speaker_files
from pycodec.codec.speaker import Codec
from pycodec.errors import OtherVoiceError, PycodecError, TooLittleSpeechError, naming
from pycodec.format import layouts
from pycodec.format.header import Enrolment, Header, is_float, is_normalised, is_voiceprint, payload_of
from pycodec.model.adaptation import shifted
from pycodec.model.gmm import Floats
from pycodec.model.thresholds import Strictness
from pycodec.model.ubm import Ubm
from pycodec.pipeline.evidence import Evidence, Method, Speaker
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.verification import Claim
from pycodec.store.bank_file import is_bank
from pycodec.store.collection import one_speaker
from pycodec.store.ubms import UbmLike, as_ubm, bundled_ubm_of, default_ubm, ubm_of_speakers
from pycodec.support.files import PathLike

# One of several recordings has less speech than the whole, so less is asked of it.
_FALSE_ACCEPT_OF_A_PART = 0.1


@dataclass(frozen=True)
class Update:
    """A stored speaker, its own UBM, and how well new speech must match it."""

    data: bytes
    label: str
    ubm: Ubm
    strictness: Strictness

    def method_for(self, ubm: Ubm, asked: Method) -> Method:
        """A speaker that stays with its UBM stays the same kind of model."""
        if ubm.id != self.ubm.id:
            return asked
        with naming(self.label):
            model = speaker_files.decode(self.data, ubm)
            means_only = model.means.shape == ubm.means.shape and alignment.differs_only_in_means(model, ubm)
            if not (means_only and asked.adapts_only_means):
                raise PycodecError("only a model whose means alone are adapted can be updated")
            if not Header.read(self.data).frames:
                raise PycodecError(
                    "it does not say how much speech it was made from, so it cannot be updated"
                )
            if is_normalised(self.data) and not asked.compensate:
                raise PycodecError("it is compensated, and an update cannot make it plain")
        return replace(asked, compensate=is_normalised(self.data))

    def codec_for(self, ubm: Ubm, asked: Codec) -> Codec:
        """By default the file stays of its size and kind, so that it fits wherever it did."""
        if asked != Codec():
            return asked
        if is_float(self.data):
            return Codec(uncompressed=True)
        is_lloyd_max = Header.read(self.data).codec == "lloyd-max" and not is_voiceprint(self.data)
        if is_lloyd_max and ubm.id == self.ubm.id:
            moved = self.ubm.shifts_to(speaker_files.decode(self.data, self.ubm)).any(1)
            bits = layouts.parse(layouts.LLOYD, payload_of(self.data)).bits
            return Codec(bits, max(1, int(moved.sum())))
        return Codec(size=max(len(self.data), compact.SMALLEST_FILE))

    def applied(self, evidence: Evidence) -> Speaker:
        """On another UBM, the earlier speech only vouches for the new."""
        stays = evidence.ubm.id == self.ubm.id
        new = evidence.speaker(adding=stays)
        if len(evidence.recordings) > 1:
            self._check_each(evidence)
        if stays and is_voiceprint(self.data):
            return self._merged_voiceprint(new)
        if not self._passes(evidence.recordings, self.strictness):
            raise self._refusal()
        return self._merged_means(new) if stays else new

    def _refusal(self, speech: object = "the speech") -> OtherVoiceError:
        return OtherVoiceError(f"{speech} does not pass as {self.label}, so nothing was added")

    def _passes(self, recordings: list[Recording], strictness: Strictness) -> bool:
        claim = Claim(self.data, self.ubm, strictness, self.label)
        blocks = (block for recording in recordings for block in recording.again(self.ubm))
        return claim.decide(claim.scorer.score_blocks(blocks)).accepted

    def _check_each(self, evidence: Evidence) -> None:
        """A stranger's recording must not pass on the strength of the owner's beside it."""
        strictness = self.strictness
        if strictness.threshold is None:
            strictness = Strictness(max(strictness.false_accept or 0, _FALSE_ACCEPT_OF_A_PART))
        for recording in evidence.recordings:
            # One that is too short for this speaker's UBM to judge counts only in the whole.
            with suppress(TooLittleSpeechError):
                if not self._passes([recording], strictness):
                    raise self._refusal(recording)

    def _merged_voiceprint(self, new: Speaker) -> Speaker:
        """The core checks and merges, as it does on a device, with the threshold that was asked for."""
        core = native.CoreUbm(self.ubm.device_bytes(self.strictness.required_score(self.ubm)))
        heard = voiceprint.from_model(new.model, self.ubm, new.enrolment)
        later = native.Voiceprint.of(core, heard.shifts_q6, heard.vector, heard.frames)
        stored = speaker_files.as_integers(self.data, self.ubm)
        try:
            merged = later.merged_with(stored)
        except OtherVoiceError:
            raise self._refusal() from None
        enrolment = Enrolment(merged.frames, True, merged.vector)
        return replace(new, model=voiceprint.model_of(merged, self.ubm), enrolment=enrolment)

    def _merged_means(self, new: Speaker) -> Speaker:
        """MAP of both at once, taking each Gaussian's share of the frames to be its weight."""
        ubm = self.ubm
        relevance = new.method.relevance_for(ubm)

        def trust(frames: int) -> Floats:
            counts: Floats = frames * ubm.weights / ubm.weights.sum()
            return counts[:, np.newaxis] + relevance

        earlier = Header.read(self.data).frames
        later = new.enrolment.frames
        sums = trust(earlier) * ubm.shifts_to(speaker_files.decode(self.data, ubm))
        sums += trust(later) * ubm.shifts_to(new.model)
        model = shifted(ubm, sums / trust(earlier + later))
        return replace(new, model=model, enrolment=replace(new.enrolment, frames=earlier + later))


def plan_update(
    speaker: bytes | PathLike, name: str | None, given: UbmLike, strictness: Strictness
) -> tuple[Update, Ubm]:
    """Also returns the UBM to enrol with: `given`, or else the speaker's bank's, or else the default."""
    ubm = default_ubm() if given is None else as_ubm(given)
    if not isinstance(speaker, str | os.PathLike):
        data = bytes(speaker)
        label = "the stored speaker"
    else:
        data, label, own = one_speaker(speaker, name, None if is_bank(speaker) else ubm)
        if is_bank(speaker) and (given is None or own.id != ubm.id):
            return Update(data, label, own, strictness), own if given is None else ubm
    with naming(label):
        bundled = bundled_ubm_of(data)
        is_moving = bundled is not None and bundled.id != ubm.id
        own = ubm_of_speakers([data]) if given is None or is_moving else ubm
        speaker_files.check(data, own)
    return Update(data, label, own, strictness), ubm
