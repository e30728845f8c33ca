"""The header that speaker files of every codec start with."""

import math
from dataclasses import dataclass

from pycodec import native
from pycodec.format import layouts

SIZE = layouts.SPEAKER.sizeof()
_CODEC = layouts.span(layouts.SPEAKER, "codec")
_UBM_ID = layouts.span(layouts.SPEAKER, "ubm_id")
_SCORE_GAIN = layouts.span(layouts.SPEAKER, "score_gain")
_FLOAT = bytes([layouts.CODECS.index("float")])
_COMPACT = bytes([layouts.CODECS.index("compact")])


@dataclass(frozen=True)
class Enrolment:
    """How a file was made. A normalised LLR is (llr - offset) x gain; no gain means raw."""

    frames: int = 0
    offset: float = 0.0
    gain: float = 0.0


@dataclass(frozen=True)
class Header:
    codec: str
    ubm_id: int
    enrolment: Enrolment

    @classmethod
    def read(cls, data: bytes) -> "Header":
        """Checks the file's checksum and version, but not its payload."""
        native.check_speaker_file(data)
        fields = layouts.parse(layouts.SPEAKER, data)
        frames = round(2 ** (fields.speech / 8)) if fields.speech else 0
        return cls(
            layouts.named(layouts.CODECS, fields.codec),
            fields.ubm_id,
            Enrolment(frames, fields.score_offset / 4096, fields.score_gain / 256),
        )

    def file(self, payload: bytes) -> bytes:
        frames, offset, gain = vars(self.enrolment).values()
        fields = layouts.build(
            layouts.SPEAKER,
            version=layouts.FORMAT_VERSION,
            codec=layouts.CODECS.index(self.codec),
            ubm_id=self.ubm_id,
            score_offset=min(max(round(offset * 4096), -32768), 32767),
            score_gain=min(math.ceil(gain * 256), 65535),
            speech=round(8 * math.log2(frames)) if frames else 0,
        )
        return layouts.sealed(fields + payload)


def payload_of(data: bytes) -> bytes:
    return data[SIZE : -layouts.CHECKSUM_BYTES]


def is_float(data: bytes) -> bool:
    """A quick look, for sorting many files that are checked afterwards."""
    return data[_CODEC] == _FLOAT


def named_id(data: bytes) -> int:
    """The id of the UBM, or for a compact speaker of its priors."""
    return int.from_bytes(data[_UBM_ID], "little")


def is_compact(data: bytes) -> bool:
    return data[_CODEC] == _COMPACT


def is_normalised(data: bytes) -> bool:
    return data[_SCORE_GAIN] != b"\0\0"
