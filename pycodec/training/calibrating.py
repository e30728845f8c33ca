"""Refits a UBM's calibration section on scored trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.evaluate.batches import TrialScores
from pycodec.evaluate.trials import Trials
from pycodec.format.header import Header
from pycodec.format.sections import Tag
from pycodec.model.calibration import FEWEST_IMPOSTORS, FEWEST_TARGETS, Calibration, replaced
from pycodec.model.gmm import Floats
from pycodec.model.ubm import Ubm


@dataclass(frozen=True)
class Outcomes:
    """One row a trial. `values` are LLRs, after the model's own normalisation where it has one."""

    values: Floats
    quality: Floats
    normalised: NDArray[np.bool_]
    is_target: NDArray[np.bool_]
    conditions: NDArray[np.intp] | None = None

    @classmethod
    def of(
        cls,
        files: Sequence[bytes],
        file_index: NDArray[np.integer],
        llrs: Floats,
        frames: NDArray[np.integer],
        is_target: NDArray[np.bool_],
    ) -> "Outcomes":
        enrolments = [Header.read(data).enrolment for data in files]
        offsets, gains = np.array([(one.offset, one.gain) for one in enrolments])[file_index].T
        # Only the second quality term depends on the test.
        quality = np.array([native.quality_terms(data, 1) for data in files])[file_index]
        lengths, length_index = np.unique(frames, return_inverse=True)
        by_length = np.array([native.quality_terms(files[0], int(count))[1] for count in lengths])
        quality[:, 1] = by_length[length_index]
        return cls(np.where(gains > 0, (llrs - offsets) * gains, llrs), quality, gains > 0, is_target)

    @classmethod
    def of_trials(cls, trials: Trials, scored: TrialScores) -> "Outcomes":
        kept = np.isfinite(scored.llr)
        models, file_index = np.unique(trials.model_index[kept], return_inverse=True)
        files = [scored.files[model] for model in models.tolist()]
        frames = scored.frames[kept].astype(int)
        return cls.of(files, file_index, scored.llr[kept], frames, trials.labels[kept])

    def suffice(self) -> bool:
        kinds = (self.is_target[self.normalised == kind] for kind in np.unique(self.normalised))
        return all(labels.sum() >= FEWEST_TARGETS and (~labels).sum() >= FEWEST_IMPOSTORS for labels in kinds)


def recalibrated(ubm: Ubm, outcomes: Outcomes, *, keep_raw: bool = False) -> Ubm:
    """Raw and normalised models have a calibration each; one that the trials do not cover stays as it is."""
    section = ubm.sections[Tag.CALIBRATION]
    for normalised in np.unique(outcomes.normalised):
        rows = outcomes.normalised == normalised
        conditions = None if outcomes.conditions is None else outcomes.conditions[rows]
        trials = outcomes.values[rows], outcomes.quality[rows], outcomes.is_target[rows]
        fitted = Calibration.fit(*trials, conditions, keep_raw=keep_raw)
        section = replaced(section, fitted, bool(normalised))
    return ubm.with_section(Tag.CALIBRATION, section)
