"""CMU Sphinx's parameter files: a text header, a byte-order mark, sizes, floats and a checksum."""

import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np

from pycodec.errors import FormatError, LimitError, Remedy, WrongUbmError, naming
from pycodec.interop.common import FULL_COVARIANCE, read_array, read_exactly, single_precision
from pycodec.model.gmm import Floats, Gmm
from pycodec.support.files import read_model_file
from pycodec.support.limits import check_shape

MAX_STREAMS = 64

_HEADER = re.compile(rb"s3\n.{0,4096}?endhdr\n(\x44\x33\x22\x11|\x11\x22\x33\x44)", re.DOTALL)
_LITTLE_ENDIAN_MARK = b"\x44\x33\x22\x11"
_NEW_HEADER = b"s3\nversion 1.0\nchksum0 yes\n      endhdr\n" + _LITTLE_ENDIAN_MARK
_VARIANCE_FLOOR = 1e-4  # what Sphinx puts in place of a zero


@dataclass(frozen=True)
class Layout:
    """How a means or variances file is arranged. `prefix` is all of it before the values."""

    prefix: bytes
    codebooks: int
    gaussians: int
    widths: tuple[int, ...]

    @classmethod
    def parse(cls, data: bytes) -> "Layout":
        file, order = _after_header(data)
        codebooks, streams, gaussians = read_array(file, order + "u4", 3).tolist()
        if not 1 <= streams <= MAX_STREAMS:
            raise LimitError(f"{streams} streams; the limit is 1 to {MAX_STREAMS}")
        *widths, count = read_array(file, order + "u4", streams + 1).tolist()
        for width in widths:
            check_shape(gaussians, width)
        if not count or count != codebooks * gaussians * sum(widths):
            full = count and count == codebooks * gaussians * sum(width**2 for width in widths)
            raise FormatError(FULL_COVARIANCE if full else "damaged: its sizes do not agree")
        return cls(data[: file.tell()], codebooks, gaussians, tuple(widths))

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [(self.codebooks * self.gaussians, width) for width in self.widths]

    def split(self, data: bytes) -> list[Floats]:
        """One table for each stream, with a row for each Gaussian of each codebook."""
        count = self.codebooks * self.gaussians * sum(self.widths)
        values = _read_values(data, len(self.prefix), count).reshape(self.codebooks, -1)
        stream_starts = np.cumsum(self.widths[:-1], dtype=int) * self.gaussians
        streams = np.split(values, stream_starts, axis=1)
        return [stream.reshape(shape) for stream, shape in zip(streams, self.shapes, strict=True)]

    def join(self, tables: list[Floats]) -> bytes:
        return _with_values(self.prefix, np.hstack([table.reshape(self.codebooks, -1) for table in tables]))


def read(path: Path, ubm: Gmm | None) -> Gmm:
    """A folder with one mixture, or a file of means with the rest beside it or in `ubm`."""
    if path.is_file() and path.name in ("variances", "mixture_weights", "transition_matrices"):
        raise FormatError("is one part of a Sphinx model; name its folder or its means")
    means_path = path / "means" if path.is_dir() else path
    means = _read_single(means_path)
    variances_path = means_path.with_name("variances")
    weights_path = means_path.with_name("mixture_weights")
    if variances_path.is_file() and weights_path.is_file():
        variances = _read_single(variances_path)
        return Gmm(_read_weights(weights_path), means, np.where(variances == 0, _VARIANCE_FLOOR, variances))
    if ubm is None:
        raise FormatError("Sphinx means need the files variances and mixture_weights beside them, or a UBM")
    if means.shape != ubm.means.shape:
        raise WrongUbmError(f"holds means of the shape {means.shape}, but the UBM's are {ubm.means.shape}")
    return Gmm(ubm.weights, means, ubm.variances)


def build(gmm: Gmm) -> dict[str, bytes]:
    def part(sizes: list[int], values: Floats) -> bytes:
        return _with_values(_NEW_HEADER + np.array([1, 1, *sizes, values.size], "<u4").tobytes(), values)

    return {
        "means": part(list(gmm.means.shape), gmm.means),
        "variances": part(list(gmm.means.shape), gmm.variances),
        "mixture_weights": part([gmm.components], gmm.weights),
    }


def _read_single(path: Path) -> Floats:
    with naming(path):
        data = read_model_file(path)
        layout = Layout.parse(data)
        if layout.codebooks * len(layout.widths) > 1:
            raise FormatError(
                f"is part of an acoustic model with {layout.codebooks} codebooks and {len(layout.widths)} "
                "streams, not one mixture; its folder can be compressed whole",
                remedy=Remedy.COMPRESS_WHOLE,
            )
        return layout.split(data)[0]


def _read_weights(path: Path) -> Floats:
    with naming(path):
        data = read_model_file(path)
        file, order = _after_header(data)
        states, streams, gaussians, count = read_array(file, order + "u4", 4).tolist()
        if (states, streams, gaussians) != (1, 1, count):
            raise FormatError(f"holds the weights of {states} states and {streams} streams, not one mixture")
        check_shape(gaussians, 1)
        counts = _read_values(data, file.tell(), count)
        if not (counts >= 0).all():
            raise FormatError("weights must be numbers and not negative")
        return counts / float(counts.sum())


def _after_header(data: bytes) -> tuple[IO[bytes], str]:
    """The file from just after its byte-order mark, and NumPy's sign for that order."""
    header = _HEADER.match(data)
    if header is None:
        raise FormatError("truncated or damaged: no Sphinx header")
    file = BytesIO(data)
    file.seek(header.end())
    return file, "<" if header[1] == _LITTLE_ENDIAN_MARK else ">"


def _read_values(data: bytes, start: int, count: int) -> Floats:
    file = BytesIO(data)
    file.seek(start)
    _, order = _after_header(data)
    values = read_array(file, order + "f4", count)
    expected = _checksum(data[: file.tell()])
    if read_exactly(file, len(expected)) != expected or file.read(1):
        raise FormatError("damaged: its checksum or its length is wrong")
    with np.errstate(invalid="ignore"):
        return values.astype(np.float64)


def _with_values(prefix: bytes, values: Floats) -> bytes:
    _, order = _after_header(prefix)
    data = prefix + single_precision(values, order + "f4").tobytes()
    return data + _checksum(data)


def _checksum(data: bytes) -> bytes:
    """The bytes that must follow `data`: none unless its header announces a checksum."""
    file, order = _after_header(data)
    if b"chksum0" not in data[: file.tell()]:
        return b""
    total = 0
    for word in np.frombuffer(file.read(), order + "u4").astype(np.uint32).data:
        rotated = total << 20 | total >> 12
        total = (rotated + word) & 0xFFFFFFFF
    return np.array(total, order + "u4").tobytes()
