"""Many short byte strings in one buffer, as C takes them and with no Python object for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec._gmmc import lib
from pycodec.native.arrays import pointer


@dataclass(frozen=True, eq=False)
class Joined:
    """Item n is `data[starts[n] : starts[n + 1]]`."""

    data: bytes
    starts: NDArray[np.uint64]

    def __post_init__(self) -> None:
        if self.starts[-1] != len(self.data) or (self.starts[1:] < self.starts[:-1]).any():
            raise TypeError("expected sizes that add up to the whole")

    @classmethod
    def cut(cls, data: bytes, sizes: ArrayLike) -> "Joined":
        return cls(data, np.cumsum(np.insert(np.asarray(sizes, np.uint64), 0, 0)))

    @classmethod
    def of(cls, items: Sequence[bytes]) -> "Joined":
        return cls.cut(b"".join(items), list(map(len, items)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[bytes]:
        return (self.data[start:end] for start, end in pairwise(self.starts.tolist()))

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts).astype(np.int64)

    def have_byte(self, offset: int, value: int) -> NDArray[np.bool_]:
        """Which items have this value at this offset."""
        found = self.sizes > offset
        places = self.starts[:-1][found].astype(np.intp) + offset
        found[found] = np.frombuffer(self.data, np.uint8)[places] == value
        return found

    @property
    def starts_pointer(self) -> Any:
        return pointer("uint64_t", self.starts, np.uint64)


def seals(names: Sequence[str], files: Joined) -> NDArray[np.uint32]:
    """A bank's seal for each name and file. No name may hold a NUL."""
    text = "\0".join([*names, ""]).encode()
    if not text.count(0) == len(names) == len(files):
        raise TypeError("expected a name for each file")
    found = np.empty(len(files), np.uint32)
    lib.gmmc_seals(text, files.data, files.starts_pointer, len(files), pointer("uint32_t", found, np.uint32))
    return found
