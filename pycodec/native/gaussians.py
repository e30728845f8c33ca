"""Frames against Gaussians: quantisation, posterior sums and selection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec import errors
from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import (
    TOP,
    IntegerFrames,
    Selections,
    doubles,
    empty_frames,
    frames_pointer,
    pointer,
    stride,
)
from pycodec.native.dispatch import current_kernel
from pycodec.native.status import check


def record_size(dimensions: int) -> int:
    return 8 + 4 * stride(dimensions)


def quantise(
    features: NDArray[np.float32], centres: NDArray[np.float32], gains: NDArray[np.float32]
) -> IntegerFrames:
    count, dimensions = features.shape
    frames = empty_frames(count, dimensions)
    ranges = [pointer("float", values, np.float32, (dimensions,)) for values in (centres, gains)]
    source = pointer("float", features, np.float32)
    if not lib.gmmc_quantise_frames(
        current_kernel(), source, count, dimensions, *ranges, frames_pointer(frames, dimensions)
    ):
        raise errors.AudioError("features hold NaN or infinite values")
    return frames


def build_records(
    weight_costs_q12: NDArray[np.int32], means: NDArray[np.int16], log_sigmas_q12: NDArray[np.int32]
) -> bytes:
    count, dimensions = means.shape
    records = ffi.new("uint8_t[]", count * record_size(dimensions))
    lib.gmmc_build_records(
        count,
        dimensions,
        pointer("int32_t", weight_costs_q12, np.int32, (count,)),
        pointer("int16_t", means, np.int16),
        pointer("int32_t", log_sigmas_q12, np.int32, means.shape),
        records,
    )
    return bytes(ffi.buffer(records))


def accumulate(
    records: bytes, dimensions: int, frames: IntegerFrames, squares: bool
) -> tuple[NDArray[np.float64], float]:
    """Posterior sums of [1, x] or [1, x, x*x] for each record, and the frames' total cost in bits."""
    count = len(records) // record_size(dimensions)
    sums = np.zeros((count, 1 + (2 * dimensions if squares else dimensions)))
    cost = ffi.new("double *")
    source = frames_pointer(frames, dimensions)
    check(
        lib.gmmc_accumulate(
            current_kernel(), records, count, dimensions, source, len(frames), squares, doubles(sums), cost
        )
    )
    return sums, cost[0]


def best_records(records: bytes, dimensions: int, frames: IntegerFrames) -> NDArray[np.uint16]:
    """The index of each frame's best record."""
    held = ffi.from_buffer("uint8_t[]", records)
    count = len(records) // record_size(dimensions)
    view = ffi.new("gmmc_ubm *", {"components": count, "dimensions": dimensions, "gaussians": held})
    return select_gaussians(view, frames, True, ffi.NULL)[:, 0]


def select_gaussians(ubm: Any, frames: IntegerFrames, exhaustive: bool, variety: Any) -> Selections:
    chosen = np.empty((len(frames), TOP), np.uint16)
    source = frames_pointer(frames, ubm.dimensions)
    target = pointer("gmmc_selection", chosen, np.uint16)
    check(lib.gmmc_select_batch(current_kernel(), ubm, source, len(frames), exhaustive, target, variety))
    return chosen
