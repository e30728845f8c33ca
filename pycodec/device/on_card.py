"""For a card that scores a Lloyd-Max speaker itself, from frames that a terminal sends."""

from pycodec.format.sections import Tag, join_sections, split_sections
from pycodec.model.ubm import Ubm


def card_ubm(ubm: Ubm, threshold: float | None = None) -> bytes:
    """The Gaussians and the calibration, which are all that the speaker half reads. It keeps the id."""
    sections = split_sections(ubm.device_bytes(threshold))
    kept = {str(tag): sections[tag] for tag in (Tag.GAUSSIANS, Tag.CALIBRATION)}
    return join_sections(ubm.means.shape, ubm.id, kept, ubm.version)
