"""Checks and conversions that the foreign formats share."""

import math
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pycodec.errors import FormatError, LimitError, PycodecError
from pycodec.model.frontend import FRAMES_PER_SECOND
from pycodec.model.gmm import Floats, Gmm
from pycodec.support.files import PathLike, write_atomically
from pycodec.support.limits import MAX_AUDIO_HOURS, MAX_COMPONENTS, MAX_DIMENSIONS, check_shape

FULL_COVARIANCE = "full-covariance models are not supported; use diagonal covariances"
NO_PICKLES = "holds a Python pickle, which is never loaded because it can run code; save plain arrays"
HEAD_BYTES = 1024
MAX_FRAMES = MAX_AUDIO_HOURS * 3600 * FRAMES_PER_SECOND
MAX_VALUES = MAX_COMPONENTS * MAX_DIMENSIONS
_QUOTED_CHARACTERS = 200


@contextmanager
def damage_in(kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Report a library's `errors` as a damaged file of this kind."""
    try:
        yield
    except PycodecError:
        raise
    except errors as error:
        raise FormatError(f"damaged or truncated {kind} ({str(error)[:_QUOTED_CHARACTERS]})") from error


def open_regular(path: PathLike) -> IO[bytes]:
    """Open a file, but no pipe or device: those may block, and cannot be read twice."""
    if not stat.S_ISREG(Path(path).stat().st_mode):
        raise FormatError("is not a regular file")
    return Path(path).open("rb")


def head_of(path: PathLike) -> bytes:
    """Enough of a file to tell its format."""
    with open_regular(path) as file:
        return file.read(HEAD_BYTES)


def check_remaining(file: IO[bytes], size: int) -> None:
    start = file.tell()
    remaining = file.seek(0, os.SEEK_END) - start
    file.seek(start)
    if not 0 <= size <= remaining:
        raise FormatError(
            f"truncated or damaged: {size} bytes are needed at byte {start}; {remaining} remain"
        )


def read_exactly(file: IO[bytes], size: int) -> bytes:
    """Nothing is allocated for a size that the file cannot hold."""
    check_remaining(file, size)
    return file.read(size)


def read_array(file: IO[bytes], dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    data = read_exactly(file, np.dtype(dtype).itemsize * math.prod(shape))
    return np.frombuffer(data, dtype).reshape(shape)


def parse_numbers(text: bytes, most: int) -> Floats:
    words = text.split(None, most)
    if len(words) > most:
        raise LimitError(f"more than {most} numbers where at most that many can stand")
    with damage_in("text", ValueError):
        return np.array(words, np.float64)


def check_parameter_shape(shape: tuple[int, ...]) -> None:
    """Check the shape that a header claims for weights, means or variances."""
    if len(shape) == 3:
        raise FormatError(FULL_COVARIANCE)
    if len(shape) not in (1, 2):
        raise FormatError(f"an array of the shape {shape} holds no weights, means or variances")
    check_shape(shape[0], shape[1] if len(shape) == 2 else 1)


def check_feature_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or min(shape) < 0:
        raise FormatError(f"features must have the shape [frames, dimensions], not {shape}")
    if shape[0] > MAX_FRAMES or shape[1] > MAX_DIMENSIONS:
        raise LimitError(
            f"{shape[0]} frames of {shape[1]} dimensions; the limit is {MAX_FRAMES} of {MAX_DIMENSIONS}"
        )


def single_precision(values: ArrayLike, dtype: str = "<f4") -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        narrow: NDArray[np.float32] = np.asarray(values).astype(dtype)
    if not np.isfinite(narrow).all():
        raise FormatError("the model holds NaN, or values too large for 32-bit floats")
    return narrow


def log_normalisers(variances: Floats) -> Floats:
    """log((2 pi)^D det) of each Gaussian, which HTK calls GCONST."""
    total: Floats = np.log(2 * np.pi * variances).sum(-1)
    return total


def constants_and_determinants(gmm: Gmm) -> tuple[Floats, Floats]:
    """The `cst` and `det` that ALIZE and SIDEKIT store beside each Gaussian."""
    with np.errstate(over="ignore", under="ignore"):
        constants = np.exp(-0.5 * log_normalisers(gmm.variances))
        determinants = np.exp(np.log(gmm.variances).sum(1))
    return constants, determinants


def write_folder(path: PathLike, members: Mapping[str, bytes], *, private: bool = False) -> None:
    """Create a folder whole or not at all. One that holds anything is never replaced."""
    target = Path(os.path.realpath(path))
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise PycodecError(f"{path}: already exists; this model is a folder, so name a new or empty one")
    draft = target.with_name(f".pycodec-{os.urandom(6).hex()}")
    try:
        draft.mkdir(0o700 if private else 0o777)
        for name, data in members.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(draft / name, data, private=private)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
