"""Float samples to PCM. This runs for every chunk of a stream, where each call to numpy would count."""

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib

_FLOAT32 = np.dtype(np.float32)
_INT16 = np.dtype(np.int16)
_FLOATS = ffi.typeof("float[]")
_PCM = ffi.typeof("int16_t[]")


def round_samples(samples: NDArray[np.float32], scale: float) -> tuple[NDArray[np.int16], float]:
    """The PCM for `samples` times `scale`, and their peak before scaling. That is finite if they all are."""
    if samples.dtype != _FLOAT32:
        raise TypeError("expected float32 samples")
    source = ffi.from_buffer(_FLOATS, samples)
    count = len(source)
    pcm = np.empty(count, _INT16)
    return pcm, lib.gmmc_round_samples(source, count, scale, ffi.from_buffer(_PCM, pcm))
