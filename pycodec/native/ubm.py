"""A UBM as the core sees it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import (
    OVERREAD,
    Q16,
    IntegerFrames,
    Selections,
    pointer,
)
from pycodec.native.dispatch import current_kernel, kernel_name
from pycodec.native.gaussians import select_gaussians
from pycodec.native.levels import levels_pointer
from pycodec.native.status import check


class CoreUbm:
    """A UBM file, whole or stripped for a device, checked and opened by the core."""

    def __init__(self, data: bytes) -> None:
        self._bytes = ffi.from_buffer("uint8_t[]", data + bytes(OVERREAD))
        self.view = ffi.new("gmmc_ubm *")
        check(lib.gmmc_ubm_open(self.view, self._bytes, len(data)), "UBM")
        self.components: int = self.view.components
        self.dimensions: int = self.view.dimensions
        self._tables: dict[str, Any] = {}

    def tables(self) -> Any:
        """The matrices, laid out for the current kernel. They last as long as this UBM."""
        name = kernel_name()
        if name not in self._tables:
            created = lib.gmmc_tables_create(current_kernel(), self.view)
            if not created:
                raise MemoryError
            # Another thread may have got here first, and be using its own.
            self._tables.setdefault(name, ffi.gc(created, lib.gmmc_tables_destroy))
        return self._tables[name]

    def select(self, frames: IntegerFrames, exhaustive: bool = False) -> Selections:
        return select_gaussians(self.view, frames, exhaustive, ffi.NULL)

    def threshold(self, normalised: bool, one_in: int) -> float:
        return float(lib.gmmc_threshold_q16(self.view, normalised, min(one_in, 2**32 - 1)) / Q16)

    def calibrated(self, speaker: bytes, frames: int, llr: float) -> float:
        llr_q16 = round(min(max(llr, -1024), 1024) * Q16)
        return float(lib.gmmc_calibrated_q16(self.view, speaker, len(speaker), frames, llr_q16) / Q16)

    def check_speaker(self, data: bytes) -> None:
        self._open_speaker(data)

    def _open_speaker(self, data: bytes) -> tuple[Any, Any]:
        size = lib.GMMC_WORKSPACE_BYTES(self.components, self.dimensions, min(len(data), 32768))
        speaker = ffi.new("gmmc_speaker *")
        workspace = ffi.new("uint8_t[]", size + OVERREAD)
        check(
            lib.gmmc_speaker_open(speaker, self.view, data, len(data), levels_pointer(), workspace, size),
            "speaker",
        )
        return speaker, workspace

    def shifts_q6(self, data: bytes) -> NDArray[np.int16]:
        """How far a mean-only speaker moves each Gaussian."""
        speaker, _workspace = self._open_speaker(data)
        if not speaker.mean_shift:
            raise TypeError("expected a speaker whose means alone are adapted")
        shifts = np.empty((self.components, self.dimensions), np.int16)
        lib.gmmc_expand_shifts(current_kernel(), speaker, pointer("int16_t", shifts, np.int16))
        return shifts
