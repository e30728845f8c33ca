"""The MSR Identity Toolbox's struct in a MATLAB file: `w` is 1 x M, `mu` and `sigma` (variances) D x M.

Level 5 files are read here and not by scipy.io.loadmat, which allocates whatever a header claims
and crashes the interpreter on a damaged type code.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

import numpy as np

from pycodec.errors import FormatError, LimitError, optional_module
from pycodec.interop import hdf5
from pycodec.interop.common import MAX_VALUES, check_parameter_shape, damage_in
from pycodec.model.gmm import Floats, Gmm
from pycodec.support.limits import MAX_MODEL_FILE_BYTES

_FIELDS = "w", "mu", "sigma"
_HEADER_BYTES = 128
_TAG_BYTES = 8  # elements are also padded to a multiple of this
_MAX_NAME_BYTES = 64
_MAX_AXES = 8
_MATRIX = 14
_COMPRESSED = 15
_STRUCT_CLASS = 2
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX_FLAG = 0x800
_NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}


def parse(data: bytes) -> Gmm:
    """The file's one struct with the three fields, or else three variables of those names."""
    models = _hdf5_models(data) if data.startswith(b"MATLAB 7.3") else _level5_models(data)
    found = list(islice(models, 2))
    if len(found) != 1:
        raise FormatError(
            f"holds {'several structs' if found else 'no struct'} with the fields w, mu and sigma; "
            "save one model a file, as in save('ubm.mat', 'gmm')"
        )
    return found[0]


def build(gmm: Gmm) -> bytes:
    buffer = BytesIO()
    fields = {"w": gmm.weights[None], "mu": gmm.means.T, "sigma": gmm.variances.T}
    # The toolbox loads the variable called gmm. Compression adds a checksum.
    optional_module("scipy.io", "matlab").savemat(buffer, {"gmm": fields}, do_compression=True)
    return buffer.getvalue()


def _hdf5_models(data: bytes) -> list[Gmm]:
    """MATLAB's -v7.3 is HDF5 with its axes reversed, which makes `mu` M x D."""
    with hdf5.reading(BytesIO(data)) as root:
        structs = [hdf5.member(root, name, "HLObject") for name in root]
        groups = [group for group in [root, *structs] if hasattr(group, "keys")]
        models = [group for group in groups if all(hdf5.has(group, field) for field in _FIELDS)]
        return [
            Gmm(*(hdf5.parameters(group, field, vector=field == "w") for field in _FIELDS))
            for group in models[:2]
        ]


def _level5_models(data: bytes) -> Iterator[Gmm]:
    order = {b"IM": "<", b"MI": ">"}.get(data[_HEADER_BYTES - 2 : _HEADER_BYTES])
    if order is None:
        raise FormatError("truncated or damaged MATLAB header")
    loose: dict[str, _Matrix] = {}
    with damage_in("MATLAB file", struct.error, zlib.error, ValueError, LookupError):
        for variable in _variables(memoryview(data)[_HEADER_BYTES:], order):
            if variable.name in _FIELDS:
                loose[variable.name] = variable
                continue
            fields = variable.fields() if variable.kind == _STRUCT_CLASS else {}
            if len(fields) == len(_FIELDS):
                if math.prod(variable.shape) != 1:
                    raise FormatError(f"{variable.name} is an array of structs; save one model a file")
                yield _from_fields(fields)
        if len(loose) == len(_FIELDS):
            yield _from_fields(loose)


def _from_fields(fields: dict[str, "_Matrix"]) -> Gmm:
    weights, means, variances = (fields[name].transposed() for name in _FIELDS)
    check_parameter_shape(means.shape)
    return Gmm(weights.ravel(), means, variances)


def _variables(data: memoryview, order: str) -> Iterator["_Matrix"]:
    room = MAX_MODEL_FILE_BYTES
    for kind, body in _elements(data, order):
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(body, _TAG_BYTES)
            kind, size = struct.unpack(order + "II", tag)
            room -= size
            if room < 0:
                raise LimitError(f"its variables take over {MAX_MODEL_FILE_BYTES} bytes when unpacked")
            inflater = zlib.decompressobj()
            padded_size = size + _TAG_BYTES
            element = inflater.decompress(body, _TAG_BYTES + padded_size)
            body = memoryview(element)[_TAG_BYTES:]
            if not inflater.eof:
                raise ValueError("a compressed variable does not end")
        if kind != _MATRIX:
            raise ValueError(f"an element of type {kind} in place of a variable")
        yield _Matrix(body, order)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and body of each data element. One of up to four bytes shares its eight with the tag."""
    position = 0
    while position < len(data):
        kind, size = struct.unpack_from(order + "II", data, position)
        start = position + _TAG_BYTES
        small_size = kind >> 16
        if small_size:
            kind &= 0xFFFF
            size = small_size
            start = position + _TAG_BYTES // 2
        if start + size > len(data):
            raise ValueError(f"an element of {size} bytes runs past the end")
        yield kind, data[start : start + size]
        position = start + size
        if kind != _COMPRESSED:
            position += -position % _TAG_BYTES


class _Matrix:
    """A MATLAB value, of which only the description has been read."""

    def __init__(self, data: memoryview, order: str) -> None:
        self.order = order
        self.rest = _elements(data, order)
        (_, flags), (_, shape), (_, name) = islice(self.rest, 3)
        self.flags = int(struct.unpack_from(order + "I", flags)[0])
        self.kind = self.flags & 0xFF
        axes = min(len(shape) // 4, _MAX_AXES)
        self.shape = tuple(np.frombuffer(shape, order + "u4", axes).tolist())
        self.name = bytes(name[:_MAX_NAME_BYTES]).decode("latin-1")

    def fields(self) -> dict[str, "_Matrix"]:
        """Those fields of a struct that a model needs."""
        (_, width_bytes), (_, names) = islice(self.rest, 2)
        (width,) = struct.unpack(self.order + "I", width_bytes)
        wanted = {}
        for start, (_, body) in zip(range(0, len(names), width or 1), self.rest, strict=False):
            name = bytes(names[start : start + width]).partition(b"\0")[0].decode("latin-1")
            if name in _FIELDS and body:
                wanted[name] = _Matrix(body, self.order)
        return wanted

    def transposed(self) -> Floats:
        if self.kind not in _NUMERIC_CLASSES or self.flags & _COMPLEX_FLAG:
            raise FormatError("w, mu and sigma must be arrays of real numbers")
        if len(self.shape) != 2 or math.prod(self.shape) > MAX_VALUES:
            check_parameter_shape(self.shape[::-1])
        ((kind, body),) = islice(self.rest, 1)
        values = np.frombuffer(body, self.order + _NUMBER_TYPES[kind])
        return values.reshape(self.shape[::-1]).astype(np.float64)
