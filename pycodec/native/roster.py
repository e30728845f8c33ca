"""Many speakers, scored together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pycodec import errors
from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import (
    Q16,
    TOP,
    IntegerFrames,
    Selections,
    frames_pointer,
    pointer,
    stride,
)
from pycodec.native.dispatch import current_kernel
from pycodec.native.levels import levels_pointer
from pycodec.native.status import check
from pycodec.native.ubm import CoreUbm


class Roster:
    """Integer speakers, expanded for scoring. `names` label them in errors."""

    def __init__(self, ubm: CoreUbm, files: Sequence[bytes], names: Sequence[object]) -> None:
        self._ubm = ubm
        self._count = len(files)
        joined = ffi.from_buffer("uint8_t[]", b"".join(files))
        starts = pointer("uint64_t", np.cumsum([0, *map(len, files)], dtype=np.uint64), np.uint64)
        created = ffi.new("gmmc_roster **")
        failed = ffi.new("size_t *")
        status = lib.gmmc_roster_create(
            current_kernel(), ubm.view, levels_pointer(), joined, starts, len(files), created, failed
        )
        if status != lib.GMMC_OK:
            with errors.naming(names[failed[0]]):
                check(status, "speaker")
        self._roster = ffi.gc(created[0], lib.gmmc_roster_destroy)
        self.nbytes: int = lib.gmmc_roster_bytes(self._roster)

    def add(
        self,
        totals: NDArray[np.int64],
        frames: IntegerFrames,
        chosen: Selections,
        wanted: NDArray[np.bool_] | None,
    ) -> None:
        if len(chosen) and chosen[:, : self._ubm.components].max() >= self._ubm.components:
            raise TypeError("the selection is for another UBM")
        check(
            lib.gmmc_roster_score(
                self._roster,
                frames_pointer(frames, self._ubm.dimensions),
                pointer("gmmc_selection", chosen, np.uint16, (len(frames), TOP)),
                len(frames),
                ffi.NULL if wanted is None else pointer("uint8_t", wanted, np.bool_, (self._count,)),
                pointer("int64_t", totals, np.int64, (self._count,)),
            )
        )

    def products(self, values: NDArray[np.floating]) -> NDArray[np.float32]:
        """Of each speaker's shifts, in Q6 units of z, with `values`, which is [M, D]."""
        padded = np.zeros((self._ubm.components, stride(self._ubm.dimensions)), np.float32)
        padded[:, : self._ubm.dimensions] = values
        found = np.zeros(self._count, np.float32)
        lib.gmmc_roster_products(
            self._roster, pointer("float", padded, np.float32), pointer("float", found, np.float32)
        )
        return found

    def results(self, totals: NDArray[np.int64], frames: int) -> NDArray[np.float64]:
        """[2, speakers]: mean LLRs, then calibrated scores."""
        values = np.empty((2, self._count), np.int32)
        outputs = [pointer("int32_t", row, np.int32) for row in values]
        lib.gmmc_roster_results(
            self._roster, pointer("int64_t", totals, np.int64, (self._count,)), frames, *outputs
        )
        return values / Q16
