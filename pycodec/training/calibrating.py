"""Refits a UBM's calibration on scored trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.errors import require
from pycodec.evaluate.batches import TrialScores
from pycodec.evaluate.trials import Trials
from pycodec.format import layouts
from pycodec.format.header import Header
from pycodec.format.sections import Tag
from pycodec.model.calibration import FEWEST_IMPOSTORS, FEWEST_TARGETS, Calibration, replaced
from pycodec.model.gmm import Floats
from pycodec.model.thresholds import is_calibrated
from pycodec.model.ubm import Ubm

_THRESHOLDS = layouts.span(layouts.CALIBRATION, "thresholds")


class Kind(Enum):
    """Each way of scoring has a calibration of its own."""

    RAW = "plain models"
    NORMALISED = "compensated models"
    SHIFTS = "comparisons without the voice network"
    FUSED = "voiceprints"


@dataclass(frozen=True)
class Outcomes:
    """One row a trial. `values` are LLRs, after the model's own normalisation where it has one.

    `cosines` has the two columns of a comparison of voiceprints, and is NaN for other trials.
    A version 1 speaker may have the first, and its `values` serve devices.
    """

    values: Floats
    cosines: Floats
    quality: Floats
    normalised: NDArray[np.bool_]
    is_voiceprint: NDArray[np.bool_]
    is_target: NDArray[np.bool_]
    conditions: NDArray[np.intp]

    @classmethod
    def of(
        cls,
        files: Sequence[bytes],
        file_index: NDArray[np.integer],
        llrs: Floats,
        cosines: Floats,
        frames: NDArray[np.integer],
        is_target: NDArray[np.bool_],
    ) -> "Outcomes":
        headers = [Header.read(data) for data in files]
        offsets, gains = np.array([(header.offset, header.gain) for header in headers])[file_index].T
        # Only the second quality term depends on the test.
        quality = np.array([native.quality_terms(data, 1) for data in files])[file_index]
        lengths, length_index = np.unique(frames, return_inverse=True)
        by_length = np.array([native.quality_terms(files[0], int(count))[1] for count in lengths])
        quality[:, 1] = by_length[length_index]
        values = np.where(gains > 0, (llrs - offsets) * gains, llrs)
        is_voiceprint = np.array([header.version for header in headers])[file_index] > layouts.FIRST_VERSION
        return cls(
            values, cosines, quality, gains > 0, is_voiceprint, is_target, np.zeros(len(values), np.intp)
        )

    @classmethod
    def of_trials(cls, trials: Trials, scored: TrialScores) -> "Outcomes":
        kept = np.isfinite(scored.llr)
        require(bool(kept.any()), "none of the trials could be scored")
        models, file_index = np.unique(trials.model_index[kept], return_inverse=True)
        files = [scored.files[model] for model in models.tolist()]
        frames = scored.frames[kept].astype(int)
        return cls.of(
            files, file_index, scored.llr[kept], scored.cosines.T[kept], frames, trials.labels[kept]
        )

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(
            *(
                np.concatenate(columns)
                for columns in zip(*(vars(part).values() for part in parts), strict=True)
            )
        )

    def at(self, rows: NDArray[np.intp]) -> "Outcomes":
        return Outcomes(*(column[rows] for column in vars(self).values()))

    def kinds(self) -> Iterator[tuple[Kind, NDArray[np.bool_], Floats]]:
        """Each kind that the trials bear on, with its trials and their values."""
        has_shifts, has_vectors = np.isfinite(self.cosines).T
        for kind, rows, values in (
            (Kind.RAW, ~has_shifts & ~self.normalised, self.values[:, None]),
            (Kind.NORMALISED, ~(has_shifts & self.is_voiceprint) & self.normalised, self.values[:, None]),
            (Kind.SHIFTS, has_shifts, self.cosines[:, :1]),
            (Kind.FUSED, has_vectors, self.cosines),
        ):
            if rows.any():
                yield kind, rows, values[rows]

    def suffice(self) -> bool:
        labels = [self.is_target[rows] for _, rows, _ in self.kinds()]
        return all(each.sum() >= FEWEST_TARGETS and (~each).sum() >= FEWEST_IMPOSTORS for each in labels)


def with_calibration(ubm: Ubm, kind: Kind, fitted: Calibration) -> Ubm:
    by_frames = ubm.sections[Tag.CALIBRATION]
    if kind in (Kind.RAW, Kind.NORMALISED):
        return ubm.with_section(
            Tag.CALIBRATION, replaced(by_frames, fitted.to_bytes(), kind is Kind.NORMALISED)
        )
    if kind is Kind.SHIFTS and not is_calibrated(ubm, normalised=True):
        # The thresholds are about to apply to every voiceprint, so none may keep an unfitted score.
        ubm = ubm.with_section(Tag.SCORING, 2 * fitted.to_scoring_bytes())
    # Voiceprints take their thresholds from the half for normalised models.
    normalised = bytearray(by_frames[layouts.CALIBRATION.sizeof() :])
    normalised[_THRESHOLDS] = Calibration(fitted.slopes[:1], fitted.offsets, fitted.thresholds).to_bytes()[
        _THRESHOLDS
    ]
    ubm = ubm.with_section(Tag.CALIBRATION, replaced(by_frames, bytes(normalised), second=True))
    scoring = replaced(ubm.sections[Tag.SCORING], fitted.to_scoring_bytes(), kind is Kind.FUSED)
    return ubm.with_section(Tag.SCORING, scoring)


def recalibrated(
    ubm: Ubm, outcomes: Outcomes, *, keep_raw: bool = False, margins: dict[Kind, float] | None = None
) -> Ubm:
    """A kind that the trials do not cover stays as it is. A margin lowers its kind's scores, in nats."""
    for kind, rows, values in outcomes.kinds():
        trials = values, outcomes.quality[rows], outcomes.is_target[rows], outcomes.conditions[rows]
        fitted = Calibration.fit(*trials, keep_raw=keep_raw)
        ubm = with_calibration(ubm, kind, fitted.stricter((margins or {}).get(kind, 0)))
    return ubm
