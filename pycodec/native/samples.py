"""Float samples to PCM. This runs for every chunk of a stream, where each call to numpy would count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib

_FLOAT32 = np.dtype(np.float32)
_INT16 = np.dtype(np.int16)
_FLOATS = ffi.typeof("float[]")
_PCM = ffi.typeof("int16_t[]")

# The samples as floats at full scale 1; their PCM; and the floats' peak, which is finite if they all are.
Rounded = tuple[NDArray[np.float32], NDArray[np.int16], float]


class Rounder:
    """Scales chunks and rounds them to PCM. Each call may overwrite the arrays that the last one returned."""

    def __init__(self) -> None:
        self._make_room(0)

    def _make_room(self, count: int) -> None:
        self._count = count
        self._floats = np.empty(count, _FLOAT32)
        self._pcm = np.empty(count, _INT16)
        self._floats_pointer = ffi.from_buffer(_FLOATS, self._floats)
        self._pcm_pointer = ffi.from_buffer(_PCM, self._pcm)

    def round(self, samples: NDArray[Any], scale: float) -> Rounded:
        """`samples` are contiguous, and either float32 or int16."""
        count = len(samples)
        if count != self._count:
            self._make_room(count)
        if samples.dtype == _INT16:
            source = ffi.from_buffer(_PCM, samples)
            peak = lib.gmmc_rescale_pcm(source, self._floats_pointer, count, scale, self._pcm_pointer)
            return self._floats, self._pcm, peak
        if samples.dtype != _FLOAT32:
            raise TypeError("expected float32 or int16 samples")
        source = ffi.from_buffer(_FLOATS, samples)
        return samples, self._pcm, lib.gmmc_round_samples(source, count, scale, self._pcm_pointer)
