"""The header that speaker files of every codec start with."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.format import layouts

SIZE = layouts.SPEAKER.sizeof()
_VERSION = layouts.span(layouts.SPEAKER, "version")
_CODEC = layouts.span(layouts.SPEAKER, "codec")
_UBM_ID = layouts.span(layouts.SPEAKER, "ubm_id")
_SCORE_GAIN = layouts.span(layouts.SPEAKER, "score_gain")
_FLAGS_AT = SIZE + layouts.span(layouts.VOICEPRINT, "flags").start
_VOICEPRINT = bytes([layouts.VOICEPRINT_VERSION])
_FLOAT = bytes([layouts.CODECS.index("float")])
_COMPACT = bytes([layouts.CODECS.index("compact")])


@dataclass(frozen=True)
class Enrolment:
    """What a speaker holds besides its Gaussians. `vector` is the voice network's, where there is one."""

    frames: int = 0
    normalised: bool = False
    vector: bytes = b""


@dataclass(frozen=True)
class Header:
    """A normalised LLR is (llr - offset) x gain; no gain means raw."""

    codec: str
    ubm_id: int
    frames: int = 0
    offset: float = 0.0
    gain: float = 0.0
    version: int = layouts.FIRST_VERSION

    @classmethod
    def read(cls, data: bytes) -> "Header":
        """Checks the file's checksum and version, but not its payload."""
        native.check_speaker_file(data)
        fields = layouts.parse(layouts.SPEAKER, data)
        return cls(
            layouts.named(layouts.CODECS, fields.codec),
            fields.ubm_id,
            frames=round(2 ** (fields.speech / 8)) if fields.speech else 0,
            offset=fields.score_offset / 4096,
            gain=fields.score_gain / 256,
            version=fields.version,
        )

    def file(self, payload: bytes) -> bytes:
        fields = layouts.build(
            layouts.SPEAKER,
            version=self.version,
            codec=layouts.CODECS.index(self.codec),
            ubm_id=self.ubm_id,
            score_offset=min(max(round(self.offset * 4096), -32768), 32767),
            score_gain=min(math.ceil(self.gain * 256), 65535),
            speech=round(8 * math.log2(self.frames)) if self.frames else 0,
        )
        return layouts.sealed(fields + payload)


def payload_of(data: bytes) -> bytes:
    return data[SIZE : -layouts.CHECKSUM_BYTES]


def is_float(data: bytes) -> bool:
    """A quick look, for sorting many files that are checked afterwards."""
    return data[_CODEC] == _FLOAT


def is_voiceprint(data: bytes) -> bool:
    return data[_VERSION] == _VOICEPRINT


def voiceprints_and_floats(files: native.Joined) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """`is_voiceprint` and `is_float`, for many files at once."""
    return files.have_byte(_VERSION.start, *_VOICEPRINT), files.have_byte(_CODEC.start, *_FLOAT)


def named_id(data: bytes) -> int:
    """The id of the UBM, or for a compact speaker of its priors."""
    return int.from_bytes(data[_UBM_ID], "little")


def is_compact(data: bytes) -> bool:
    return data[_CODEC] == _COMPACT


def is_normalised(data: bytes) -> bool:
    return data[_SCORE_GAIN] != b"\0\0" or is_voiceprint(data)


def needs_own_calibration(data: bytes) -> bool:
    """Whether it was made with a recalibrated UBM, whose id is still that of the original."""
    has_flags = is_voiceprint(data) and not is_float(data) and len(data) > _FLAGS_AT
    return has_flags and bool(data[_FLAGS_AT] & layouts.OWN_CALIBRATION_FLAG)


def needing_own_calibration(voiceprint: bytes) -> bytes:
    body = bytearray(voiceprint[: -layouts.CHECKSUM_BYTES])
    body[_FLAGS_AT] |= layouts.OWN_CALIBRATION_FLAG
    return layouts.sealed(bytes(body))
