"""Speaker files: their headers, and the compact encoder."""

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import Q16, pointer
from pycodec.native.status import check
from pycodec.native.ubm import CoreUbm


def check_speaker_file(data: bytes) -> None:
    check(lib.check_speaker_file(data, len(data)), "speaker")


def quality_terms(speaker: bytes, frames: int) -> list[float]:
    terms = ffi.new("int32_t[4]")
    lib.gmmc_quality_terms(speaker, len(speaker), frames, terms)
    return [term / Q16 for term in terms]


class CompactEncoder:
    """One pass of the range encoder, which takes all the rows in order."""

    def __init__(self, ubm: CoreUbm, step: int, price: float, capacity: int) -> None:
        self._dimensions = ubm.dimensions
        self._capacity = capacity
        self._payload = ffi.new("uint8_t[]", capacity)
        self._encoder = ffi.new("uint8_t[]", lib.gmmc_compact_encoder_size())
        lib.gmmc_compact_begin(self._encoder, ubm.view, step, price, self._payload, capacity)

    def quantise(self, steps: NDArray[np.float32]) -> None:
        """Codes rows of values, given in steps, and replaces them with their levels."""
        rows = pointer("float", steps, np.float32, (len(steps), self._dimensions))
        lib.gmmc_compact_rows(self._encoder, rows, len(steps))

    def finish(self) -> bytes | None:
        """The payload, or None if it did not fit."""
        size = lib.gmmc_compact_end(self._encoder)
        return bytes(ffi.buffer(self._payload, size)) if size <= self._capacity else None
