"""Recordings to speaker files, one speaker or many."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from pycodec import native
from pycodec.codec.speaker import Codec
from pycodec.corpus.listing import Utterance
from pycodec.corpus.sources import Source
from pycodec.errors import AudioError, Failure, OtherVoiceError, Remedy, attempt, naming
from pycodec.model.frontend import seconds
from pycodec.model.ubm import Ubm
from pycodec.pipeline import one_voice
from pycodec.pipeline.evidence import ENOUGH_SECONDS, ENOUGH_TAKES, Evidence, Method
from pycodec.pipeline.one_voice import Voice
from pycodec.pipeline.recording import Recording
from pycodec.store.ubms import default_id, default_ubm

if TYPE_CHECKING:
    from pycodec.pipeline.updating import Update
    from pycodec.support.workers import Workers

NOTABLE_CLIPPING = 0.001
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Enrolled:
    """How an enrolment went. `skipped` says which recordings held too little speech, and were left out."""

    name: str
    data: bytes = field(repr=False)
    speech_seconds: float
    enough: bool
    clipped_share: float
    skipped: list[str]


@dataclass(frozen=True)
class Recipe:
    """How to enrol. With `same_speaker`, the caller vouches that all the recordings are of one person."""

    ubm: Ubm
    method: Method
    codec: Codec
    channel: int | None = None
    same_speaker: bool = False


@dataclass(frozen=True)
class Speech:
    """One speaker's recordings. Where they came from several subfolders, `folders` has each one's."""

    name: str
    sources: Sequence[Source]
    folders: Sequence[str] = ()


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_NAMES_SHOWN])
    return f"{shown} and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else shown


def _several_people(evidence: str) -> OtherVoiceError:
    return OtherVoiceError(f"this is not one person's speech: {evidence}", remedy=Remedy.ONE_PERSON)


def speech_of(name: str, found: Sequence[Utterance | Source], same_speaker: bool = False) -> Speech:
    """It refuses a listing that names several speakers. Subfolders may instead be one person's occasions."""
    sources = [one.source if isinstance(one, Utterance) else one for one in found]
    listed = [one for one in found if isinstance(one, Utterance)]
    stated = sorted({one.speaker for one in listed if one.is_stated})
    if len(stated) > 1 and not same_speaker:
        raise _several_people(f"the utt2spk of {name} names {_some(stated)}")
    folders = [one.subfolder if isinstance(one, Utterance) else "" for one in found]
    return Speech(name, sources, folders if len(set(folders) - {""}) > 1 else ())


def _voiceprints(evidence: Evidence) -> dict[Recording, native.Voiceprint]:
    """Each recording's, by the default UBM. Another UBM's features give none."""
    if evidence.ubm.id == default_id() and evidence.voiceprints:
        return evidence.voiceprints
    judged = {}
    for recording in evidence.recordings:
        with suppress(AudioError):
            statistics = native.VoiceStatistics(default_ubm().core)
            for block in recording.again(default_ubm()):
                statistics.add(*block)
            judged[recording] = statistics.voiceprint()
    return judged


def _check_one_voice(evidence: Evidence, folders: Mapping[Recording, str]) -> None:
    prints = _voiceprints(evidence)
    split = one_voice.widest_split([Voice(str(recording), made) for recording, made in prints.items()])
    if split and split.score < one_voice.OTHER_VOICE:
        raise _several_people(f"the voice in {_some(split.odd)} is unlike the rest")
    names = sorted({folders[recording] for recording in evidence.recordings if folders.get(recording)})
    if len(names) < 2:
        return
    groups = {name: [made for one, made in prints.items() if folders[one] == name] for name in names}
    voices = [Voice(name, one_voice.mean_voiceprint(group)) for name, group in groups.items() if group]
    split = one_voice.widest_split(voices, listed=True)
    if not split:
        raise _several_people(f"subfolders name speakers, and there are {_some(names)}")
    if split.score < one_voice.OTHER_VOICE:
        raise _several_people(f"the voice in {_some(split.odd)} is unlike the other subfolders'")


def enrol_one(recipe: Recipe, speech: Speech, update: "Update | None" = None) -> Enrolled:
    ubm = recipe.ubm
    method = update.method_for(ubm, recipe.method) if update else recipe.method
    codec = update.codec_for(ubm, recipe.codec) if update else recipe.codec
    recordings = [Recording(ubm, source, recipe.channel) for source in speech.sources]
    checks_voices = len(recordings) > 1 and not recipe.same_speaker
    evidence = Evidence(ubm, method, keep_voiceprints=checks_voices)
    evidence.listen(recordings)
    with naming(recordings[0] if len(recordings) == 1 else speech.name):
        if checks_voices:
            _check_one_voice(evidence, dict(zip(recordings, speech.folders, strict=False)))
        speaker = update.applied(evidence) if update else evidence.speaker()
        data = speaker.encode(codec)
    speech_seconds = seconds(speaker.enrolment.frames)
    has_takes = method.makes_voiceprints(ubm) and len(evidence.recordings) >= ENOUGH_TAKES
    enough = has_takes or speech_seconds >= ENOUGH_SECONDS
    return Enrolled(speech.name, data, speech_seconds, enough, evidence.clipped_share, evidence.skipped)


def enrol_each(
    recipe: Recipe, speakers: Mapping[str, Sequence[Utterance]], workers: "Workers"
) -> Iterator[Enrolled | Failure]:
    each = [Speech(name, [one.source for one in utterances]) for name, utterances in speakers.items()]
    work = partial(attempt, partial(enrol_one, recipe))
    return workers.each(work, each, workers.chunk_size(len(each)), "enrolling")
