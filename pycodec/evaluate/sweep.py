"""Error against size: each speaker is adapted once and each test is read once, for all the codec settings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pycodec.codec.speaker import TUNING_NEEDS_BITS, Codec
from pycodec.corpus.sources import Source
from pycodec.errors import Complain, Failure, PycodecError, TooLittleSpeechError, attempt, naming
from pycodec.evaluate.batches import Chunk, map_segments
from pycodec.evaluate.summary import Summary, summarize
from pycodec.evaluate.sweep_sets import TrialSet
from pycodec.evaluate.trials import Trials
from pycodec.model.gmm import Floats
from pycodec.model.thresholds import Strictness
from pycodec.model.ubm import Ubm
from pycodec.pipeline.evidence import Evidence, Method
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer
from pycodec.support.workers import Workers

FLOAT = Codec(uncompressed=True)
DEFAULT_SIZES = (128, 255, 512, 1024, 2048)
DEFAULT_BITS = (1, 2, 3, 5)
# The 2003 paper's choice: 768 Gaussians of 2048.
_CAPPED_SHARE = 3 / 8
_CAPPED_BITS = (1, 3)
# A chunk's frames are held at once, while its models are expanded for one setting after another.
_MOST_SEGMENTS_A_CHUNK = 48
_MOST_SPEAKERS_A_CHUNK = 16

Files = list[bytes]


def grid(
    ubm: Ubm,
    sizes: Iterable[int] = (),
    bits: Iterable[int] = (),
    caps: Iterable[int | None] = (),
    epsilon: float | None = None,
) -> list[Codec]:
    """The compact codec at each size, and Lloyd-Max at each number of bits with each cap; or a default."""
    sizes = list(sizes)
    bits = list(bits)
    caps = list(caps)
    if not bits and (caps or epsilon is not None):
        raise PycodecError(TUNING_NEEDS_BITS)
    pairs = [(count, cap) for cap in caps or [None] for count in bits]
    if not sizes and not bits:
        cap = max(1, round(_CAPPED_SHARE * ubm.components))
        sizes = list(DEFAULT_SIZES)
        pairs = [*((count, None) for count in DEFAULT_BITS), *((count, cap) for count in _CAPPED_BITS)]
    return [Codec(size=size) for size in sizes] + [Codec(count, cap, epsilon) for count, cap in pairs]


@dataclass(frozen=True, eq=False)
class Row:
    """One setting. Sizes are of whole files; `scores` has one value a trial, NaN for a rejection."""

    codec: Codec
    mean_bytes: float
    most_bytes: int
    summary: Summary
    correlation: float | None
    scores: Floats

    @property
    def family(self) -> str:
        if self.codec.uncompressed:
            return "float"
        return "lloyd-max" if self.codec.bits else "compact"

    @property
    def label(self) -> str:
        codec = self.codec
        if not codec.bits:
            return f"{codec.size} bytes" if codec.size else self.family
        parts = ["1 bit" if codec.bits == 1 else f"{codec.bits} bits"]
        if codec.max_components:
            parts.append(f"max {codec.max_components}")
        if codec.route:
            parts.append(codec.route)
        return ", ".join(parts)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The first row is the float reference. `trials` are those that count; `left_out` more were drawn."""

    name: str
    ubm: Ubm
    trials: Trials
    seed: int | None
    left_out: int
    rows: list[Row]

    @property
    def rejected(self) -> int:
        """Trials without a score."""
        return int(np.isnan(self.rows[0].scores).sum())


def _enrol(
    ubm: Ubm, method: Method, codecs: Sequence[Codec], model: tuple[str, list[Source]]
) -> tuple[Files, list[Failure]]:
    """A file for each codec, from the recordings that can be used; or none."""
    name, sources = model
    evidence = Evidence(ubm, method)
    files = []
    failures: list[Failure] = []
    for source in sources:
        try:
            evidence.listen([Recording(ubm, source)])
        except (PycodecError, OSError) as error:
            failures.append(error)
    try:
        if evidence.frames:
            with naming(f"the model {name!r}"):
                speaker = evidence.speaker()
                files = [speaker.encode(codec) for codec in codecs]
    except PycodecError as error:
        failures.append(error)
    return files, failures


def _score(ubm: Ubm, chunk: Chunk[Files]) -> list[Floats | Failure]:
    """For each test, [settings, its trials]. A model is its file for every setting."""
    heard = [attempt(lambda one: Recording(ubm, one).read(), source) for source, _ in chunk.tests]
    tables = [np.empty((len(chunk.models[0]), len(places))) for _, places in chunk.tests]
    for setting, files in enumerate(zip(*chunk.models, strict=True)):
        scorer = Scorer(ubm, files, threads=1)
        for block, (_, places), table in zip(heard, chunk.tests, tables, strict=True):
            if not isinstance(block, Exception):
                table[setting] = scorer.score_blocks([block], places).score
    return [one if isinstance(one, Exception) else table for one, table in zip(heard, tables, strict=True)]


def _score_all(
    ubm: Ubm, trial_set: TrialSet, models: dict[int, Files], workers: Workers, complain: Complain
) -> tuple[Floats, NDArray[np.bool_]]:
    """[settings, trials], and which trials were tried: scored, or refused for lack of speech."""

    def chunk_size(segments: int) -> int:
        return min(max(1, math.ceil(segments / (2 * workers.count))), _MOST_SEGMENTS_A_CHUNK)

    trials = trial_set.trials
    settings = len(next(iter(models.values())))
    scores = np.full((settings, len(trials)), np.nan)
    tried = np.zeros(len(trials), bool)
    outcomes = map_segments(partial(_score, ubm), trials, models, trial_set.tests, workers, chunk_size)
    for rows, result in outcomes:
        if isinstance(result, Exception):
            complain(result)
            tried[rows] = isinstance(result, TooLittleSpeechError)
        else:
            scores[:, rows] = result
            tried[rows] = True
    return scores, tried


def _correlation(scores: Floats, reference: Floats) -> float | None:
    pairs = np.stack([scores, reference])[:, np.isfinite(reference)]
    return float(np.corrcoef(*pairs).flat[1]) if np.ptp(pairs, axis=1).all() else None


def sweep(
    ubm: Ubm,
    trial_set: TrialSet,
    codecs: Iterable[Codec],
    workers: Workers,
    complain: Complain,
    *,
    method: Method | None = None,
    strictness: Strictness | None = None,
) -> Sweep:
    """Gives what `enroll`, `score` and `eval` would, for float and then for each codec."""
    settings = list(dict.fromkeys([FLOAT, *codecs]))
    method = method or Method()
    trials = trial_set.trials
    threshold = (strictness or Strictness()).least_score(ubm, method.compensates(ubm))
    speakers = list(zip(trials.models, trial_set.enrolments, strict=True))
    at_once = min(workers.chunk_size(len(speakers)), _MOST_SPEAKERS_A_CHUNK)
    models = {}
    enrolled = workers.each(partial(_enrol, ubm, method, settings), speakers, at_once, "enrolling")
    for at, (files, failures) in enumerate(enrolled):
        for failure in failures:
            complain(failure)
        if files:
            models[at] = files
    with naming(trial_set.name):
        if not models:
            raise PycodecError("none of the speakers could be enrolled")
        scores, tried = _score_all(ubm, trial_set, models, workers, complain)
        if np.isnan(scores[0]).all():
            raise PycodecError("none of the trials could be scored")
        if trial_set.seed is not None and not tried.all():
            # A list's trials all count, as in `eval`. Drawn ones need not: a broken file is no codec's fault.
            trials = replace(
                trials,
                model_index=trials.model_index[tried],
                segment_index=trials.segment_index[tried],
                is_target=trials.labels[tried],
            )
            scores = scores[:, tried]
        summarise = partial(summarize, trials=trials, speakers=trial_set.speakers, threshold=threshold)
        summaries = list(workers.map(summarise, list(scores), "measuring"))
    sizes = np.array([[len(data) for data in files] for files in models.values()]).T
    rows = [
        Row(codec, float(size.mean()), int(size.max()), summary, _correlation(values, scores[0]), values)
        for codec, size, summary, values in zip(settings, sizes, summaries, scores, strict=True)
    ]
    return Sweep(trial_set.name, ubm, trials, trial_set.seed, len(trial_set.trials) - len(trials), rows)
