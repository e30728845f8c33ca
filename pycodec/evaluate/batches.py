"""Scores a list of trials in chunks. A bad file is reported, and the rest are finished."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.decoding import AudioFile
from pycodec.codec import speaker as speaker_files
from pycodec.corpus.listing import Utterance
from pycodec.corpus.sources import Source
from pycodec.errors import Complain, Failure, PycodecError, attempt, naming
from pycodec.evaluate.trials import Trials
from pycodec.model.gmm import Floats
from pycodec.model.ubm import Ubm
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer
from pycodec.store.collection import label
from pycodec.support.ids import PathIndex
from pycodec.support.workers import Workers, chunked

Model = TypeVar("Model")
Places = NDArray[np.intp]

_NIST_SIDE_B = ":b"
# Models that fit both bounds go whole with every chunk, so that each worker expands them only once.
_SHARED_MODEL_BYTES = 2 << 20
_SHARED_MODEL_VALUES = 1 << 27


@dataclass(frozen=True)
class TrialScores:
    """One value a trial, NaN where it could not be scored. `files` are by place among the models."""

    score: Floats
    llr: Floats
    frames: Floats
    cosines: Floats
    files: dict[int, bytes]


@dataclass(frozen=True)
class Chunk(Generic[Model]):
    """Each test is a source, with the places in `models` of those that it meets."""

    models: tuple[Model, ...]
    tests: list[tuple[Source, Places]]


def segment_sources(
    segments: Sequence[str], utterances: Sequence[Utterance], complain: Complain
) -> list[Source | None]:
    names = PathIndex([utterance.name for utterance in utterances])
    two_sided = any(segment.endswith(_NIST_SIDE_B) for segment in segments)
    sources: list[Source | None] = [None] * len(segments)
    for at, segment in enumerate(segments):
        try:
            if (place := names.find(segment.removesuffix(_NIST_SIDE_B))) is None:
                raise PycodecError(f"the segment {segment!r} is not among the recordings")
        except PycodecError as error:
            complain(error)
            continue
        source = utterances[place].source
        if two_sided and isinstance(source, AudioFile):
            source = replace(source, channel=1 + segment.endswith(_NIST_SIDE_B))
        sources[at] = source
    return sources


def _model_files(
    ubm: Ubm, models: Sequence[str], speakers: Mapping[str, bytes], complain: Complain
) -> dict[int, bytes]:
    # A bank may hold a million names, so they are listed only if one is not found as it stands.
    stored = [] if all(model in speakers for model in models) else list(speakers)
    names = PathIndex(stored)
    files = {}
    for at, model in enumerate(models):
        try:
            name = model if (place := names.find(model)) is None else stored[place]
            if (data := speakers.get(name)) is None:
                raise PycodecError(f"the model {model!r} is not among the speakers")
            with naming(label(speakers, name)):
                speaker_files.check(data, ubm)
            files[at] = data
        except (PycodecError, OSError) as error:
            complain(error)
    return files


def map_segments(
    work: Callable[[Chunk[Model]], list[Floats | Failure]],
    trials: Trials,
    models: Mapping[int, Model],
    tests: Sequence[Source | None],
    workers: Workers,
    chunk_size: Callable[[int], int],
    send_all: bool = False,
) -> Iterator[tuple[Places, Floats | Failure]]:
    """Each segment's trials, with what `work` made of them. Trials that lack a model or a test are left out.

    `chunk_size` is given the number of segments. A chunk holds the models that it needs, unless `send_all`.
    """
    sources = {at: source for at, source in enumerate(tests) if source is not None}
    has_model = np.isin(np.arange(len(trials.models)), list(models))
    has_source = np.isin(np.arange(len(trials.segments)), list(sources))
    possible = np.flatnonzero(has_model[trials.model_index] & has_source[trials.segment_index])
    possible = possible[np.argsort(trials.segment_index[possible], kind="stable")]
    cuts = np.flatnonzero(np.diff(trials.segment_index[possible])) + 1
    by_segment = np.split(possible, cuts) if len(possible) else []
    groups = chunked(by_segment, chunk_size(len(by_segment)))

    def chunk_of(group: Sequence[Places]) -> Chunk[Model]:
        met = [trials.model_index[rows] for rows in group]
        sent = np.flatnonzero(has_model) if send_all else np.unique(np.concatenate(met))
        heard = [sources[int(trials.segment_index[rows[0]])] for rows in group]
        places = [np.searchsorted(sent, some) for some in met]
        return Chunk(tuple(models[at] for at in sent.tolist()), list(zip(heard, places, strict=True)))

    for group, results in zip(groups, workers.map(work, groups, "scoring", prepare=chunk_of), strict=True):
        yield from zip(group, results, strict=True)


@lru_cache(maxsize=1)
def _scorer(ubm: Ubm, exhaustive: bool, files: tuple[bytes, ...]) -> Scorer:
    return Scorer(ubm, files, exhaustive=exhaustive, threads=1)


def _score_chunk(ubm: Ubm, exhaustive: bool, chunk: Chunk[bytes]) -> list[Floats | Failure]:
    scorer = _scorer(ubm, exhaustive, chunk.models)

    def score(test: tuple[Source, Places]) -> Floats:
        source, places = test
        found = scorer.score_blocks(Recording(ubm, source, exhaustive=exhaustive), places)
        return np.stack([found.score, found.llr, np.full(len(places), found.frames), *found.cosines])

    return [attempt(score, test) for test in chunk.tests]


def score_trials(
    ubm: Ubm,
    speakers: Mapping[str, bytes],
    utterances: Sequence[Utterance],
    trials: Trials,
    workers: Workers,
    complain: Complain,
    exhaustive: bool = False,
) -> TrialScores:
    files = _model_files(ubm, trials.models, speakers, complain)
    sources = segment_sources(trials.segments, utterances, complain)
    few = (
        sum(map(len, files.values())) <= _SHARED_MODEL_BYTES
        and len(files) * ubm.means.size <= _SHARED_MODEL_VALUES
    )
    work = partial(_score_chunk, ubm, exhaustive)
    values = np.full((5, len(trials)), np.nan)
    for rows, result in map_segments(work, trials, files, sources, workers, workers.chunk_size, few):
        if isinstance(result, Exception):
            complain(result)
        else:
            values[:, rows] = result
    _scorer.cache_clear()
    return TrialScores(values[0], values[1], values[2], values[3:], files)
