"""Kaldi's feature matrices, binary, compressed and text, and the archives (ark) that hold them."""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import FormatError, naming
from pycodec.interop.common import (
    HEAD_BYTES,
    check_feature_shape,
    check_remaining,
    damage_in,
    parse_numbers,
    read_array,
    read_exactly,
)
from pycodec.interop.kaldi import BINARY_MARK, FLOAT_TYPES, read_size, read_token
from pycodec.support.limits import MAX_DIMENSIONS

_KEY = re.compile(rb"(?:\xef\xbb\xbf)?\s*([^\x00-\x20]+)[ \t]")
_MAX_LINE_BYTES = 1 << 16
_STORED_TYPES = {b"FM": FLOAT_TYPES[b"F"], b"DM": FLOAT_TYPES[b"D"], b"CM": "u1", b"CM2": "<u2", b"CM3": "u1"}
# A CM byte runs linearly between its column's 0th, 25th, 75th and 100th percentiles at these codes.
_PERCENTILE_CODES = 0, 64, 192, 255
_PERCENTILE_BYTES = 2
_PERCENTILE_FULL_SCALE = 65535
_COMPRESSED_HEADER = struct.Struct("<ffii")


@dataclass(frozen=True)
class _Header:
    kind: bytes
    rows: int
    columns: int
    lowest: float = 0.0
    span: float = 0.0

    @property
    def body_bytes(self) -> int:
        percentiles = _PERCENTILE_BYTES * len(_PERCENTILE_CODES) * self.columns if self.kind == b"CM" else 0
        return percentiles + self.rows * self.columns * np.dtype(_STORED_TYPES[self.kind]).itemsize


def entries(file: IO[bytes]) -> Iterator[tuple[str, int]]:
    """The key and offset of each matrix in an archive, whose values are passed over."""
    while True:
        start = file.tell()
        head = file.read(HEAD_BYTES)
        if not head:
            return
        if head.isspace():
            continue
        match = _KEY.match(head)
        if match is None:
            raise FormatError(f"truncated or damaged: no key of a Kaldi archive at byte {start}")
        with damage_in("key in a Kaldi archive", UnicodeDecodeError):
            key = match[1].decode()
        offset = file.seek(start + match.end())
        with naming(key):
            if header := _read_header(file):
                file.seek(header.body_bytes, os.SEEK_CUR)
            else:
                for _ in _text_rows(file):
                    pass
        yield key, offset


def read_matrix(file: IO[bytes]) -> NDArray[Any]:
    header = _read_header(file)
    if header is None:
        return _read_text(file)
    if header.kind == b"CM":
        return _read_by_percentiles(file, header)
    values = read_array(file, _STORED_TYPES[header.kind], header.rows, header.columns)
    if header.kind in (b"FM", b"DM"):
        return values
    top_code = np.iinfo(values.dtype).max
    levels = header.lowest + header.span / top_code * np.arange(top_code + 1)
    return np.take(levels.astype(np.float32), values)


def _read_by_percentiles(file: IO[bytes], header: _Header) -> NDArray[np.float32]:
    stored = read_array(file, "<u2", header.columns, len(_PERCENTILE_CODES))
    percentiles = header.lowest + header.span / _PERCENTILE_FULL_SCALE * stored
    codes = read_array(file, _STORED_TYPES[header.kind], header.columns, header.rows)
    matrix = np.empty((header.rows, header.columns), np.float32)
    for column, values in enumerate(percentiles):
        levels = np.interp(np.arange(256), _PERCENTILE_CODES, values)
        matrix[:, column] = levels[codes[column]]
    return matrix


def _read_header(file: IO[bytes]) -> _Header | None:
    """None, with nothing consumed, if the matrix is text."""
    start = file.tell()
    if file.read(len(BINARY_MARK)) != BINARY_MARK:
        file.seek(start)
        return None
    kind = read_token(file)
    if kind not in _STORED_TYPES:
        raise FormatError(f"holds {'a vector' if kind in (b'FV', b'DV') else 'other data'}, not features")
    if kind.startswith(b"CM"):
        lowest, span, rows, columns = _COMPRESSED_HEADER.unpack(read_exactly(file, _COMPRESSED_HEADER.size))
        header = _Header(kind, rows, columns, lowest, span)
    else:
        header = _Header(kind, read_size(file), read_size(file))
    check_feature_shape((header.rows, header.columns))
    check_remaining(file, header.body_bytes)
    return header


def _text_rows(file: IO[bytes]) -> Iterator[bytes]:
    """The lines between [ and ]."""
    line = file.readline(_MAX_LINE_BYTES).lstrip(b" \t")
    if not line.startswith(b"["):
        raise FormatError("truncated, damaged or not features: no Kaldi matrix starts here")
    line = line[1:]
    while b"]" not in line:
        if not line.endswith(b"\n") or b"[" in line:
            cause = "lines end in CR alone" if b"\r" in line[:-1] else "a text matrix has no closing ]"
            raise FormatError(f"truncated or damaged: {cause}")
        yield from line.splitlines()
        line = file.readline(_MAX_LINE_BYTES)
    row, _, rest = line.partition(b"]")
    file.seek(-len(rest), os.SEEK_CUR)
    yield from row.splitlines()


def _read_text(file: IO[bytes]) -> NDArray[np.float32]:
    values = bytearray()
    rows = 0
    columns = 0
    for line in _text_rows(file):
        if line.strip():
            with naming(f"row {rows + 1}"):
                row = parse_numbers(line, MAX_DIMENSIONS)
                if rows and len(row) != columns:
                    raise FormatError(f"has {len(row)} numbers, but the rows above have {columns}")
            rows += 1
            columns = len(row)
            check_feature_shape((rows, columns))
            values += row.astype(np.float32).tobytes()
    return np.frombuffer(values, np.float32).reshape(rows, columns)
