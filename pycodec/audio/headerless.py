"""Audio with no header, whose encoding and rate the user must state."""

import re
from dataclasses import dataclass

from pycodec.errors import AudioError
from pycodec.support.limits import check_channels, check_sample_rate

# FFmpeg's names for them.
ENCODINGS = (
    "s16le",
    "s16be",
    "s24le",
    "s24be",
    "s32le",
    "s32be",
    "f32le",
    "f32be",
    "s8",
    "u8",
    "mulaw",
    "alaw",
)
# How WAV, AIFF, AU, CAF, SPHERE, FLAC, Ogg, WebM, MP4, AMR and tagged MP3 files begin.
_SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|riff|FORM|\.snd|caff|NIST_1A|fLaC|OggS|\x1aE\xdf\xa3|....ftyp|#!AMR|ID3[\2-\4]\0",
    re.DOTALL,
)
SIGNATURE_BYTES = 8


def has_header(opening: bytes) -> bool:
    return bool(_SIGNATURE.match(opening))


@dataclass(frozen=True)
class RawFormat:
    encoding: str
    rate: int
    channels: int


def parse_raw_format(text: str) -> RawFormat:
    """Reads `encoding:rate` or `encoding:rate:channels`."""
    parts = re.fullmatch(r"(\w+):(\d{1,9})(?::([1-9]\d{0,8}))?", str(text).lower())
    if not parts or parts[1] not in ENCODINGS:
        raise AudioError(
            f"{text!r} is not a raw format such as s16le:16000, or s16le:16000:2 for two channels;"
            f" the encodings are {', '.join(ENCODINGS)}"
        )
    raw = RawFormat(encoding=parts[1], rate=int(parts[2]), channels=int(parts[3] or 1))
    check_sample_rate(raw.rate)
    check_channels(raw.channels)
    return raw
