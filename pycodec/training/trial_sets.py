"""Calibrates a UBM for the worst of several trial sets, as the bundled ones are.

A set is a folder with enroll/, test/ and trials.txt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from pycodec import native
from pycodec.codec.speaker import Codec
from pycodec.corpus.listing import Utterance, by_speaker, find_utterances
from pycodec.errors import TooLittleSpeechError
from pycodec.evaluate.trials import Trials, read_trials
from pycodec.model.gmm import Floats
from pycodec.model.ubm import Ubm
from pycodec.pipeline.evidence import Evidence, Method
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer
from pycodec.pipeline.speech_stream import Block
from pycodec.support.workers import Workers
from pycodec.training.calibrating import Outcomes, recalibrated

SIZES = (512, 255, 128, 2048)
_CHUNK = 8


@dataclass(frozen=True)
class HeardSet:
    """`files` has, for each model, its compensated files at every size and then its plain ones; or none."""

    ubm: Ubm
    trials: Trials
    files: list[list[bytes]]
    tests: list[Block | None]


def _files(ubm: Ubm, utterances: Sequence[Utterance]) -> list[bytes]:
    files = []
    try:
        for method in Method(), Method(compensate=False):
            evidence = Evidence(ubm, method)
            evidence.listen([Recording(ubm, one.source) for one in utterances])
            speaker = evidence.speaker()
            files += [speaker.encode(Codec(size=size)) for size in SIZES]
    except TooLittleSpeechError:
        pass
    return files


def _test(ubm: Ubm, utterance: Utterance) -> Block | None:
    try:
        return Recording(ubm, utterance.source).read()
    except TooLittleSpeechError:
        return None


def hear_set(ubm: Ubm, folder: Path, workers: Workers) -> HeardSet:
    trials = read_trials(folder / "trials.txt")
    speakers = by_speaker(find_utterances([folder / "enroll"]))
    segments = {one.name: one for one in find_utterances([folder / "test"])}
    files = workers.each(
        partial(_files, ubm), [speakers[name] for name in trials.models], _CHUNK, folder.name
    )
    tests = workers.each(partial(_test, ubm), [segments[name] for name in trials.segments], _CHUNK)
    return HeardSet(ubm, trials, list(files), list(tests))


def _compared(ubm: Ubm, files: list[bytes], tests: list[Block]) -> Floats:
    """[tests, 3, files]: LLRs and cosines."""
    scorer = Scorer(ubm, files, threads=1)
    found = (scorer.score_blocks([test]) for test in tests)
    return np.array([np.vstack([scores.llr, scores.cosines]) for scores in found])


def _frame_by_frame(ubm: Ubm, files: list[bytes], tests: list[Block]) -> Floats:
    """As a card scores any speaker, when it is sent frames."""
    roster = native.Roster(ubm.core, files, range(len(files)))
    table = np.full((len(tests), 3, len(files)), np.nan)
    for rows, test in zip(table, tests, strict=True):
        totals = np.zeros(len(files), np.int64)
        roster.add(totals, test.frames, test.chosen, None)
        rows[0] = roster.results(totals, len(test.frames))[0]
    return table


def outcomes(heard: HeardSet, setting: int, by_frames: bool) -> Outcomes:
    """The trials that can be scored with each model's file at `setting`."""
    least = native.MIN_FRAMES if by_frames else 0
    files = {at: each[setting] for at, each in enumerate(heard.files) if setting < len(each)}
    tests = {at: test for at, test in enumerate(heard.tests) if test and len(test.frames) >= least}
    trials = heard.trials
    kept = np.isin(trials.model_index, list(files)) & np.isin(trials.segment_index, list(tests))
    columns = np.searchsorted(list(files), trials.model_index[kept])
    rows = np.searchsorted(list(tests), trials.segment_index[kept])
    table = (_frame_by_frame if by_frames else _compared)(heard.ubm, [*files.values()], [*tests.values()])
    frames = np.array([len(test.frames) for test in tests.values()])[rows]
    llrs = table[rows, 0, columns]
    return Outcomes.of(
        [*files.values()], columns, llrs, table[rows, 1:, columns], frames, trials.labels[kept]
    )


def every_outcome(sets: Sequence[HeardSet]) -> Outcomes:
    """Each set, at each size, is a condition that the thresholds must hold for."""
    parts = []
    for heard in sets:
        if heard.ubm.makes_voiceprints:
            parts += [outcomes(heard, setting, by_frames=False) for setting in range(len(SIZES))]
        if sum(bool(test and len(test.frames) >= native.MIN_FRAMES) for test in heard.tests) > 1:
            parts += [outcomes(heard, setting, by_frames=True) for setting in range(2 * len(SIZES))]
    return Outcomes.joined([replace(part, conditions=part.conditions + at) for at, part in enumerate(parts)])


def calibrated(ubm: Ubm, sets: Sequence[HeardSet]) -> Ubm:
    return recalibrated(ubm, every_outcome(sets))
