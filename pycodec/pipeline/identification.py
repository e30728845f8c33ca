"""Who is speaking? Every speaker is scored, and the best must pass a threshold for that many tries."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pycodec.corpus.sources import Source
from pycodec.errors import PycodecError
from pycodec.format.header import is_normalised
from pycodec.model.frontend import seconds
from pycodec.model.thresholds import DEFAULT_FALSE_ACCEPT, threshold_for
from pycodec.model.ubm import Ubm
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Block, Scorer, Scores
from pycodec.store.collection import label, open_speakers
from pycodec.store.ubms import UbmLike, as_ubm
from pycodec.support.files import PathLike
from pycodec.support.workers import open_workers

Speakers = Mapping[str, bytes] | PathLike
DEFAULT_TOP = 5
# Expanded, a batch of mean-only speakers takes about this many bytes, and stays in the cache.
_BATCH_VALUES = 1 << 21


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float
    llr: float
    threshold: float


@dataclass(frozen=True)
class Identification:
    """`name` is None, and the whole is false, if the speaker is unknown. `candidates` has the best first."""

    name: str | None
    candidates: list[Candidate]
    speakers: int
    speech_seconds: float

    def __bool__(self) -> bool:
        return self.name is not None


@dataclass(frozen=True)
class _Scored:
    names: Sequence[str]
    normalised: NDArray[np.bool_]
    scores: Scores


class _Loaded:
    def __init__(
        self, ubm: Ubm, source: Mapping[str, bytes], items: Sequence[tuple[str, bytes]], threads: int | None
    ) -> None:
        self.names, files = [name for name, _ in items], [data for _, data in items]
        self._normalised = np.array([is_normalised(data) for data in files], bool)
        self.scorer = Scorer(ubm, files, threads=threads, names=[label(source, name) for name in self.names])

    def score(self, speech: Block) -> _Scored:
        return _Scored(self.names, self._normalised, self.scorer.score_blocks([speech]))


def _opened(speakers: Speakers, ubm: Ubm) -> AbstractContextManager[Mapping[str, bytes]]:
    return open_speakers(speakers, ubm) if isinstance(speakers, str | os.PathLike) else nullcontext(speakers)


def _check_query(ubm: Ubm, false_accept: float, top: int) -> None:
    threshold_for(ubm, false_accept)
    if top < 1:
        raise PycodecError(f"the number of speakers to rank must be at least 1, not {top}")


def _decide(
    ubm: Ubm, parts: Sequence[_Scored], speech: Block, false_accept: float, top: int
) -> Identification:
    """As on a device: each of N speakers gets 1/N of the false accepts, and the widest margin wins."""
    names = [name for part in parts for name in part.names]
    heard = seconds(len(speech[0]))
    if not names:
        return Identification(None, [], 0, heard)
    score = np.concatenate([part.scores.score for part in parts])
    llr = np.concatenate([part.scores.llr for part in parts])
    raw, normalised = (
        threshold_for(ubm, false_accept / len(names), normalised=kind) for kind in (False, True)
    )
    threshold = np.where(np.concatenate([part.normalised for part in parts]), normalised, raw)
    order = np.argsort(threshold - score, kind="stable")[:top]
    ranked = [Candidate(names[at], float(score[at]), float(llr[at]), float(threshold[at])) for at in order]
    best = ranked[0]
    return Identification(best.name if best.score >= best.threshold else None, ranked, len(names), heard)


class Identifier:
    """Loads the speakers once, and answers any number of queries, from any thread.

    `speakers` maps names to speaker files, or is a bank's or folder's path. Later changes to it are not seen.

    Example:
        identifier = pycodec.Identifier("staff.bank")
        name = identifier.identify("attempt.wav").name
    """

    def __init__(self, speakers: Speakers, ubm: UbmLike = None, *, threads: int | None = None) -> None:
        self.ubm = as_ubm(ubm)
        with _opened(speakers, self.ubm) as source:
            self._loaded = _Loaded(self.ubm, source, list(source.items()), threads)

    def __len__(self) -> int:
        return len(self._loaded.names)

    def identify(
        self,
        audio: Source,
        *,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        top: int = DEFAULT_TOP,
        channel: int | None = None,
    ) -> Identification:
        """`false_accept` is the share of strangers who may be taken for any of the speakers."""
        _check_query(self.ubm, false_accept, top)
        speech = Recording(self.ubm, audio, channel).read()
        return _decide(self.ubm, [self._loaded.score(speech)], speech, false_accept, top)


def _score_batch(
    ubm: Ubm, source: Mapping[str, bytes], speech: Block, items: Sequence[tuple[str, bytes]]
) -> _Scored:
    return _Loaded(ubm, source, items, threads=1).score(speech)


def identify(
    speakers: Speakers,
    audio: Source,
    ubm: UbmLike = None,
    *,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    top: int = DEFAULT_TOP,
    channel: int | None = None,
    threads: int | None = None,
) -> Identification:
    """One query, with `Identifier`'s answer. Speakers pass through in batches, so a bank of any size fits.

    Example:
        name = pycodec.identify("staff.bank", "attempt.wav").name
    """
    ubm = as_ubm(ubm)
    _check_query(ubm, false_accept, top)
    with _opened(speakers, ubm) as source, open_workers(threads) as workers:
        speech = Recording(ubm, audio, channel).read()
        items, size = iter(source.items()), 16 * max(1, min(_BATCH_VALUES // ubm.means.size // 16, 64))
        batches: Iterator[list[tuple[str, bytes]]] = iter(lambda: list(islice(items, size)), [])
        parts = list(workers.stream(partial(_score_batch, ubm, source, speech), batches))
    return _decide(ubm, parts, speech, false_accept, top)
