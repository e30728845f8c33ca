"""Voiceprints: gathering the statistics for one, and writing it as a file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import (
    TOP,
    IntegerFrames,
    Pool,
    Selections,
    empty_pool,
    frames_pointer,
    pointer,
)
from pycodec.native.levels import levels_pointer
from pycodec.native.status import check
from pycodec.native.ubm import CoreUbm

PRINT_COLUMNS: int = lib.GMMC_PRINT_COLUMNS
MOST_PRINT_COMPONENTS: int = lib.GMMC_PRINT_ROWS
VECTOR: int = lib.GMMC_VECTOR
# The core divides by a pool's weight, which must stay under 2^31. This is a day of speech.
_FULL_POOL = 1 << 30
_MOST_RELEVANCE = 1 << 16
UPDATE_ONE_IN: int = lib.GMMC_UPDATE_ONE_IN


class Voiceprint:
    """`shifts_q6` is [M, D]. `vector` is the voice network's, or empty without one."""

    def __init__(self, ubm: CoreUbm, view: Any) -> None:
        self._ubm = ubm
        self.view = view

    @classmethod
    def of(cls, ubm: CoreUbm, shifts_q6: NDArray[np.int8], vector: bytes, frames: int) -> "Voiceprint":
        if shifts_q6.shape != (ubm.components, PRINT_COLUMNS) or len(vector) not in (0, VECTOR):
            raise TypeError("expected a shift for each mean, and a whole vector or none")
        view = ffi.new("gmmc_voiceprint *", {"frames": min(frames, 2**31 - 1), "has_vector": bool(vector)})
        ffi.memmove(view.shifts_q6, shifts_q6.astype(np.int8).tobytes(), shifts_q6.size)
        ffi.memmove(view.vector, vector, len(vector))
        lib.gmmc_voiceprint_measure(view, ubm.view)
        return cls(ubm, view)

    @property
    def shifts_q6(self) -> NDArray[np.int8]:
        values = ffi.buffer(self.view.shifts_q6, self._ubm.components * PRINT_COLUMNS)
        return np.frombuffer(bytes(values), np.int8).reshape(-1, PRINT_COLUMNS)

    @property
    def frames(self) -> int:
        return int(self.view.frames)

    @property
    def vector(self) -> bytes:
        return bytes(ffi.buffer(self.view.vector)) if self.view.has_vector else b""

    def merged_with(self, stored: bytes, one_in: int = UPDATE_ONE_IN) -> "Voiceprint":
        """The mean of this and a stored voiceprint file, weighted by their frames. Updates use this.

        It raises OtherVoiceError unless this passes as the stored speaker, at one false accept in `one_in`.
        Call it on each recording's own voiceprint too, so that a stranger's cannot hide among the owner's.
        The result has a vector only if the file has one. A float file must go through `as_integers` first.

        Example:
            merged = statistics.voiceprint().merged_with(stored)
            data = merged.file(*merged.plan(512))
        """
        speaker = ffi.new("gmmc_speaker *")
        check(lib.gmmc_lloyd_open(speaker, self._ubm.view, stored, len(stored), levels_pointer()), "speaker")
        view = ffi.new("gmmc_voiceprint *", self.view[0])
        status = lib.gmmc_print_merge(view, speaker, min(one_in, 2**32 - 1))
        too_little = status == lib.GMMC_TOO_LITTLE_SPEECH
        check(status, f"{self.frames / 100:.2f} s found" if too_little else "speaker")
        return Voiceprint(self._ubm, view)

    def plan(self, size: int) -> tuple[int, int]:
        """The bits a value, and the number of Gaussians, that make the best file of at most `size` bytes."""
        bits = ffi.new("uint32_t *")
        rows = ffi.new("uint32_t *")
        lib.gmmc_print_plan(self._ubm.view, min(size, 2**31), self.view.has_vector, bits, rows)
        return bits[0], rows[0]

    def file(self, bits: int, rows: int) -> bytes:
        if not 1 <= bits <= 8:
            raise TypeError("expected 1 to 8 bits")
        rows = min(rows, self._ubm.components)
        file = ffi.new("uint8_t[]", lib.gmmc_print_bytes(self._ubm.view, bits, rows, self.view.has_vector))
        return bytes(ffi.buffer(file, lib.gmmc_print_encode(self.view, self._ubm.view, bits, rows, file)))


class VoiceStatistics:
    """What one person's speech has added up to. `relevance` replaces the UBM's factor for MAP."""

    def __init__(self, ubm: CoreUbm, relevance: float | None = None) -> None:
        if not ubm.view.bands:
            raise TypeError("expected a UBM that makes voiceprints")
        self._ubm = ubm
        self._view = ffi.new("gmmc_statistics *")
        self._pool = empty_pool()
        lib.gmmc_statistics_start(self._view, ubm.view)
        if relevance is not None:
            self._view.relevance_q8 = round(256 * min(max(relevance, 1), _MOST_RELEVANCE))

    def copy(self) -> "VoiceStatistics":
        twin = VoiceStatistics(self._ubm)
        twin._view[0] = self._view[0]
        twin._pool += self._pool
        return twin

    def add(self, frames: IntegerFrames, chosen: Selections, pool: Pool | None) -> None:
        if len(chosen) and chosen.max() >= self._ubm.components:
            raise TypeError("the selection is for another UBM")
        selections = pointer("gmmc_selection", chosen, np.uint16, (len(frames), TOP))
        source = frames_pointer(frames, PRINT_COLUMNS)
        lib.gmmc_statistics_batch(self._ubm.tables(), self._view, source, selections, len(frames))
        if pool is not None and self._pool[0] + pool[0] < _FULL_POOL:
            self._pool += pool

    @property
    def shifts_q11(self) -> NDArray[np.int16]:
        """[M, D], before compensation."""
        values = np.frombuffer(ffi.buffer(self._view.shifts_q11), np.int16)
        return values.reshape(-1, PRINT_COLUMNS)[: self._ubm.components].copy()

    def voiceprint(self) -> Voiceprint:
        view = ffi.new("gmmc_voiceprint *")
        pool = pointer("gmmc_pool", self._pool, np.uint64)
        lib.gmmc_voiceprint_batch(self._ubm.tables(), ffi.new("gmmc_compensator *"), self._view, pool, view)
        return Voiceprint(self._ubm, view)
