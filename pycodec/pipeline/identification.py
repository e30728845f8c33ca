"""Who is speaking? Every speaker is scored, and the best must pass a threshold for that many tries."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from pycodec.corpus.sources import Source
from pycodec.errors import PycodecError
from pycodec.format.header import is_normalised
from pycodec.format.thresholds import UNREACHABLE
from pycodec.model.frontend import seconds
from pycodec.model.thresholds import Strictness
from pycodec.model.ubm import Ubm
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer, Scores
from pycodec.pipeline.speech_stream import Block
from pycodec.store.collection import Speakers, label, speakers_and_ubm
from pycodec.store.following import Change, Entry, follow
from pycodec.store.ubms import UbmLike
from pycodec.support.workers import open_workers

DEFAULT_TOP = 5
# Expanded, a passing batch of mean-only speakers takes about this many bytes, and stays in the cache.
_PASSING_BATCH_BYTES = 1 << 21
_LARGEST_PASSING_BATCH = 1024
_SPEAKERS_A_VECTOR = 16
# An Identifier loads again only the batches that a change touches, and merges the small ones.
_LARGEST_KEPT_BATCH = 4096
_SMALLEST_KEPT_BATCH = 256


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

    @property
    def only_ranked(self) -> bool:
        """Whether nobody could have been named, for lack of a calibration or a threshold."""
        return any(one.threshold == UNREACHABLE for one in self.candidates[:1])


@dataclass(frozen=True)
class _Scored:
    names: Sequence[str]
    normalised: NDArray[np.bool_]
    scores: Scores


class _Batch:
    """Some speakers, loaded for scoring."""

    def __init__(
        self, ubm: Ubm, source: Mapping[str, bytes], entries: Sequence[Entry], threads: int | None
    ) -> None:
        self.names = [name for name, _ in entries]
        self.files = [data for _, data in entries]
        labels = [label(source, name) for name in self.names]
        self._scorer = Scorer(ubm, self.files, threads=threads, names=labels)
        self._normalised = np.array([is_normalised(data) for data in self.files], bool)

    def score(self, speech: Block) -> _Scored:
        return _Scored(self.names, self._normalised, self._scorer.score_blocks([speech]))


@dataclass(frozen=True)
class _Loaded:
    """Every speaker at one moment. A query keeps its own while others load a change."""

    source: Mapping[str, bytes]
    ubm: Ubm
    batches: list[_Batch]


def _in_batches(entries: Iterable[Entry], size: int) -> Iterator[list[Entry]]:
    remaining = iter(entries)
    while batch := list(islice(remaining, size)):
        yield batch


def _check_top(top: int) -> None:
    if top < 1:
        raise PycodecError(f"the number of speakers to rank must be at least 1, not {top}")


def _decide(
    ubm: Ubm, parts: Sequence[_Scored], speech: Block, strictness: Strictness, top: int
) -> Identification:
    """As on a device: each of N speakers gets 1/N of the false accepts, and the widest margin wins."""
    names = [name for part in parts for name in part.names]
    heard = seconds(len(speech.frames))
    if not names:
        return Identification(None, [], 0, heard)
    score = np.concatenate([part.scores.score for part in parts])
    llr = np.concatenate([part.scores.llr for part in parts])
    threshold = np.where(
        np.concatenate([part.normalised for part in parts]),
        strictness.least_score(ubm, True, len(names)),
        strictness.least_score(ubm, False, len(names)),
    )
    order = np.argsort(threshold - score, kind="stable")[:top]
    ranked = [Candidate(names[at], float(score[at]), float(llr[at]), float(threshold[at])) for at in order]
    best = ranked[0]
    name = best.name if best.score >= best.threshold else None
    return Identification(name, ranked, len(names), heard)


class Identifier:
    """Loads the speakers once, and answers any number of queries, from any thread.

    `speakers` is a bank, a bank's or folder's path, or a mapping of names to speaker files. Each query sees
    a bank as it is then, whoever changed it. A folder is read again when a ranked speaker's file has changed.

    Example:
        identifier = pycodec.Identifier("staff.bank")
        name = identifier.identify("attempt.wav").name
    """

    def __init__(self, speakers: Speakers, ubm: UbmLike = None, *, threads: int | None = None) -> None:
        self._follower = follow(speakers, ubm)
        self._threads = threads
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self._current()

    @property
    def ubm(self) -> Ubm:
        return self._current().ubm

    def __len__(self) -> int:
        return sum(len(batch.names) for batch in self._current().batches)

    def identify(
        self,
        audio: Source,
        *,
        false_accept: float | None = None,
        threshold: float | None = None,
        top: int = DEFAULT_TOP,
        channel: int | None = None,
    ) -> Identification:
        """`false_accept` is the share of strangers who may be taken for any of the speakers.

        `threshold` takes its place, and does not rise with their number.
        """
        heard_with = self.ubm
        strictness = Strictness(false_accept, threshold)
        _check_top(top)
        speech = Recording(heard_with, audio, channel).read()
        while True:
            loaded = self._current()
            if loaded.ubm.id != heard_with.id:
                raise PycodecError("the speakers were moved to another UBM during this query; try again")
            parts = [batch.score(speech) for batch in loaded.batches]
            found = _decide(loaded.ubm, parts, speech, strictness, top)
            with self._lock:
                if self._follower.confirm(loaded.source, [candidate.name for candidate in found.candidates]):
                    return found

    def _current(self) -> _Loaded:
        with self._lock:
            self._follower.update(self._apply)
            assert self._loaded
            return self._loaded

    def _apply(self, change: Change) -> None:
        kept: list[_Batch] = []
        loose: list[Entry] = []
        for batch in self._loaded.batches if self._loaded else []:
            if len(batch.names) >= _SMALLEST_KEPT_BATCH and change.gone.isdisjoint(batch.names):
                kept.append(batch)
            else:
                entries = zip(batch.names, batch.files, strict=True)
                loose += [(name, data) for name, data in entries if name not in change.gone]
        batches = _in_batches(chain(loose, change.new), _LARGEST_KEPT_BATCH)
        loaded = [_Batch(change.ubm, change.source, part, self._threads) for part in batches]
        self._loaded = _Loaded(change.source, change.ubm, kept + loaded)


def _passing_batch_size(ubm: Ubm) -> int:
    vectors = max(1, _PASSING_BATCH_BYTES // (ubm.means.size * _SPEAKERS_A_VECTOR))
    return min(vectors * _SPEAKERS_A_VECTOR, _LARGEST_PASSING_BATCH)


def _score_batch(ubm: Ubm, source: Mapping[str, bytes], speech: Block, entries: Sequence[Entry]) -> _Scored:
    return _Batch(ubm, source, entries, threads=1).score(speech)


def identify(
    speakers: Speakers,
    audio: Source,
    ubm: UbmLike = None,
    *,
    false_accept: float | None = None,
    threshold: float | None = None,
    top: int = DEFAULT_TOP,
    channel: int | None = None,
    threads: int | None = None,
) -> Identification:
    """One query, with `Identifier`'s answer. Speakers pass through in batches, so a bank of any size fits.

    Example:
        name = pycodec.identify("staff.bank", "attempt.wav").name
    """
    strictness = Strictness(false_accept, threshold)
    _check_top(top)
    with speakers_and_ubm(speakers, ubm) as (source, ubm), open_workers(threads) as workers:
        speech = Recording(ubm, audio, channel).read()
        batches = _in_batches(source.items(), _passing_batch_size(ubm))
        parts = list(workers.stream(partial(_score_batch, ubm, source, speech), batches))
    return _decide(ubm, parts, speech, strictness, top)
