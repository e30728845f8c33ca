"""For a card that does the scoring itself."""

from pycodec.format.sections import Tag, join_sections, split_sections
from pycodec.model.ubm import Ubm

_CARD_SECTIONS = Tag.GAUSSIANS, Tag.CALIBRATION, Tag.SCORING


def card_ubm(ubm: Ubm, threshold: float | None = None) -> bytes:
    """The Gaussians and the calibrations, which are all that the speaker half reads. It keeps the id."""
    sections = split_sections(ubm.device_bytes(threshold))
    kept = {str(tag): sections[tag] for tag in _CARD_SECTIONS if tag in sections}
    return join_sections(ubm.means.shape, ubm.id, kept, ubm.version)
