"""Who is speaking? The best of many speakers must pass a threshold for that many tries."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from pycodec.corpus.sources import Source
from pycodec.errors import PycodecError
from pycodec.format.thresholds import UNREACHABLE
from pycodec.model.frontend import seconds
from pycodec.model.thresholds import Strictness
from pycodec.model.ubm import Ubm
from pycodec.native import ANY_SHIFTS, ShiftLimit
from pycodec.pipeline.ranking import Match, Models, Query, Voiceprints, best_voiceprints, sorted_by_kind
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import check_enough_for_models
from pycodec.store.collection import Speakers, groups_of, speakers_and_ubm
from pycodec.store.following import Change, follow
from pycodec.store.groups import Entry, Group, grouped
from pycodec.store.ubms import UbmLike
from pycodec.support.cores import cores_to_use
from pycodec.support.workers import open_workers

DEFAULT_TOP = 5
# Among more speakers than this, an Identifier passes over those who would need better shifts than are likely
# for their vector. Strangers' cosines have a deviation of about 0.04. bench/large_banks.py counts the misses.
MOST_SEARCHED_IN_FULL = 100_000
LIKELY_SHIFTS = ShiftLimit(base=0.15, rise=0.4)
# Expanded, a passing batch of mean-only speakers takes about this many bytes, and stays in the cache.
_PASSING_BATCH_BYTES = 1 << 21
_LARGEST_PASSING_BATCH = 1024
_SPEAKERS_A_VECTOR = 16
# An Identifier loads again only the batches that a change touches, and merges the small ones.
_LARGEST_KEPT_BATCH = 4096
_SMALLEST_KEPT_BATCH_BYTES = 1 << 17
# With fewer batches of voiceprints than this for each, a thread costs more than it saves.
_BATCHES_A_THREAD = 16

_Batch = Voiceprints | Models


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
class _Searched:
    """`matches` holds the best of some speakers."""

    matches: list[Match]
    speakers: int
    has_voiceprints: bool


@dataclass(frozen=True)
class _Loaded:
    """Every speaker at one moment. A query keeps its own while others load a change."""

    source: Mapping[str, bytes]
    ubm: Ubm
    batches: list[_Batch]
    speakers: int


def _search(query: Query, batches: Sequence[_Batch]) -> _Searched:
    prints = [batch for batch in batches if isinstance(batch, Voiceprints)]
    matches = best_voiceprints(prints, query)
    matches += [match for batch in batches if isinstance(batch, Models) for match in batch.best(query)]
    return _Searched(matches, sum(len(batch.group) for batch in batches), bool(prints))


def _check_top(top: int) -> None:
    if top < 1:
        raise PycodecError(f"the number of speakers to rank must be at least 1, not {top}")


def _decide(query: Query, parts: Sequence[_Searched], strictness: Strictness) -> Identification:
    """As on a device: each of N speakers gets 1/N of the false accepts, and the widest margin wins."""
    speakers = sum(part.speakers for part in parts)
    frames = len(query.speech.frames)
    if not speakers:
        return Identification(None, [], 0, seconds(frames))
    if not any(part.has_voiceprints for part in parts):
        check_enough_for_models(frames)
    thresholds = {kind: strictness.least_score(query.ubm, kind, speakers) for kind in (False, True)}
    candidates = [
        Candidate(match.name, match.score, match.llr, float(thresholds[match.is_normalised]))
        for part in parts
        for match in part.matches
    ]
    candidates.sort(key=lambda one: (one.threshold - one.score, one.name))
    best = candidates[0]
    name = best.name if best.score >= best.threshold else None
    return Identification(name, candidates[: query.top], speakers, seconds(frames))


class Identifier:
    """Loads the speakers once, and answers any number of queries, from any thread.

    `speakers` is a bank, a bank's or folder's path, or a mapping of names to speaker files. Each query sees
    a bank as it is then, whoever changed it. A folder is read again when a ranked speaker's file has changed.

    Among more than 100,000 voiceprints it passes over those who are very unlikely to be ranked, unless it is
    `exhaustive`. Either way, each score is `verify`'s.

    Example:
        identifier = pycodec.Identifier("staff.bank")
        name = identifier.identify("attempt.wav").name
    """

    def __init__(
        self, speakers: Speakers, ubm: UbmLike = None, *, threads: int | None = None, exhaustive: bool = False
    ) -> None:
        self._follower = follow(speakers, ubm)
        self._exhaustive = exhaustive
        self._threads = threads
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self._current()

    @property
    def ubm(self) -> Ubm:
        return self._current().ubm

    def __len__(self) -> int:
        return self._current().speakers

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
            in_full = self._exhaustive or loaded.speakers <= MOST_SEARCHED_IN_FULL
            query = Query(loaded.ubm, speech, top, ANY_SHIFTS if in_full else LIKELY_SHIFTS)
            found = _decide(query, self._search_all(query, loaded.batches), strictness)
            with self._lock:
                if self._follower.confirm(loaded.source, [candidate.name for candidate in found.candidates]):
                    return found

    def _current(self) -> _Loaded:
        with self._lock:
            self._follower.update(self._apply)
            assert self._loaded
            return self._loaded

    def _search_all(self, query: Query, batches: Sequence[_Batch]) -> list[_Searched]:
        """Models take their own threads. The voiceprints are shared out here."""
        prints = [batch for batch in batches if isinstance(batch, Voiceprints)]
        models = [batch for batch in batches if isinstance(batch, Models)]
        threads = max(1, min(cores_to_use(self._threads), len(prints) // _BATCHES_A_THREAD))
        with open_workers(threads) as workers:
            shares = [prints[first::threads] for first in range(threads)]
            return [*workers.map(partial(_search, query), shares), _search(query, models)]

    def _apply(self, change: Change) -> None:
        kept: list[_Batch] = []
        loose: list[Entry] = []
        for batch in self._loaded.batches if self._loaded else []:
            is_untouched = not change.gone or change.gone.isdisjoint(batch.group.names)
            if is_untouched and _is_large(batch.group):
                kept.append(batch)
            else:
                loose += [(name, data) for name, data in batch.group if name not in change.gone]
        loose += [entry for group in change.new_groups if not _is_large(group) for entry in group]
        groups = chain(filter(_is_large, change.new_groups), grouped(loose))
        kept += _batches(change.ubm, change.source, groups, _LARGEST_KEPT_BATCH, self._threads)
        self._loaded = _Loaded(change.source, change.ubm, kept, sum(len(batch.group) for batch in kept))


def _is_large(group: Group) -> bool:
    return len(group.files.data) >= _SMALLEST_KEPT_BATCH_BYTES


def _batches(
    ubm: Ubm, source: Mapping[str, bytes], groups: Iterable[Group], most_models: int, threads: int | None
) -> Iterator[_Batch]:
    for group in groups:
        prints, models = sorted_by_kind(ubm, source, group, most_models)
        yield from (Voiceprints(ubm, source, some) for some in prints)
        yield from (Models(ubm, source, some, threads) for some in models)


def _passing_batch_size(ubm: Ubm) -> int:
    vectors = max(1, _PASSING_BATCH_BYTES // (ubm.means.size * _SPEAKERS_A_VECTOR))
    return min(vectors * _SPEAKERS_A_VECTOR, _LARGEST_PASSING_BATCH)


def _search_in_passing(query: Query, source: Mapping[str, bytes], group: Group) -> list[_Searched]:
    batches = _batches(query.ubm, source, [group], _passing_batch_size(query.ubm), threads=1)
    return [_search(query, [batch]) for batch in batches]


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
    """One query, with an exhaustive `Identifier`'s answer. Speakers pass through in batches.

    Example:
        name = pycodec.identify("staff.bank", "attempt.wav").name
    """
    strictness = Strictness(false_accept, threshold)
    _check_top(top)
    with speakers_and_ubm(speakers, ubm) as (source, ubm), open_workers(threads) as workers:
        query = Query(ubm, Recording(ubm, audio, channel).read(), top)
        searched = workers.stream(partial(_search_in_passing, query, source), groups_of(source))
        parts = list(chain.from_iterable(searched))
    return _decide(query, parts, strictness)
