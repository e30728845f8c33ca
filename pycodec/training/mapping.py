"""Trains feature mapping: a GMM for each channel, from the user's labels or from clustering."""

import math
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from itertools import groupby
from operator import add
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.decoding import AudioFile
from pycodec.corpus.listing import Utterance, by_speaker
from pycodec.errors import FormatError, PycodecError, naming
from pycodec.format.sections import Tag
from pycodec.model import em
from pycodec.model.adaptation import RELEVANCE, adapt_statistics, mean_shifts, statistics
from pycodec.model.assembly import assemble
from pycodec.model.feature_mapping import MOST_CHANNELS, map_features, mapping_section
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames
from pycodec.support.files import PathLike
from pycodec.support.ids import IdIndex
from pycodec.support.text import UTTERANCE, Column, read_table
from pycodec.support.workers import Workers, chunked
from pycodec.training.spool import Spool, Take

# A number of clusters, a file of lines `recording channel`, or the same as a mapping.
Channels = int | PathLike | Mapping[str, str]

_RECORDING = Column("recording", f"{UTTERANCE.titles}|rec(o|ording)?(id|name)?")
_CHANNEL = Column("channel", "(chan|channel|handset|mic|microphone|device|label)(id|name|type)?")
_COARSE_GAUSSIANS = 32
_COARSE_FRAMES = 50_000
_CLUSTERED_TAKES = 2000
_FRAMES_A_TAKE = 12_000
_TAKES_A_CHUNK = 8
_RESTARTS = 10
_PASSES = 30


def channels_named(text: str) -> Channels:
    """The command line's form: a number or a file."""
    return int(text) if text.removeprefix("-").isdecimal() else Path(text)


def _read_labels(path: PathLike) -> dict[str, str]:
    labels: dict[str, str] = {}
    for line, (name, channel) in read_table(path, (_RECORDING, _CHANNEL)):
        if labels.setdefault(name, channel) != channel:
            raise FormatError(f"{path}: line {line}: {name!r} already has the channel {labels[name]!r}")
    return labels


def _check_count(count: int) -> None:
    if not 2 <= count <= MOST_CHANNELS:
        raise PycodecError(f"feature mapping takes 2 to {MOST_CHANNELS} channels, not {count}")


def _matched(labels: Mapping[str, str], utterances: Sequence[Utterance]) -> dict[str, str]:
    ids = IdIndex(labels)
    channels = list(labels.values())
    found = {}
    _check_count(len(set(channels)))
    for utterance in utterances:
        place = ids.find(utterance.name)
        if place is None:
            place = ids.find(utterance.name.rpartition("/")[2])
        if place is not None:
            found[utterance.name] = channels[place]
    if absent := sorted(set(channels) - set(found.values())):
        raise PycodecError(
            f"no training recording has the channel {absent[0]!r}; recordings have ids such as"
            f" {utterances[0].name!r}"
        )
    return found


def checked(channels: Channels | None, utterances: Sequence[Utterance]) -> int | dict[str, str] | None:
    """A number of clusters, or each labelled recording's channel. It fails before any training is done."""
    if channels is None:
        return None
    if not all(isinstance(utterance.source, AudioFile) for utterance in utterances):
        raise PycodecError("feature mapping is part of the front end, so it needs audio, not features")
    if isinstance(channels, int):
        _check_count(channels)
        return channels
    if isinstance(channels, Mapping):
        return _matched(channels, utterances)
    with naming(channels):
        return _matched(_read_labels(channels), utterances)


def _k_means(points: Floats, count: int, random: np.random.Generator) -> NDArray[np.intp]:
    tries = []
    for _ in range(_RESTARTS):
        centres = random.choice(points, count, replace=False)
        for _ in range(_PASSES):
            costs = (centres**2).sum(1) - 2 * points @ centres.T
            nearest = costs.argmin(1)
            for cluster in np.unique(nearest):
                centres[cluster] = points[nearest == cluster].mean(0)
        tries.append((costs.min(1).sum(), nearest))
    clusters: NDArray[np.intp] = min(tries, key=lambda one: one[0])[1]
    return clusters


def _clustered(ubm: Ubm, spool: Spool, count: int, seed: int) -> list[list[Take]]:
    """Clusters how a recording differs from its speaker's others, or the clusters would be kinds of voice."""
    random = np.random.default_rng(seed)
    groups = [takes for takes in by_speaker(spool.takes).values() if len(takes) > 1]
    if (total := sum(map(len, groups))) < 2 * count:
        raise PycodecError(
            f"finding {count} channels needs {2 * count} recordings by speakers who have several, and there"
            f" are {total}; label the channels, or simulate some"
        )
    sample = ubm.units.features(spool.sample(_COARSE_FRAMES))
    coarse = assemble(em.fit(sample, _COARSE_GAUSSIANS, seed=seed), units=ubm.units)
    takes: list[Take] = []
    rows = []
    for at in random.permutation(len(groups)):
        step = math.ceil(len(groups[at]) / (2 * MOST_CHANNELS))
        group = groups[at][::step]
        heard = (statistics(coarse, spool.take(take, _FRAMES_A_TAKE)) for take in group)
        shifts = np.array([mean_shifts(coarse, one) * np.sqrt(coarse.weights)[:, None] for one in heard])
        rows.append((shifts - shifts.mean(0)).reshape(len(group), -1))
        takes += group
        if len(takes) >= _CLUSTERED_TAKES:
            break
    differences = np.concatenate(rows)
    directions = np.linalg.eigh(differences.T @ differences)[1][:, -count:]
    clusters = _k_means(differences @ directions, count, random)
    return [[takes[at] for at in np.flatnonzero(clusters == cluster)] for cluster in np.unique(clusters)]


def _labelled(spool: Spool, labels: Mapping[str, str]) -> list[list[Take]]:
    channels: dict[str, list[Take]] = {channel: [] for channel in sorted(set(labels.values()))}
    for name, takes in groupby(spool.takes, lambda take: take.name):
        if name in labels:
            # The first take has enough of the recording itself. Later ones may be simulated.
            channels[labels[name]].append(next(takes))
    if empty := [channel for channel, takes in channels.items() if not takes]:
        raise PycodecError(f"no recording of the channel {empty[0]!r} holds usable speech")
    return list(channels.values())


def _channel_model(ubm: Ubm, spool: Spool, takes: Sequence[Take], workers: Workers) -> Gmm:
    heard = workers.map(
        partial(statistics, ubm, squares=True),
        chunked(takes, _TAKES_A_CHUNK),
        prepare=lambda chunk: np.concatenate([spool.take(take, _FRAMES_A_TAKE) for take in chunk]),
    )
    return adapt_statistics(ubm, reduce(add, heard), RELEVANCE, weights=False, variances=True)


def _map_each(ubm: Ubm, recordings: Sequence[IntegerFrames]) -> list[IntegerFrames]:
    return [map_features(ubm, frames) for frames in recordings]


def add_mapping(
    ubm: Ubm, spool: Spool, channels: int | Mapping[str, str], seed: int, workers: Workers
) -> Ubm:
    """The UBM with its `FMAP` section, and so with a new id. The spool is mapped in place.

    Whatever is fitted afterwards thus sees the frames that enrolment and scoring will see.
    """
    if isinstance(channels, int):
        groups = _clustered(ubm, spool, channels, seed)
    else:
        groups = _labelled(spool, channels)
    models = (_channel_model(ubm, spool, takes, workers) for takes in groups)
    ubm = ubm.with_section(Tag.FEATURE_MAPPING, mapping_section(ubm, models))
    chunks = chunked(spool.takes, _TAKES_A_CHUNK)
    results = workers.map(
        partial(_map_each, ubm), chunks, "mapping", prepare=lambda chunk: [spool.take(take) for take in chunk]
    )
    for chunk, mapped in zip(chunks, results, strict=True):
        for take, frames in zip(chunk, mapped, strict=True):
            spool.overwrite(take, frames)
    return ubm
