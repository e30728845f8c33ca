"""Calibrates a UBM for the worst of several trial sets, as the bundled ones are.

A set is a folder with enroll/, test/ and trials.txt. Audio that the UBM refuses is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from pycodec import native
from pycodec.codec.speaker import Codec
from pycodec.corpus.listing import Utterance, by_speaker, find_utterances
from pycodec.errors import AudioError
from pycodec.evaluate.trials import Trials, read_trials
from pycodec.model.gmm import Floats
from pycodec.model.ubm import Ubm
from pycodec.pipeline.evidence import Evidence, Method
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer
from pycodec.pipeline.speech_stream import Block
from pycodec.support.workers import Workers
from pycodec.training.calibrating import Kind, Outcomes, recalibrated

SIZES = (512, 255, 128, 2048)
_CHUNK = 8
# In nats. Without the voice network, scores move more from one corpus to the next.
_MARGINS = {Kind.RAW: 0.5, Kind.NORMALISED: 0.5, Kind.SHIFTS: 0.1}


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
    except AudioError:
        pass
    return files


def _test(ubm: Ubm, utterance: Utterance) -> Block | None:
    try:
        return Recording(ubm, utterance.source).read()
    except AudioError:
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
    """[tests, 4, files]: LLRs, scores and the two cosines."""
    scorer = Scorer(ubm, files, threads=1)
    found = (scorer.score_blocks([test]) for test in tests)
    return np.array([np.vstack([scores.llr, scores.score, scores.cosines]) for scores in found])


def _frame_by_frame(ubm: Ubm, files: list[bytes], tests: list[Block]) -> Floats:
    """As a card scores any speaker, when it is sent frames."""
    roster = native.Roster(ubm.core, files, range(len(files)))
    table = np.full((len(tests), 4, len(files)), np.nan)
    for rows, test in zip(table, tests, strict=True):
        totals = np.zeros(len(files), np.int64)
        roster.add(totals, test.frames, test.chosen, None)
        rows[:2] = roster.results(totals, len(test.frames))
    return table


def tried(heard: HeardSet, setting: int, by_frames: bool) -> tuple[Floats, Outcomes | None]:
    """With each model's file at `setting`: every trial's score, NaN if refused; and the others' outcomes."""
    least = 0 if heard.ubm.makes_voiceprints and not by_frames else native.MIN_FRAMES
    files = {at: each[setting] for at, each in enumerate(heard.files) if setting < len(each)}
    tests = {at: test for at, test in enumerate(heard.tests) if test and len(test.frames) >= least}
    trials = heard.trials
    scores = np.full(len(trials), np.nan)
    kept = np.isin(trials.model_index, list(files)) & np.isin(trials.segment_index, list(tests))
    if not kept.any():
        return scores, None
    columns = np.searchsorted(list(files), trials.model_index[kept])
    rows = np.searchsorted(list(tests), trials.segment_index[kept])
    table = (_frame_by_frame if by_frames else _compared)(heard.ubm, [*files.values()], [*tests.values()])
    found = table[rows, :, columns]
    scores[kept] = found[:, 1]
    frames = np.array([len(test.frames) for test in tests.values()])[rows]
    labels = trials.labels[kept]
    return scores, Outcomes.of([*files.values()], columns, found[:, 0], found[:, 2:], frames, labels)


def conditions(heard: HeardSet) -> list[Outcomes]:
    """Each way of scoring, at each size, is a condition that the thresholds must hold for."""
    ways = [(setting, False) for setting in range(len(SIZES))]
    first_by_frames = 0 if heard.ubm.makes_voiceprints else len(SIZES)
    ways += [(setting, True) for setting in range(first_by_frames, 2 * len(SIZES))]
    return [outcomes for way in ways if (outcomes := tried(heard, *way)[1])]


def calibrated(ubm: Ubm, parts: Sequence[Outcomes]) -> Ubm:
    numbered = [replace(part, conditions=part.conditions + at) for at, part in enumerate(parts)]
    return recalibrated(ubm, Outcomes.joined(numbered), margins=_MARGINS)


def calibrated_on(ubm: Ubm, folders: Sequence[Path], workers: Workers) -> Ubm:
    return calibrated(
        ubm, [part for folder in folders for part in conditions(hear_set(ubm, folder, workers))]
    )
