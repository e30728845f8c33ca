"""Arrays as C sees them, checked for type and shape. "Integer frames" are int16 [T, stride], in UBM units."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib

IntegerFrames = NDArray[np.int16]
Selections = NDArray[np.uint16]
# The bytes of a gmmc_pool. Two add up as their words do.
Pool = NDArray[np.uint64]
TOP: int = lib.GMMC_TOP
MIN_FRAMES: int = lib.GMMC_MIN_FRAMES
WORD_FRAMES: int = lib.GMMC_WORD_FRAMES
FRAME_MAX: int = lib.GMMC_FRAME_MAX
PITCHES: int = lib.GMMC_PITCHES
Q16 = 65536.0
LOWEST_SCORE = -(2**30) / Q16
OVERREAD = 64


def pointer(c_type: str, array: NDArray[Any], dtype: type, shape: tuple[int, ...] | None = None) -> Any:
    if array.dtype != dtype or not array.flags.c_contiguous or array.shape != (shape or array.shape):
        raise TypeError(f"expected a contiguous {dtype.__name__} array of shape {shape}, not {array.shape}")
    return ffi.from_buffer(f"{c_type}[]", array)


def doubles(array: NDArray[np.float64], *shape: int) -> Any:
    return pointer("double", array, np.float64, shape)


def stride(dimensions: int) -> int:
    return math.ceil(dimensions / 4) * 4


def frames_pointer(frames: IntegerFrames, dimensions: int) -> Any:
    return pointer("int16_t", frames, np.int16, (len(frames), stride(dimensions)))


def empty_frames(count: int, dimensions: int) -> IntegerFrames:
    return np.empty((count, stride(dimensions)), np.int16)


def empty_pool() -> Pool:
    return np.zeros(ffi.sizeof("gmmc_pool") // 8, np.uint64)
