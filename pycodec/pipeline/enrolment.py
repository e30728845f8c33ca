"""Recordings to speaker files, one speaker or many."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from pycodec.codec.speaker import Codec
from pycodec.corpus.listing import Utterance
from pycodec.corpus.sources import Source
from pycodec.errors import Failure, attempt, naming
from pycodec.model.frontend import seconds
from pycodec.model.ubm import Ubm
from pycodec.pipeline.evidence import Evidence, Method
from pycodec.pipeline.recording import Recording

if TYPE_CHECKING:
    from pycodec.support.workers import Workers

NOTABLE_CLIPPING = 0.001


@dataclass(frozen=True)
class Enrolled:
    name: str
    data: bytes
    speech_seconds: float
    clipped_share: float
    skipped: list[str]


def enrol_one(
    ubm: Ubm, method: Method, codec: Codec, named: tuple[str, Sequence[Source]], channel: int | None = None
) -> Enrolled:
    """`named` is a name and its recordings."""
    name, sources = named
    evidence, recordings = Evidence(ubm, method), [Recording(ubm, source, channel) for source in sources]
    evidence.listen(recordings)
    with naming(recordings[0] if len(recordings) == 1 else name):
        data = evidence.speaker().encode(codec)
    return Enrolled(name, data, seconds(evidence.frames), evidence.clipped_share, evidence.skipped)


def enrol_each(
    ubm: Ubm, method: Method, codec: Codec, speakers: Mapping[str, Sequence[Utterance]], workers: "Workers"
) -> Iterator[Enrolled | Failure]:
    named = [(name, [one.source for one in utterances]) for name, utterances in speakers.items()]
    work = partial(attempt, partial(enrol_one, ubm, method, codec))
    return workers.each(work, named, workers.chunk_size(len(named)), "enrolling")
