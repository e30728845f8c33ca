"""HDF5 through h5py, confined to the one file and to sizes that have been checked."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from pycodec.errors import FormatError, LimitError, optional_module
from pycodec.interop.common import check_parameter_shape, damage_in
from pycodec.model.gmm import Floats
from pycodec.support.limits import MAX_MODEL_FILE_BYTES

_BEST_DEFLATE_RATIO = 1032
_CHECKSUM_BYTES = 4
_CACHE_SLOTS = 10007  # HDF5 advises a prime
_LIBRARY_ERRORS = OSError, RuntimeError, LookupError, ValueError, TypeError, OverflowError


@contextmanager
def reading(file: IO[bytes]) -> Iterator[Any]:
    """The root group. Inside the block, h5py's complaints become FormatError."""
    h5py = optional_module("h5py", "hdf5")
    # The cache holds a row of chunks, so that reading row by row inflates each chunk once.
    cache = {"rdcc_nbytes": MAX_MODEL_FILE_BYTES // 2, "rdcc_nslots": _CACHE_SLOTS}
    with damage_in("HDF5 file", *_LIBRARY_ERRORS), h5py.File(file, "r", **cache) as root:
        yield root


def has(group: Any, name: str) -> bool:
    """Whether `group` has this link, without following it."""
    return bool(group.id.links.exists(name.encode()))


def member(group: Any, path: str, kind: str) -> Any:
    """The Group or Dataset at `path`, reached by no link that could leave the file."""
    h5py = optional_module("h5py", "hdf5")
    for name in path.split("/"):
        if not isinstance(group, h5py.Group) or not has(group, name):
            raise FormatError(f"the HDF5 file has no {path}")
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise FormatError(f"{path} is an HDF5 link; links are not followed, as they can name other files")
        group = group[name]
    if not isinstance(group, getattr(h5py, kind)):
        raise FormatError(f"{path} is no HDF5 {kind.lower()}")
    return group


def dataset(group: Any, path: str, check: Callable[[tuple[int, ...]], None], kinds: str = "fiu") -> Any:
    """An unread dataset whose shape passes `check` and whose values are really in this file."""
    found = member(group, path, "Dataset")
    if found.external or found.is_virtual:
        raise FormatError(f"{path} keeps its values in other files, which are not opened")
    if found.dtype.kind not in kinds:
        raise FormatError(f"{path} has the wrong type of values, {found.dtype}")
    check(found.shape or ())
    if math.prod(found.chunks or ()) * found.dtype.itemsize > MAX_MODEL_FILE_BYTES:
        raise LimitError(f"{path} is stored in chunks of over {MAX_MODEL_FILE_BYTES} bytes")
    if found.nbytes > found.id.get_storage_size() * _BEST_DEFLATE_RATIO or _lacks_chunks(found):
        raise FormatError(f"damaged: {path} claims the shape {found.shape}, but the values are not there")
    return found


def parameters(group: Any, path: str, *, vector: bool = False) -> Floats:
    """Weights, means or variances. A `vector` may be stored as a row or a column."""

    def check(shape: tuple[int, ...]) -> None:
        check_parameter_shape((math.prod(shape),) if vector else shape)

    values = np.asarray(dataset(group, path, check)[()], np.float64)
    return values.ravel() if vector else values


def build(datasets: Mapping[str, ArrayLike], attributes: Mapping[str, str] | None = None) -> bytes:
    buffer = BytesIO()
    with optional_module("h5py", "hdf5").File(buffer, "w") as root:
        root.attrs.update(attributes or {})
        for path, values in datasets.items():
            checked = np.ndim(values) > 0 and np.size(values) > 0
            root.create_dataset(path, data=values, fletcher32=checked)
    return buffer.getvalue()


def _lacks_chunks(found: Any) -> bool:
    """HDF5 reads a chunk that was never written as zeros, and crashes on one shorter than its checksum."""
    if not found.chunks:
        return False
    missing = math.prod(math.ceil(size / step) for size, step in zip(found.shape, found.chunks, strict=True))
    plain_bytes = math.prod(found.chunks) * found.dtype.itemsize
    checksum_bytes = _CHECKSUM_BYTES if found.fletcher32 else 0

    def count(chunk: Any) -> None:
        nonlocal missing
        least_bytes = plain_bytes if chunk.filter_mask else checksum_bytes + 1
        if chunk.size >= least_bytes:
            missing -= 1

    found.id.chunk_iter(count)
    return bool(missing)
