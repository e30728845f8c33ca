"""Many voiceprint files, compared with one voiceprint: all of them, or just the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.errors import naming
from pycodec.native.arrays import Q16, pointer
from pycodec.native.dispatch import current_kernel
from pycodec.native.joined import Joined
from pycodec.native.status import check
from pycodec.native.ubm import CoreUbm
from pycodec.native.voiceprint import VECTOR, Voiceprint

_COLUMNS = ("inverse_lengths_q30", "speech_terms_q16", "size_terms_q16")


class ShiftLimit(NamedTuple):
    """The shifts' cosine is taken to be at most `base`, plus `rise` times the vectors', if positive."""

    base: float
    rise: float


# Lengths are rounded down, so the cosine of two nearly empty voiceprints can be this far over 1.
ANY_SHIFTS = ShiftLimit(8 / 7, 0)


class Labels(Protocol):
    """What to call each file in an error."""

    def __getitem__(self, place: int, /) -> object: ...


@dataclass(frozen=True)
class Likenesses:
    """One column a speaker. `cosines` has a row for the shifts, and one for the vectors, NaN without both."""

    llr: NDArray[np.float64]
    score: NDArray[np.float64]
    cosines: NDArray[np.float64]


class Gallery:
    """Voiceprint files, checked and ready for comparing."""

    def __init__(self, ubm: CoreUbm, files: Sequence[bytes] | Joined, labels: Labels) -> None:
        joined = files if isinstance(files, Joined) else Joined.of(files)
        self.ubm = ubm
        self.vectors = np.empty((len(files), VECTOR), np.int8)
        self._arrays = {
            "files": ffi.from_buffer("uint8_t[]", joined.data),
            "starts": joined.starts_pointer,
            "vectors": pointer("int8_t", self.vectors, np.int8),
            **{name: ffi.new("int32_t[]", len(files)) for name in _COLUMNS},
        }
        self.view = ffi.new("gmmc_gallery *", {"count": len(files), **self._arrays})
        failed = ffi.new("size_t *")
        status = lib.gmmc_gallery_fill(self.view, ubm.view, failed)
        if status != lib.GMMC_OK:
            with naming(labels[failed[0]]):
                check(status, "speaker")

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def nbytes(self) -> int:
        return sum(len(ffi.buffer(array)) for array in self._arrays.values())

    def compare(self, voiceprint: Voiceprint) -> Likenesses:
        found = np.empty((len(self), 4), np.int32)
        scores = np.empty(len(self), np.int32)
        outputs = pointer("gmmc_likeness", found, np.int32), pointer("int32_t", scores, np.int32)
        lib.gmmc_gallery_score(current_kernel(), self.view, self.ubm.view, voiceprint.view, *outputs)
        of_shifts, of_vectors, llr, has_vector = found.T / Q16
        return Likenesses(llr, scores / Q16, np.stack([of_shifts, np.where(has_vector, of_vectors, np.nan)]))


@dataclass(frozen=True)
class Matches:
    """Some of one gallery's speakers."""

    places: NDArray[np.int32]
    score: NDArray[np.float64]
    llr: NDArray[np.float64]


def best_matches(
    galleries: Sequence[Gallery], voiceprint: Voiceprint, top: int, limit: ShiftLimit = ANY_SHIFTS
) -> dict[int, Matches]:
    """The `top` best speakers of all, and any who tie with the last of them, by their gallery's place.

    The scores are `compare`'s. A speaker's shifts are read only if it would be among the best with them at
    the `limit`. So by default nobody is missed.
    """
    sizes = list(map(len, galleries))
    kept = max(1, min(top, sum(sizes)))
    best_q16 = np.full(kept, np.iinfo(np.int32).min, np.int32)
    room = np.empty((max(sizes, default=0), 3), np.int32)
    kernel = current_kernel()
    arguments = (
        voiceprint.view,
        limit,
        pointer("int32_t", best_q16, np.int32),
        kept,
        pointer("gmmc_match", room, np.int32),
    )
    entrants = {}
    for at, gallery in enumerate(galleries):
        if count := lib.gmmc_gallery_search(kernel, gallery.view, gallery.ubm.view, *arguments):
            entrants[at] = room[:count].copy()
    matches = {}
    for at, rows in entrants.items():
        places, score_q16, llr_q16 = rows[rows[:, 1] >= best_q16[0]].T
        if len(places):
            matches[at] = Matches(places, score_q16 / Q16, llr_q16 / Q16)
    return matches


def vector_of(ubm: CoreUbm, data: bytes) -> bytes:
    """The voice network's vector in a voiceprint file, or nothing."""
    vector = Gallery(ubm, [data], ["speaker"]).vectors
    return vector.tobytes() if vector.any() else b""
