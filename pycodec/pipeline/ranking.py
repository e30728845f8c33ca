"""Finds the best few of many speakers, with the scores that `verify` gives them."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from pycodec import native
from pycodec.codec.speaker import as_integers
from pycodec.errors import naming
from pycodec.format import header
from pycodec.model.ubm import Ubm
from pycodec.pipeline.scorer import Scorer, Tally
from pycodec.pipeline.speech_stream import Block
from pycodec.store.collection import label
from pycodec.store.groups import Group
from pycodec.support.batches import in_batches


class Match(NamedTuple):
    name: str
    score: float
    llr: float
    is_normalised: bool


def _best(matches: Iterable[Match], top: int) -> list[Match]:
    return heapq.nsmallest(top, matches, key=lambda match: (-match.score, match.name))


@dataclass(frozen=True)
class Query:
    """`limit` is the most that a speaker's shifts are taken to match, before they are read."""

    ubm: Ubm
    speech: Block
    top: int
    limit: native.ShiftLimit = native.ANY_SHIFTS

    @cached_property
    def voiceprint(self) -> native.Voiceprint:
        statistics = native.VoiceStatistics(self.ubm.core)
        statistics.add(*self.speech)
        return statistics.voiceprint()


@dataclass(frozen=True)
class _Labels:
    """Only an error needs one, so they are not made beforehand."""

    source: Mapping[str, bytes]
    names: Sequence[str]

    def __getitem__(self, place: int) -> str:
        return label(self.source, self.names[place])


class Voiceprints:
    """A group of voiceprints, loaded."""

    def __init__(self, ubm: Ubm, source: Mapping[str, bytes], group: Group) -> None:
        self.group = group
        self.gallery = native.Gallery(ubm.core, group.files, _Labels(source, group.names))


class Models:
    """A group of speakers that are scored frame by frame, loaded."""

    def __init__(self, ubm: Ubm, source: Mapping[str, bytes], group: Group, threads: int | None) -> None:
        self.group = group
        files = list(group.files)
        labels = [label(source, name) for name in group.names]
        self._scorer = Scorer(ubm, files, threads=threads, names=labels)
        self._normalised = np.array(list(map(header.is_normalised, files)), bool)

    def best(self, query: Query) -> Iterator[Match]:
        """The best raw speakers and the best normalised ones, since their thresholds differ."""
        tally = Tally(self._scorer)
        tally.add(query.speech)
        found = tally.scores()
        if found.frames < native.MIN_FRAMES:
            # Only a voiceprint can be judged on a word.
            found.score[:] = native.LOWEST_SCORE
        for is_normalised in False, True:
            places = np.flatnonzero(self._normalised == is_normalised)
            if len(places) > query.top:
                scores = found.score[places]
                places = places[scores >= np.partition(scores, -query.top)[-query.top]]
            matches = (
                Match(self.group.names[at], float(found.score[at]), float(found.llr[at]), is_normalised)
                for at in places
            )
            yield from _best(matches, query.top)


def best_voiceprints(batches: Sequence[Voiceprints], query: Query) -> list[Match]:
    if not batches:
        return []
    galleries = [batch.gallery for batch in batches]
    found = native.best_matches(galleries, query.voiceprint, query.top, query.limit)
    matches = (
        Match(batches[at].group.names[place], score, llr, True)
        for at, some in found.items()
        for place, score, llr in zip(
            some.places.tolist(), some.score.tolist(), some.llr.tolist(), strict=True
        )
    )
    return _best(matches, query.top)


def sorted_by_kind(
    ubm: Ubm, source: Mapping[str, bytes], group: Group, most_models: int
) -> tuple[list[Group], list[Group]]:
    """The voiceprints, as the core takes them, and the other speakers in groups of up to `most_models`."""
    is_voiceprint, is_float = header.voiceprints_and_floats(group.files)
    if is_voiceprint.all() and not is_float.any():
        return [group], []
    prints = []
    for name, data in compress(group, is_voiceprint):
        with naming(label(source, name)):
            prints.append((name, as_integers(data, ubm)))
    models = list(map(Group.of, in_batches(compress(group, ~is_voiceprint), most_models)))
    return [Group.of(prints)] if prints else [], models
