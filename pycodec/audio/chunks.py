"""What FFmpeg overlooks in WAV and AIFF files: a WAV's byte order, and a stated length that is too short."""

import io
import re
from dataclasses import dataclass
from typing import BinaryIO, Literal, cast

from pycodec.errors import AudioError

ByteOrder = Literal["little", "big"]

_BYTE_ORDERS: dict[bytes, ByteOrder] = {b"RIFF": "little", b"RF64": "little", b"RIFX": "big", b"FORM": "big"}
_KINDS = (b"WAVE", b"AIFF", b"AIFC")
_SAMPLE_CHUNKS = (b"data", b"SSND")
_FILE_HEADER_BYTES = 12
_CHUNK_HEADER_BYTES = 8
_MOST_CHUNKS = 100
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_MP3_TAGS = (b"ID3", b"TAG")  # some taggers append these to any file


@dataclass(frozen=True)
class _Samples:
    """Where the samples start, how many bytes the header gives them, and where it says so."""

    start: int
    size: int
    size_field: range


class _Patched(io.RawIOBase):
    """A view of `file` with `patch` laid over it at `place`."""

    def __init__(self, file: BinaryIO, place: int, patch: bytes) -> None:
        self._file = file
        self._patch = dict(enumerate(patch, place))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(offset, whence)
        return self._file.tell()

    def read(self, size: int = -1) -> bytes:
        start = self._file.tell()
        data = bytearray(self._file.read(size))
        for place, byte in self._patch.items():
            if start <= place < start + len(data):
                data[place - start] = byte
        return bytes(data)


def is_big_endian_wav(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(4) == b"RIFX"


def with_true_length(file: BinaryIO) -> BinaryIO:
    """`file`, or a corrected view of it if its samples go on past the stated length.

    A recorder that is killed leaves such a file.
    """
    order = _byte_order(file)
    samples = _find_samples(file, order) if order else None
    if not order or not samples:
        return file
    file.seek(0, io.SEEK_END)
    file_size = file.tell()
    if not _more_samples_at(file, samples.start + samples.size, file_size, order):
        return file
    width = len(samples.size_field)
    largest = 256**width - 1  # which stands for "to the end of the file"
    true_size = min(file_size - samples.start, largest)
    return cast(BinaryIO, _Patched(file, samples.size_field.start, true_size.to_bytes(width, order)))


def _byte_order(file: BinaryIO) -> ByteOrder | None:
    """None for a file of any other kind."""
    file.seek(0)
    header = file.read(_FILE_HEADER_BYTES)
    return _BYTE_ORDERS.get(header[:4]) if header.endswith(_KINDS) else None


def _chunk_header(file: BinaryIO, place: int, order: ByteOrder) -> tuple[bytes, int]:
    file.seek(place)
    name = file.read(4)
    size = int.from_bytes(file.read(4), order)
    return name, size


def _find_samples(file: BinaryIO, order: ByteOrder) -> _Samples | None:
    place = _FILE_HEADER_BYTES
    long_field = None
    for _ in range(_MOST_CHUNKS):
        name, size = _chunk_header(file, place, order)
        body = place + _CHUNK_HEADER_BYTES
        if name == b"ds64":
            # RF64 keeps two 64-bit sizes here: the file's, then the samples'.
            long_field = range(body + 8, body + 16)
        elif name in _SAMPLE_CHUNKS:
            field = long_field or range(body - 4, body)
            file.seek(field.start)
            return _Samples(body, int.from_bytes(file.read(len(field)), order), field)
        place = body + size + size % 2
    return None


def _more_samples_at(file: BinaryIO, end: int, file_size: int, order: ByteOrder) -> bool:
    if file_size - end < _CHUNK_HEADER_BYTES:
        return False
    # A chunk should start at an even place, but not every writer pads.
    for place in end, end + end % 2:
        name, size = _chunk_header(file, place, order)
        if name in _BYTE_ORDERS:
            raise AudioError("it is several files joined byte for byte; join them with an audio tool")
        fits = place + _CHUNK_HEADER_BYTES + size <= file_size
        if name.startswith(_MP3_TAGS) or (_CHUNK_NAME.fullmatch(name) and fits):
            return False
    return True
