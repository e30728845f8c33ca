"""Trial lists: which segment is tested against which model."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import FormatError, PycodecError
from pycodec.support.files import PathLike
from pycodec.support.ids import bare_id
from pycodec.support.text import Column, number, read_table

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

    def first_occurrences(self) -> NDArray[np.intp]:
        """For each trial, the first trial with the same model and segment."""
        pairs = self.model_index.astype(np.int64) * len(self.segments) + self.segment_index
        _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
        return first[group]

    def distinct(self) -> "Trials":
        """The same trials, with each repeated one kept once."""
        keep = self.first_occurrences() == np.arange(len(self))
        labels = None if self.is_target is None else self.is_target[keep]
        return replace(
            self, model_index=self.model_index[keep], segment_index=self.segment_index[keep], is_target=labels
        )


def collect_pairs(
    rows: Iterator[tuple[int, tuple[Any, ...]]],
) -> tuple[Trials, NDArray[np.float64], NDArray[np.uint32]]:
    """Rows of (model, segment, side, value) as unlabelled trials, their values and their line numbers."""
    models: dict[str, int] = {}
    segments: dict[str, int] = {}
    model_index = array("i")
    segment_index = array("i")
    values = array("d")
    lines = array("I")
    for line, (model, segment, side, value) in rows:
        if side and side not in ("a", "A"):
            segment = f"{bare_id(segment)}:{side.lower()}"  # the other side of a call is another speaker
        model_index.append(models.setdefault(model, len(models)))
        segment_index.append(segments.setdefault(segment, len(segments)))
        values.append(np.nan if value is None else value)
        lines.append(line)
    pairs = Trials(list(models), list(segments), np.asarray(model_index), np.asarray(segment_index), None)
    return pairs, np.asarray(values), np.asarray(lines)


def read_trials(path: PathLike, *, labelled: bool = True) -> Trials:
    """Read a Kaldi, VoxCeleb or NIST list, in file order. Unless `labelled`, it may lack labels."""
    orders = [(MODEL, SEGMENT, LABEL), (LABEL, MODEL, SEGMENT), (MODEL, SEGMENT), *SCORED_AND_LABELLED]
    trials, labels, lines = collect_pairs(read_table(path, (MODEL, SEGMENT, SIDE, LABEL), orders=orders))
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
