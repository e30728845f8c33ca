"""The file layouts. formats/generate.py derives the C offsets and the spec's tables from them.

Headers are flat and little-endian. The arrays and packed bits after them are described in formats/SPEC.md.
"""

import zlib
from typing import Any

import construct
from construct import Array, Bytes, Const, Int8ul, Int16sl, Int16ul, Int32sl, Int32ul, Struct

from pycodec.errors import FormatError

# Each kind of file is written in the oldest version that can hold it.
FIRST_VERSION = 1
VOICEPRINT_VERSION = 2
# A UBM as in version 1, whose front end may pass prominent speech only.
PROMINENT_VERSION = 3
NEWEST_UBM_VERSION = PROMINENT_VERSION
NEWEST_SPEAKER_VERSION = VOICEPRINT_VERSION
NEWEST_IMAGE_VERSION = FIRST_VERSION
UBM_MAGIC = b"PCUB"
SPEAKER_MAGIC = b"\xb5S"
IMAGE_MAGIC = b"PCIM"
UPDATE_MAGIC = b"PCUP"
CHECKSUM_BYTES = 4
CODECS = ("float", "lloyd-max", "compact")
ROUTES = ("adapted", "direct", "proxy")
CALIBRATION_TERMS = 4
THRESHOLD_STEPS = 33
OWN_CALIBRATION_FLAG = 2
DETECT_PROMINENT = 2

UBM = Struct(
    "magic" / Const(UBM_MAGIC) * "`PCUB`",
    "version" / Int8ul * "format version, 1 to 3",
    "dimensions" / Int8ul * "D, 1 to 128",
    "components" / Int16ul * "M, 1 to 16,384",
    "id"
    / Int32ul
    * "CRC-32 of the payloads of `GAUS`, `FRNT`, `REAL`, `FMAP`, `BAND`, `GATE`, `VOIC`, `COMP`, in order",
)
SECTION = Struct(
    "tag" / Bytes(4) * "four ASCII letters",
    "size" / Int32ul * "bytes of payload, a multiple of 4",
)
GAUSSIAN = Struct(
    "penalty" / Int32sl * "Q12 bits, 0 to 2^24",
    "precision" / Int32sl * "0 to 5",
)
SHORTLISTS = Struct(
    "roots" / Int16ul * "R, 1 to 1,024",
    "length" / Int16ul * "L, a multiple of 8, from 8 to M",
)
FRONTEND = Struct(
    "rate" / Int16ul * "8,000 or 16,000 samples a second",
    "low_hz" / Int16ul * "lower edge of the first filter",
    "high_hz" / Int16ul * "upper edge of the last filter",
    "warp_hz" / Int16ul * "filters are evenly spaced in log(1 + f / warp_hz); 700 is the mel scale",
    "window_ms" / Int8ul * "length of the cepstral window, up to 32",
    "filters" / Int8ul * "F, even, 2 to 32",
    "cepstra" / Int8ul * "C, 1 to 24; c0 is left out",
    "deltas" / Int8ul * "how many of the cepstra also give a delta",
    "prosody" / Int8ul * "1 adds delta energy, pitch and voicing",
    "rasta" / Int8ul * "1 filters the cepstra",
    "normalise" / Int8ul * "0 none, 1 running mean, 2 running mean and variance",
    "detect" / Int8ul * "1 passes speech only; in version 3, 2 passes only prominent speech",
)
PRIORS = Struct(
    "id" / Int32ul * "CRC-32 of the rest of this payload, started from the UBM's id",
    "rank" / Int32ul * "K, a multiple of 4, at most 4 x ceil(M / 64)",
)
CALIBRATION = Struct(
    "slopes" / Array(CALIBRATION_TERMS, Int32sl) * "Q16, one for each quality term",
    "offsets" / Array(CALIBRATION_TERMS, Int32sl) * "Q16, one for each quality term",
    "thresholds" / Array(THRESHOLD_STEPS, Int32sl) * "Q16; entry k gives one false accept in 2^k",
)
GATE = Struct(
    "sureness" / Int32sl * "Q7; how sure the gate must once have been, for a recording to count as speech",
)
COMPENSATION = Struct(
    "relevance" / Int16ul * "MAP's relevance factor, at least 1",
    "directions" / Int16ul * "K, 0 to 32",
)
SCORING = Struct(
    "shift_slopes" / Array(CALIBRATION_TERMS, Int32sl) * "Q16, one for each quality term",
    "vector_slopes" / Array(CALIBRATION_TERMS, Int32sl) * "Q16, one for each quality term",
    "offsets" / Array(CALIBRATION_TERMS, Int32sl) * "Q16, one for each quality term",
)
SPEAKER = Struct(
    "magic" / Const(SPEAKER_MAGIC) * "`B5 53`",
    "version" / Int8ul * "format version, 1 or 2",
    "codec" / Int8ul * "0 float, 1 Lloyd-Max, 2 compact",
    "ubm_id" / Int32ul * "the UBM's id; for the compact codec, its priors' id",
    "score_offset" / Int16sl * "Q12 nats, subtracted from the LLR",
    "score_gain" / Int16ul * "Q8; 0 means that scores are raw",
    "speech" / Int8ul * "8 x log2 of the enrolment's frames; 0 if unknown",
)
FLOATS = Struct(
    "route" / Int8ul * "0 adapted, 1 the model's own Gaussians",
    "dimensions" / Int8ul * "D",
    "components" / Int16ul * "the model's Gaussians",
)
LLOYD = Struct(
    "route" / Int8ul * "0 adapted, 1 direct, 2 proxy",
    "dimensions" / Int8ul * "D",
    "components" / Int16ul * "the model's Gaussians; M for an adapted model",
    "bits" / Int8ul * "N, 1 to 16",
    "streams" / Int8ul * "bits 0, 1, 2: weights, means, variances are present; a clear bit means all zero",
)
VOICEPRINT = Struct(
    "bits" / Int8ul * "N, 1 to 8",
    "flags" / Int8ul * "0 to 3; bit 0: there is a vector; bit 1: it was made with a UBM that has `OWNC`",
    "spread" / Int16ul * "Q10; a level times this is a shift",
)
COMPACT = Struct(
    "step" / Int8ul * "the quantiser's step is 2^(-step / 16)",
    "gain" / Int8ul * "decoded values are scaled by gain / 64",
)
LEVELS = Struct(
    "family" / Int16ul * "0 Laplacian, 1 Gaussian",
    "bits" / Int16ul * "N, 1 to 16",
)
IMAGE = Struct(
    "magic" / Const(IMAGE_MAGIC) * "`PCIM`",
    "version" / Int8ul * "format version, 1",
    "sector_bits" / Int8ul * "log2 of the sector size, 8 to 20; 0 for a read-only image",
    "reserved" / Int16ul * "written as 0, and ignored",
    "head_size" / Int32ul * "bytes of this header, the tables and their CRC-32; a multiple of 4",
    "ubm_size" / Int32ul * "bytes of the UBM file",
    "slot_size" / Int32ul * "bytes set aside for each slot; whole sectors",
)
SLOT = Struct(
    "counter" / Int32ul * "one more than the slot that this one replaced, modulo 2^32",
    "size" / Int32ul * "bytes of this header, the entries and their CRC-32",
)
ENTRY = Struct(
    "file_size" / Int32ul * "bytes of the speaker file",
    "name_size" / Int8ul * "bytes of the name, 1 to 200, without its closing zero",
)
UPDATE = Struct(
    "magic" / Const(UPDATE_MAGIC) * "`PCUP`",
    "version" / Int8ul * "format version, 1",
    "action" / Int8ul * "0 adds or replaces a speaker, 1 removes one, 2 replaces the image",
    "name_size" / Int16ul * "bytes of the name, without its closing zero; 0 for an image",
    "counter" / Int32ul * "1 or more, and above that of every earlier update",
    "file_size" / Int32ul * "bytes of the speaker file or image; 0 for a removal",
)


def parse(layout: Any, data: bytes, offset: int = 0) -> Any:
    try:
        return layout.parse(data[offset : offset + layout.sizeof()])
    except construct.ConstructError:
        raise FormatError("the file is cut short or of another kind") from None


def span(layout: Any, field: str) -> slice:
    """Where a field lies, for reading it without parsing the rest."""
    names = [part.name for part in layout.subcons]
    sizes = [part.sizeof() for part in layout.subcons[: names.index(field) + 1]]
    return slice(sum(sizes[:-1]), sum(sizes))


def build(layout: Any, **fields: object) -> bytes:
    return bytes(layout.build(fields))


def sealed(body: bytes) -> bytes:
    return body + zlib.crc32(body).to_bytes(CHECKSUM_BYTES, "little")


def padded(payload: bytes) -> bytes:
    return payload + bytes(-len(payload) % 4)


def named(names: tuple[str, ...], code: int) -> str:
    if code >= len(names):
        raise FormatError(f"invalid file: {code} is none of the codes for {', '.join(names)}")
    return names[code]
