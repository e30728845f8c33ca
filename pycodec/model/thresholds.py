"""The score that a voice must reach, for a given share of false accepts."""

from pycodec.errors import PycodecError
from pycodec.model.ubm import Ubm

DEFAULT_FALSE_ACCEPT = 0.01


def threshold_for(
    ubm: Ubm, false_accept: float = DEFAULT_FALSE_ACCEPT, *, normalised: bool | None = None
) -> float:
    """The least score accepted. `normalised` says whether the model is; by default, as `enroll`'s are."""
    if not 0 < false_accept <= 0.5:
        raise PycodecError(f"the false-accept rate must be above 0 and at most 0.5, not {false_accept}")
    if normalised is None:
        normalised = ubm.compensates
    return ubm.core.threshold(normalised, round(min(1 / false_accept, 2.0**32)))
