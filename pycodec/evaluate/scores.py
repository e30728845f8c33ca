"""Score files: lines of `model segment score`, joined to trials by id."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from math import isnan

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec.errors import FormatError, PycodecError
from pycodec.evaluate.matching import Places, first_places
from pycodec.evaluate.trials import MODEL, SCORE, SCORED_AND_LABELLED, SEGMENT, Trials, collect_pairs
from pycodec.support.files import PathLike, replacing, starts_with
from pycodec.support.ids import bare_id
from pycodec.support.text import quote

_ORDERS = [(MODEL, SEGMENT, SCORE), (SCORE, MODEL, SEGMENT), *SCORED_AND_LABELLED]
_LINES_A_WRITE = 1 << 16


class Models(Enum):
    """A score file opens with one of these, as a comment, if the UBM's usual threshold is not its models'."""

    PLAIN = "plain models"
    MIXED = "plain and compensated models"

    @property
    def comment(self) -> str:
        return f"# {self.value}"


def models_of(path: PathLike) -> Models | None:
    return next((models for models in Models if starts_with(path, models.comment.encode())), None)


def write_scores(path: PathLike, trials: Trials, scores: ArrayLike, kind: Models | None = None) -> None:
    """Write one line a trial, atomically. A NaN score, as for a refused segment, writes no line."""
    values = np.asarray(scores, np.float64)
    if values.shape != (len(trials),):
        raise PycodecError(f"{path}: {len(trials)} trials, but scores of shape {values.shape}")
    models = [quote(name) for name in trials.models]
    segments = [quote(name) for name in trials.segments]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        if kind:
            print(kind.comment, file=file)
        for start in range(0, len(trials), _LINES_A_WRITE):
            part = slice(start, start + _LINES_A_WRITE)
            columns = (column[part].tolist() for column in (trials.model_index, trials.segment_index, values))
            file.writelines(
                f"{models[model]} {segments[segment]} {score!r}\n"
                for model, segment, score in zip(*columns, strict=True)
                if not isnan(score)
            )


@dataclass(frozen=True, eq=False)
class JoinedScores:
    scores: NDArray[np.float64]  # one a trial; -inf where it is missing
    missing: int  # trials without a score
    duplicates: int  # lines that repeat an earlier line's trial and score
    unused: int  # lines for no trial in the list
    notes: list[str]  # the same counts in words, each with an example


def _pair_keys(
    tables: list[tuple[Trials, NDArray[np.bool_]]], spell: Callable[[str], str]
) -> list[NDArray[np.int64]]:
    """For the chosen rows of each table, numbers that are equal where both ids are spelled alike."""
    model_codes: dict[str, int] = {}
    segment_codes: dict[str, int] = {}

    def encode(names: list[str], codes: dict[str, int]) -> NDArray[np.int64]:
        return np.array([codes.setdefault(spell(name), len(codes)) for name in names], np.int64)

    encoded = [
        (encode(pairs.models, model_codes), encode(pairs.segments, segment_codes)) for pairs, _ in tables
    ]
    keys = []
    for (pairs, rows), (models, segments) in zip(tables, encoded, strict=True):
        of_all = (models * len(segment_codes)).take(pairs.model_index)
        of_all += segments.take(pairs.segment_index)
        keys.append(of_all if rows.all() else of_all[rows])
    return keys


def _match(trials: Trials, scored: Trials) -> tuple[Places, Places]:
    """Each trial's row of `scored`, and for each such row the first with its ids; -1 where unmatched."""
    row_of_trial = np.full(len(trials), -1, np.int32)
    original = np.full(len(scored), -1, np.int32)
    for spell in (str, bare_id):  # exact matches first
        open_trials = row_of_trial < 0
        open_rows = original < 0
        if not (open_trials.any() and open_rows.any()):
            break
        if set(map(spell, trials.segments)).isdisjoint(map(spell, scored.segments)):
            continue
        wanted, keys = _pair_keys([(trials, open_trials), (scored, open_rows)], spell)
        # The extra last item, here and below, is what an index of -1 finds.
        rows = np.append(np.flatnonzero(open_rows), -1).astype(np.int32)
        row_of_trial[open_trials] = rows[first_places(wanted, keys)]
        is_used = np.zeros(len(scored) + 1, bool)
        is_used[row_of_trial] = True
        # Only the first of several equal rows is ever matched, so only the others need a second look.
        first = rows[:-1].copy()
        others = ~is_used[first]
        if others.any():
            first[others] = rows[first_places(keys[others], keys)]
        original[open_rows] = np.where(is_used[first], first, -1)
    return row_of_trial, original


def _refuse_shared_rows(path: PathLike, trials: Trials, row_of_trial: Places) -> None:
    """One line cannot score both `a.wav` and `a.flac`."""
    a_trial_of_row = np.zeros(row_of_trial.max() + 2, np.intp)
    a_trial_of_row[row_of_trial] = np.arange(len(trials))
    other = a_trial_of_row[row_of_trial]
    differs = trials.model_index != trials.model_index[other]
    differs |= trials.segment_index != trials.segment_index[other]
    shared = np.flatnonzero(differs & (row_of_trial >= 0))
    if shared.size:
        one = trials.describe(int(shared[0]))
        two = trials.describe(int(other[shared[0]]))
        raise FormatError(f"{path}: a score is ambiguous: it may be for {one} or {two}; give the extensions")


def join_scores(path: PathLike, trials: Trials) -> JoinedScores:
    """Read a score file in any order. A missing or NaN score becomes -inf, which is a rejection."""
    scored, values, lines = collect_pairs(path, SCORE, _ORDERS)
    if not len(scored):
        raise FormatError(f"{path}: holds no scores")
    row_of_trial, original = _match(trials, scored)
    if (row_of_trial < 0).all():
        raise FormatError(
            f"{path}: no score matches a trial: the scores start with {scored.describe(0)}, "
            f"the trials with {trials.describe(0)}"
        )
    _refuse_shared_rows(path, trials, row_of_trial)

    is_nan = np.isnan(values)
    values[is_nan] = -np.inf
    repeats = np.flatnonzero((original >= 0) & (original != np.arange(len(scored))))
    conflicts = repeats[values[repeats] != values[original[repeats]]]
    if conflicts.size:
        row = int(conflicts[0])
        raise FormatError(
            f"{path}: line {lines[row]}: duplicate of {scored.describe(row)} on line {lines[original[row]]}, "
            "with another score"
        )
    missing = np.flatnonzero((row_of_trial < 0) | is_nan[row_of_trial])
    if len(missing) == len(trials):
        raise FormatError(f"{path}: every trial's score is missing or NaN")
    unused = np.flatnonzero(original < 0)
    scores = values[row_of_trial]
    scores[missing] = -np.inf

    notes = []
    if missing.size:
        notes.append(
            f"{path}: scores are missing for {missing.size} of {len(trials)} trials, which count as "
            f"rejections; the first is {trials.describe(int(missing[0]))}"
        )
    for rows, what in ((repeats, "duplicate scores, counted once"), (unused, "scores for no listed trial")):
        if rows.size:
            notes.append(f"{path}: {what}: {rows.size}; the first is on line {lines[rows[0]]}")
    return JoinedScores(scores, missing.size, repeats.size, unused.size, notes)


def read_scores(path: PathLike, trials: Trials) -> NDArray[np.float64]:
    """One score a trial. Missing, duplicate and unused scores are reported as warnings."""
    joined = join_scores(path, trials)
    for note in joined.notes:
        warnings.warn(note, stacklevel=2)
    return joined.scores
