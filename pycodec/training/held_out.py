"""Trials among speakers that the rest of training never hears, for calibration."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec.codec.speaker import Codec
from pycodec.corpus.listing import Utterance
from pycodec.errors import Complain, TooLittleSpeechError, naming
from pycodec.model.frontend import FRAMES_PER_SECOND
from pycodec.model.gmm import Floats
from pycodec.model.ubm import Ubm
from pycodec.native import MIN_FRAMES
from pycodec.pipeline.evidence import Evidence, Method
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Scorer
from pycodec.pipeline.speech_stream import Block
from pycodec.support.sampling import spread
from pycodec.support.workers import Workers, chunked
from pycodec.training.calibrating import Outcomes
from pycodec.training.extraction import map_utterances, name_hash, opening, simulations

FEWEST_SPEAKERS = 10
MOST_SPEAKERS = 100
_SHARE = 0.15
_RECORDINGS_A_SPEAKER = 4
_LONGEST_SECONDS = 180
_ENROLMENT_SHARE = 0.6
_ENROLMENT_SECONDS = (_LONGEST_SECONDS, _LONGEST_SECONDS, 8, 4)
_TEST_SECONDS = (1, 2, 4, 8, 30)
# Impostors who try their luck sound somewhat alike, so each speaker meets only the nearer half of the others.
# Raw scores cannot allow for the amount of speech, so their thresholds need a harder test.
_NEAREST_SHARE = 0.5
_PLAIN_NEAREST_SHARE = 0.1
_FEWEST_NEAREST = 5
_COMPACT_CODECS = (
    Codec(size=512),
    Codec(size=255),
    Codec(size=2048),
    Codec(size=128),
    Codec(size=512),
    Codec(bits=4),
)
_PLAIN_CODECS = (Codec(bits=3),)


def choose(speakers: Mapping[str, Sequence[Utterance]], seed: int) -> set[str]:
    """Nobody, if the corpus has too few speakers to spare any."""
    if len(speakers) < 3 * FEWEST_SPEAKERS:
        return set()
    count = min(max(round(_SHARE * len(speakers)), FEWEST_SPEAKERS), MOST_SPEAKERS)
    return set(np.random.default_rng(seed).permutation(sorted(speakers))[:count].tolist())


@dataclass(frozen=True)
class _Session:
    """Models from the start of a recording and tests from its end, so that the two never share words."""

    models: list[bytes]
    tests: list[Block]


def _session(ubm: Ubm, plain: bool, signal: NDArray[Any], rate: int, turn: int) -> _Session:
    def heard(part: NDArray[Any]) -> Recording:
        return Recording(ubm, (part, rate) if ubm.frontend else part)

    head, tail = np.split(signal, [int(len(signal) * _ENROLMENT_SHARE)])
    codecs = _PLAIN_CODECS if plain else _COMPACT_CODECS
    session = _Session([], [])
    lap, place = divmod(turn, len(_ENROLMENT_SECONDS))
    for compensate in (False, True) if ubm.compensates else (False,):
        evidence = Evidence(ubm, Method(compensate=compensate))
        try:
            evidence.listen([heard(head[: _ENROLMENT_SECONDS[place] * rate])])
            session.models.append(evidence.speaker().encode(codecs[lap % len(codecs)]))
        except TooLittleSpeechError:
            break
    lengths = cycle(np.roll(_TEST_SECONDS, turn) * rate)
    start = 0
    while start < len(tail) and len(session.tests) < len(_TEST_SECONDS):
        part = tail[start : start + next(lengths)]
        start += len(part)
        with suppress(TooLittleSpeechError):
            test = heard(part).read()
            if len(test.frames) >= MIN_FRAMES:
                session.tests.append(test)
    return session


def _sessions(ubm: Ubm, plain: bool, copies: int, seed: int, utterance: Utterance) -> list[_Session]:
    signal = opening(ubm.frontend, _LONGEST_SECONDS, utterance)
    rate = ubm.frontend.rate if ubm.frontend else FRAMES_PER_SECOND
    signals = [signal, *simulations(signal, rate, copies if ubm.frontend else 0, seed, utterance)]
    turn = name_hash(utterance)
    with naming(utterance.source):
        return [_session(ubm, plain, one, rate, turn + at) for at, one in enumerate(signals)]


def _compared(ubm: Ubm, models: list[bytes], tests: Sequence[Block]) -> list[Floats]:
    """For each test, the rows of LLRs and of the two cosines."""
    scorer = Scorer(ubm, models, threads=1)
    found = (scorer.score_blocks([test]) for test in tests)
    return [np.vstack([scores.llr, scores.cosines]) for scores in found]


def _nearest(
    llrs: Floats, test_speakers: NDArray[np.intp], model_speakers: NDArray[np.intp], count: int, share: float
) -> NDArray[np.bool_]:
    """For each trial, whether its two speakers are among the most alike, going by all their trials."""
    pairs = (test_speakers[:, None] * count + model_speakers).ravel()
    centred = (llrs - llrs.mean(0)).ravel()
    totals = np.bincount(pairs, centred, count**2).reshape(count, count)
    trials = np.bincount(pairs, None, count**2).reshape(count, count)
    likeness = np.where(trials > 0, totals / np.maximum(trials, 1), -np.inf)
    np.fill_diagonal(likeness, -np.inf)
    ranks = np.argsort(np.argsort(-likeness, axis=0), axis=0)
    nearest = max(share * count, _FEWEST_NEAREST)
    near: NDArray[np.bool_] = ranks[test_speakers[:, None], model_speakers] < nearest
    return near


def outcomes(
    ubm: Ubm,
    speakers: Mapping[str, Sequence[Utterance]],
    plain: bool,
    copies: int,
    seed: int,
    workers: Workers,
    complain: Complain,
) -> Outcomes | None:
    numbers = {name: number for number, name in enumerate(speakers)}
    chosen = [one for utterances in speakers.values() for one in spread(utterances, _RECORDINGS_A_SPEAKER)]
    work = partial(_sessions, ubm, plain, copies, seed)
    found = map_utterances(work, chosen, workers, complain, "held-out speakers")
    sessions = []
    kinds = []
    for utterance, several in found:
        sessions += [(numbers[utterance.speaker], one) for one in several]
        kinds += [utterance.corpus] + ["simulated from " + utterance.corpus] * (len(several) - 1)
    models = [model for _, one in sessions for model in one.models]
    tests = [test for _, one in sessions for test in one.tests]
    if not models or not tests:
        return None
    owners = np.array([speaker for speaker, _ in sessions])
    order = np.arange(len(sessions))
    of_model = np.repeat(order, [len(one.models) for _, one in sessions])
    of_test = np.repeat(order, [len(one.tests) for _, one in sessions])
    compared = workers.map(partial(_compared, ubm, models), chunked(tests, 128), "calibrating")
    table = np.concatenate(list(compared))
    llrs = table[:, 0]
    is_target = owners[of_test][:, None] == owners[of_model]
    # A test from the model's own session is too easy, and counts only if the speaker has no other.
    too_easy = (of_test[:, None] == of_model) & (np.bincount(owners)[owners[of_model]] > 1)
    share = _PLAIN_NEAREST_SHARE if plain else _NEAREST_SHARE
    near = _nearest(
        np.where(np.isnan(table[:, 2]), llrs, table[:, 2]),
        owners[of_test],
        owners[of_model],
        len(numbers),
        share,
    )
    rows, columns = np.nonzero(np.where(is_target, ~too_easy, near))
    lengths = np.array([len(test.frames) for test in tests])
    trials = Outcomes.of(
        models,
        columns,
        llrs[rows, columns],
        table[rows, 1:, columns],
        lengths[rows],
        is_target[rows, columns],
    )
    # An impostor who speaks into the same kind of microphone scores higher than one who does not.
    kind = np.unique(kinds, return_inverse=True)[1]
    tested = kind[of_test[rows]]
    enrolled = kind[of_model[columns]]
    return replace(trials, conditions=np.where(tested == enrolled, tested, -1))
