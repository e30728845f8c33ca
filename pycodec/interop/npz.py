"""NumPy's files: a model in an .npz of weights, means and variances, and features in an .npy."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from pycodec.errors import FormatError
from pycodec.format.header import Enrolment
from pycodec.interop.common import (
    MAX_VALUES,
    NO_PICKLES,
    check_parameter_shape,
    damage_in,
    read_array,
)
from pycodec.model.gmm import Gmm
from pycodec.native import VECTOR

_ARRAYS = "weights", "means", "variances"
_EXTRAS = "enrolment_frames", "normalised", "vector"
_MOST_FRAMES = 3_900_000_000  # as many as a speaker's header can state
_MAX_HEADER_BYTES = 1 << 14
_WIDEST_VALUE_BYTES = 16
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError


def read_npy(file: IO[bytes], check: Callable[[tuple[int, ...]], None]) -> NDArray[Any]:
    """Unlike numpy.load, this checks the claimed shape before memory is allocated for it."""
    head = BytesIO(file.read(_MAX_HEADER_BYTES))
    errors = ValueError, TypeError, SyntaxError, LookupError, RecursionError, tokenize.TokenError
    with damage_in(".npy array", *errors):
        version, _ = npy.read_magic(head)
        read_header = npy.read_array_header_1_0 if version == 1 else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(head)
    if dtype.hasobject:
        raise FormatError(NO_PICKLES)
    if dtype.kind not in "fiu":
        raise FormatError(f"holds values of the type {dtype}, not real numbers")
    check(shape)
    file.seek(head.tell())
    return read_array(file, dtype, math.prod(shape)).reshape(shape, order="F" if by_columns else "C")


def parse(data: bytes) -> Gmm:
    with damage_in(".npz file", *_ZIP_ERRORS), zipfile.ZipFile(BytesIO(data)) as archive:
        return Gmm(*(_read_member(archive, name) for name in _ARRAYS))


def parse_enrolment(data: bytes) -> Enrolment:
    """What `build` kept besides the Gaussians. Anyone else's file is a plain model."""
    with damage_in(".npz file", *_ZIP_ERRORS), zipfile.ZipFile(BytesIO(data)) as archive:
        found = {name: _read_member(archive, name) for name in _EXTRAS if f"{name}.npy" in archive.namelist()}
    frames = found.get("enrolment_frames", np.array(0))
    normalised = found.get("normalised", np.array(0))
    vector = found.get("vector", np.zeros(0))
    if frames.size != 1 or not 0 <= frames.item() <= _MOST_FRAMES:
        raise FormatError("enrolment_frames must be one count of frames")
    if normalised.size != 1 or normalised.item() not in (0, 1):
        raise FormatError("normalised must be 0 or 1")
    if vector.size not in (0, VECTOR) or not np.isin(vector, np.arange(-128, 128)).all():
        raise FormatError(f"vector must be {VECTOR} whole numbers from -128 to 127")
    return Enrolment(int(frames.item()), bool(normalised.item()), vector.astype(np.int8).tobytes())


def build(gmm: Gmm, enrolment: Enrolment | None = None) -> bytes:
    arrays: dict[str, Any] = {"weights": gmm.weights, "means": gmm.means, "variances": gmm.variances}
    if enrolment:
        arrays["enrolment_frames"] = enrolment.frames
        arrays["normalised"] = int(enrolment.normalised)
        if enrolment.vector:
            arrays["vector"] = np.frombuffer(enrolment.vector, np.int8)
    buffer = BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def _check_extra_shape(shape: tuple[int, ...]) -> None:
    if len(shape) > 1 or not 0 <= math.prod(shape) <= VECTOR:
        raise FormatError(f"an array of the shape {shape} is none of {', '.join(_EXTRAS)}")


def _read_member(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    if f"{name}.npy" not in archive.namelist():
        raise FormatError(f"has no array called {name}; an .npz model holds {', '.join(_ARRAYS)}")
    entry = archive.getinfo(f"{name}.npy")
    # zipfile bounds its output only for these two, and NumPy writes no other.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FormatError(f"{name} is compressed in a way that NumPy does not write")
    with archive.open(entry) as member:
        start = member.read(_MAX_HEADER_BYTES + _WIDEST_VALUE_BYTES * MAX_VALUES)
    return read_npy(BytesIO(start), _check_extra_shape if name in _EXTRAS else check_parameter_shape)
