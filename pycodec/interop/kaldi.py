"""Kaldi's DiagGmm, binary and text. It stores mean/variance and 1/variance."""

import re
import struct
from io import BytesIO
from typing import IO

import numpy as np

from pycodec.errors import FormatError
from pycodec.interop.common import (
    FULL_COVARIANCE,
    MAX_VALUES,
    check_parameter_shape,
    log_normalisers,
    parse_numbers,
    read_array,
    read_exactly,
    single_precision,
)
from pycodec.model.gmm import Floats, Gmm

BINARY_MARK = b"\0B"
FLOAT_TYPES = {b"F": "<f4", b"D": "<f8"}

_MATRIX_FIELDS = (b"<MEANS_INVVARS>", b"<INV_VARS>")
_NEEDED_FIELDS = (b"<WEIGHTS>", *_MATRIX_FIELDS)
_FIELDS = (b"<GCONSTS>", *_NEEDED_FIELDS)
_MAX_TOKEN_BYTES = 32
# An integer is its width in bytes, then its value.
_INTEGER = struct.Struct("<Bi")
_INTEGER_WIDTH = 4
_TEXT_FIELD = re.compile(rb"\s*(<[^\s>]+>)\s*(?:\[([^\]]*)\])?")


def read_token(file: IO[bytes]) -> bytes:
    start = file.tell()
    token, space, _ = file.read(_MAX_TOKEN_BYTES).partition(b" ")
    if not space:
        raise FormatError(f"truncated or damaged: no Kaldi token at byte {start}")
    file.seek(start + len(token) + 1)
    return token


def read_size(file: IO[bytes]) -> int:
    width, size = _INTEGER.unpack(read_exactly(file, _INTEGER.size))
    if width != _INTEGER_WIDTH:
        raise FormatError(f"damaged: no Kaldi integer at byte {file.tell() - _INTEGER.size}")
    return int(size)


def parse_binary(data: bytes) -> Gmm:
    file = BytesIO(data)
    file.seek(len(BINARY_MARK))
    _check_kind(read_token(file))
    fields: dict[bytes, Floats] = {}
    while _is_field(token := read_token(file), fields):
        kind = read_token(file)
        if kind not in (b"FV", b"DV", b"FM", b"DM"):
            raise FormatError(f"damaged: {token.decode()} is followed by no vector or matrix")
        shape = (read_size(file),) if kind.endswith(b"V") else (read_size(file), read_size(file))
        check_parameter_shape(shape)
        fields[token] = read_array(file, FLOAT_TYPES[kind[:1]], *shape).astype(np.float64)
    return _from_fields(fields, file.read())


def parse_text(data: bytes) -> Gmm:
    fields: dict[bytes, Floats] = {}
    match = _TEXT_FIELD.match(data, data.index(b"<"))
    _check_kind(match[1] if match else b"")
    while match and (match := _TEXT_FIELD.match(data, match.end())):
        if not _is_field(match[1], fields):
            return _from_fields(fields, data[match.end() :])
        values = parse_numbers(match[2] or b"", MAX_VALUES)
        if match[1] in _MATRIX_FIELDS and values.size:
            first_row = re.split(rb"[\r\n]", match[2].lstrip(), maxsplit=1)[0]
            columns = len(first_row.split())
            if values.size % columns:
                raise FormatError(f"damaged: the rows of {match[1].decode()} differ in length")
            values = values.reshape(-1, columns)
        fields[match[1]] = values
    raise FormatError("truncated or damaged: the Kaldi model does not reach </DiagGMM>")


def build_binary(gmm: Gmm) -> bytes:
    parts = [BINARY_MARK, b"<DiagGMM> "]
    for token, values in _to_fields(gmm).items():
        parts.append(token + (b" FV " if values.ndim == 1 else b" FM "))
        parts.extend(_INTEGER.pack(_INTEGER_WIDTH, size) for size in values.shape)
        parts.append(single_precision(values).tobytes())
    return b"".join(parts) + b"</DiagGMM> "


def build_text(gmm: Gmm) -> bytes:
    parts = ["<DiagGMM> "]
    for token, values in _to_fields(gmm).items():
        rows = [" ".join(f"{x:.9g}" for x in row) for row in np.atleast_2d(single_precision(values)).tolist()]
        lead = " " if values.ndim == 1 else "\n  "
        parts.append(f"{token.decode()}  [{''.join(lead + row for row in rows)} ]")
    return "\n".join([*parts, "</DiagGMM> \n"]).encode()


def _check_kind(token: bytes) -> None:
    if token.startswith(b"<FullGMM"):
        raise FormatError(f"{FULL_COVARIANCE} (Kaldi's fgmm-global-to-gmm converts it)")
    if token == b"<TransitionModel>":
        raise FormatError("is a Kaldi acoustic model; only a single DiagGmm, such as final.dubm, is read")
    if token not in (b"<DiagGMM>", b"<DiagGMMBegin>"):
        raise FormatError("truncated or damaged: does not start with <DiagGMM>")


def _is_field(token: bytes, fields: dict[bytes, Floats]) -> bool:
    """False at the closing token."""
    if token in (b"</DiagGMM>", b"<DiagGMMEnd>"):
        return False
    if token not in _FIELDS or token in fields:
        raise FormatError(
            f"damaged: unexpected {token[:_MAX_TOKEN_BYTES].decode(errors='replace')!r} in a Kaldi model"
        )
    return True


def _from_fields(fields: dict[bytes, Floats], rest: bytes) -> Gmm:
    if rest.strip():
        raise FormatError("holds more data after </DiagGMM>")
    for token in _NEEDED_FIELDS:
        if token not in fields:
            raise FormatError(f"damaged: the Kaldi model has no {token.decode()}")
    weights, scaled_means, precisions = (fields[token] for token in _NEEDED_FIELDS)
    if scaled_means.shape != precisions.shape:
        raise FormatError("damaged: <MEANS_INVVARS> and <INV_VARS> differ in shape")
    return Gmm(weights, scaled_means / precisions, 1 / precisions)


def _to_fields(gmm: Gmm) -> dict[bytes, Floats]:
    scaled_means = gmm.means / gmm.variances
    constants = gmm.log_weights - 0.5 * (log_normalisers(gmm.variances) + (gmm.means * scaled_means).sum(1))
    return dict(zip(_FIELDS, (constants, gmm.weights, scaled_means, 1 / gmm.variances), strict=True))
