"""A UBM file is a header and a row of tagged sections. formats/SPEC.md describes each."""

import zlib
from collections.abc import Mapping
from enum import Enum

from pycodec.errors import FormatError
from pycodec.format import layouts


class Tag(str, Enum):
    """The sections that this version knows. A file may hold others, which are kept as they are."""

    GAUSSIANS = "GAUS"
    SHORTLISTS = "SLCT"
    FRONT_END = "FRNT"
    PRIORS = "PRIO"
    CALIBRATION = "CALB"
    REALS = "REAL"
    CHANNELS = "CHAN"
    FEATURE_MAPPING = "FMAP"
    BANDS = "BAND"
    GATE = "GATE"
    VOICE = "VOIC"
    COMPENSATION = "COMP"
    SCORING = "SCOR"
    OWN_CALIBRATION = "OWNC"

    __str__ = str.__str__


NETWORK_SECTIONS = (Tag.BANDS, Tag.GATE, Tag.VOICE)
_VOICEPRINT_SECTIONS = (*NETWORK_SECTIONS, Tag.COMPENSATION)
DEVICE_SECTIONS = (
    Tag.GAUSSIANS,
    Tag.SHORTLISTS,
    Tag.FRONT_END,
    Tag.PRIORS,
    Tag.CALIBRATION,
    *_VOICEPRINT_SECTIONS,
    Tag.SCORING,
)
IDENTITY_SECTIONS = (Tag.GAUSSIANS, Tag.FRONT_END, Tag.REALS, Tag.FEATURE_MAPPING, *_VOICEPRINT_SECTIONS)
MAX_SECTIONS = 64


def split_sections(data: bytes) -> dict[str, bytes]:
    """The sections of a file that the core has opened."""
    sections: dict[str, bytes] = {}
    at = layouts.UBM.sizeof()
    while at < len(data) - layouts.CHECKSUM_BYTES:
        header = layouts.parse(layouts.SECTION, data, at)
        at += layouts.SECTION.sizeof() + header.size
        tag = header.tag.decode("latin-1")
        if tag in sections or len(sections) == MAX_SECTIONS:
            raise FormatError(f"invalid UBM file: it repeats a section, or has more than {MAX_SECTIONS}")
        sections[tag] = data[at - header.size : at]
    return sections


def sections_id(sections: Mapping[str, bytes]) -> int:
    return zlib.crc32(b"".join(sections.get(tag, b"") for tag in IDENTITY_SECTIONS))


def join_sections(
    shape: tuple[int, ...], identity: int, sections: Mapping[str, bytes], version: int
) -> bytes:
    header = {
        "version": version,
        "components": shape[0],
        "dimensions": shape[1],
        "id": identity,
    }
    parts = [layouts.build(layouts.UBM, **header)]
    for tag, payload in sections.items():
        whole = layouts.padded(payload)
        parts += [layouts.build(layouts.SECTION, tag=tag.encode("latin-1"), size=len(whole)), whole]
    return layouts.sealed(b"".join(parts))


def resembles_ubm(data: bytes) -> bool:
    """Whether this is meant as one of our files, even with damage at its very start."""
    if data.startswith((layouts.UBM_MAGIC, layouts.SPEAKER_MAGIC)):
        return True
    at = layouts.UBM.sizeof()
    return len(data) < at or data.startswith(Tag.GAUSSIANS.encode(), at)
