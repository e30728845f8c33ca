"""Trial lists: which segment is tested against which model."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import FormatError, PycodecError
from pycodec.evaluate.columns import read_columns
from pycodec.evaluate.matching import Places, first_places
from pycodec.native import Coded
from pycodec.support.files import PathLike
from pycodec.support.ids import bare_id
from pycodec.support.text import Column, number

_LABELS = {
    **dict.fromkeys(["target", "tgt", "tar", "genuine", "same", "true", "yes", "1", "+1", "1.0"], True),
    **dict.fromkeys(["nontarget", "non", "imp", "impostor", "imposter", "different"], False),
    **dict.fromkeys(["false", "no", "0", "0.0", "-1", "-1.0"], False),
}


def _label(text: str) -> bool:
    label = _LABELS.get(text)
    if label is None:
        label = _LABELS.get(re.sub("(?<=non)[-_ ]", "", text.lower()))
    if label is None:
        raise ValueError(f"the label {text!r} is not target, nontarget, 1, 0 or -1")
    return label


_ID = "(id|name|file|path|utt|wav)?"
MODEL = Column("model", f"(model|enroll?(ment)?|speaker|spk){_ID}")
SEGMENT = Column("segment", f"(test|(test)?(seg|segment|utt|utterance)|probe|audio|file){_ID}")
SIDE = Column("side", "side")
LABEL = Column("label", "label|key|(target|trial)?type|(is)?target|truth|class|answer", _label)
SCORE = Column("score", "scores?|llr|similarity", number)
# One file can be both the trial list and the scores. The second order is SpeechBrain's.
SCORED_AND_LABELLED = [(MODEL, SEGMENT, SCORE, LABEL), (MODEL, SEGMENT, LABEL, SCORE)]


@dataclass(frozen=True, eq=False)
class Trials:
    """Trial i tests `segments[segment_index[i]]` against `models[model_index[i]]`."""

    models: list[str]
    segments: list[str]
    model_index: NDArray[np.int32]
    segment_index: NDArray[np.int32]
    is_target: NDArray[np.bool_] | None

    def __len__(self) -> int:
        return len(self.model_index)

    @property
    def labels(self) -> NDArray[np.bool_]:
        """`is_target`, for work that cannot do without it."""
        if self.is_target is None:
            raise PycodecError("the trials are not labelled as target or nontarget")
        return self.is_target

    def describe(self, trial: int) -> str:
        model = self.models[self.model_index[trial]]
        segment = self.segments[self.segment_index[trial]]
        return f"{model!r} against {segment!r}"

    def first_occurrences(self) -> Places:
        """For each trial, the first trial with the same model and segment."""
        pairs = self.model_index.astype(np.int64) * len(self.segments) + self.segment_index
        return first_places(pairs, pairs)

    def distinct(self) -> "Trials":
        """The same trials, with each repeated one kept once."""
        keep = self.first_occurrences() == np.arange(len(self))
        labels = None if self.is_target is None else self.is_target[keep]
        return replace(
            self, model_index=self.model_index[keep], segment_index=self.segment_index[keep], is_target=labels
        )


def _on_their_sides(segments: Coded, sides: Coded) -> Coded:
    """The other side of a call is another speaker."""
    pairs = zip(segments.codes.tolist(), sides.codes.tolist(), strict=True)
    codes: dict[tuple[int, int], int] = {}
    of_rows = np.array([codes.setdefault(pair, len(codes)) for pair in pairs], np.uint32)
    names = []
    for segment_code, side_code in codes:
        segment = segments.values[segment_code]
        side = sides.values[side_code].lower()
        names.append(segment if side == "a" else f"{bare_id(segment)}:{side}")
    return Coded(names, of_rows)


def _numbered(ids: Coded, numbers: dict[str, int]) -> bytes:
    """Each row's number, as an int32. An id that is new to `numbers` is added."""
    known = np.array([numbers.setdefault(name, len(numbers)) for name in ids.values], np.int32)
    return known[ids.codes].tobytes()


def collect_pairs(
    path: PathLike, value: Column, orders: Sequence[Sequence[Column]]
) -> tuple[Trials, NDArray[np.float64], NDArray[np.uint32]]:
    """A file's rows as unlabelled trials, their values and their line numbers. Absent values are NaN."""
    models: dict[str, int] = {}
    segments: dict[str, int] = {}
    model_index = array("i")
    segment_index = array("i")
    values = array("d")
    lines = array("I")
    for rows in read_columns(path, (MODEL, SEGMENT, SIDE, value), orders):
        some_models, some_segments, sides, given = rows.columns
        assert some_models and some_segments
        model_index.frombytes(_numbered(some_models, models))
        segment_index.frombytes(
            _numbered(_on_their_sides(some_segments, sides) if sides else some_segments, segments)
        )
        found = (
            np.asarray(given.values, float)[given.codes] if given else np.full(len(rows.line_numbers), np.nan)
        )
        values.frombytes(found.tobytes())
        lines.frombytes(rows.line_numbers.tobytes())
    pairs = Trials(list(models), list(segments), np.asarray(model_index), np.asarray(segment_index), None)
    return pairs, np.asarray(values), np.asarray(lines)


def read_trials(path: PathLike, *, labelled: bool = True) -> Trials:
    """Read a Kaldi, VoxCeleb or NIST list, in file order. Unless `labelled`, it may lack labels."""
    orders = [(MODEL, SEGMENT, LABEL), (LABEL, MODEL, SEGMENT), (MODEL, SEGMENT), *SCORED_AND_LABELLED]
    trials, labels, lines = collect_pairs(path, LABEL, orders)
    if not len(trials):
        raise FormatError(f"{path}: holds no trials")
    if np.isnan(labels[0]):
        if labelled:
            raise FormatError(f"{path}: line {lines[0]}: no label; expected 'model segment target|nontarget'")
        return trials
    first = trials.first_occurrences()
    conflicts = np.flatnonzero(labels != labels[first])
    if conflicts.size:
        trial = int(conflicts[0])
        raise FormatError(
            f"{path}: line {lines[trial]}: {trials.describe(trial)} has the opposite label "
            f"on line {lines[first[trial]]}"
        )
    return replace(trials, is_target=labels.astype(bool))
