"""The score that a voice must reach: one that is given, or the UBM's for a share of false accepts."""

from dataclasses import dataclass

from pycodec.errors import PycodecError, Remedy, UncalibratedError
from pycodec.format import thresholds
from pycodec.format.sections import Tag
from pycodec.format.thresholds import UNREACHABLE
from pycodec.model.ubm import Ubm

DEFAULT_FALSE_ACCEPT = 0.01
_LARGEST_ODDS = 2.0**32


def is_calibrated(ubm: Ubm, normalised: bool | None = None) -> bool:
    """`normalised` says whether the model is; by default, as `enroll`'s are."""
    if normalised is None:
        normalised = ubm.compensates
    return thresholds.is_fitted(ubm.sections[Tag.CALIBRATION], normalised)


def has_two_tables(ubm: Ubm) -> bool:
    """Whether plain and compensated models have different thresholds."""
    section = ubm.sections[Tag.CALIBRATION]
    return ubm.compensates and thresholds.table_of(section, False) != thresholds.table_of(section, True)


def uncalibrated() -> UncalibratedError:
    return UncalibratedError(
        "the UBM has no calibration for this kind of speaker, so deciding needs one, or a threshold",
        remedy=Remedy.CALIBRATE,
    )


@dataclass(frozen=True)
class Strictness:
    """What a caller asks of a decision: a share of false accepts, or a threshold, or neither."""

    false_accept: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        rate = self.false_accept
        if rate is not None and self.threshold is not None:
            raise PycodecError("give a false-accept rate or a threshold, not both")
        if rate is not None and not 0 < rate <= 0.5:
            raise PycodecError(f"the false-accept rate must be above 0 and at most 0.5, not {rate}")
        if self.threshold is not None:
            thresholds.check_threshold(self.threshold)

    def least_score(self, ubm: Ubm, normalised: bool | None = None, speakers: int = 1) -> float:
        """`UNREACHABLE` if there is nothing to go by. Each of `speakers` gets an equal share of the rate."""
        if self.threshold is not None:
            return float(self.threshold)
        if normalised is None:
            normalised = ubm.compensates
        if not is_calibrated(ubm, normalised):
            return UNREACHABLE
        one_in = speakers / (self.false_accept or DEFAULT_FALSE_ACCEPT)
        return ubm.core.threshold(normalised, round(min(one_in, _LARGEST_ODDS)))

    def required_score(self, ubm: Ubm, normalised: bool | None = None) -> float:
        """As `least_score`, for work that is pointless without a decision."""
        least = self.least_score(ubm, normalised)
        if least == UNREACHABLE:
            raise uncalibrated()
        return least


def threshold_for(
    ubm: Ubm, false_accept: float = DEFAULT_FALSE_ACCEPT, *, normalised: bool | None = None
) -> float:
    """The least score accepted. It raises if the UBM has no calibration for such a model."""
    return Strictness(false_accept).required_score(ubm, normalised)
