"""Reads many of a bank's speakers at once: the list of names, and then the slots in the order they lie."""

import operator
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.errors import FormatError
from pycodec.store.bank_rows import BROKEN_INDEX, count_speakers
from pycodec.store.groups import GROUP_BYTES, MOST_COUNTED_BYTES

# SQLite joins a column's values several times faster than Python fetches them. `| 0` makes an integer of
# anything, and a blob sorts after all text, so a name that damage has made one is left out, and missed.
_COLUMNS = (
    "SELECT CAST(group_concat(name, char(10)) AS BLOB), group_concat(slot | 0),"
    " group_concat((size << 32) + seal | 0) FROM speakers WHERE +name < x''"
)
_JOINED_SLOTS = (
    "SELECT CAST(group_concat(data, '') AS BLOB) FROM slots"
    " WHERE id BETWEEN ? AND ? AND typeof(data) = 'blob'"
)
_SOME_SLOTS = "SELECT id, data FROM slots WHERE id IN ({}) AND typeof(data) = 'blob'"


@dataclass(frozen=True, eq=False)
class Listing:
    """Rows of `speakers`, by rising slot. A stamp is a file's size and its seal, in one number."""

    names: NDArray[np.object_]
    slots: NDArray[np.int64]
    stamps: NDArray[np.int64]

    @classmethod
    def empty(cls) -> "Listing":
        return cls(np.empty(0, object), np.empty(0, np.int64), np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Listing":
        return Listing(self.names[rows], self.slots[rows], self.stamps[rows])

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.stamps >> 32

    def is_in(self, other: "Listing") -> NDArray[np.bool_]:
        """Which rows are just the same in `other`."""
        if not len(other):
            return np.zeros(len(self), bool)
        twins = other[np.searchsorted(other.slots, self.slots).clip(max=len(other) - 1)]
        same: NDArray[np.bool_] = twins.slots == self.slots
        same &= (twins.stamps == self.stamps) & (twins.names == self.names)
        return same

    def parts(self) -> Iterator["Listing"]:
        """Each has about a group's bytes."""
        counted = self.sizes.clip(0, MOST_COUNTED_BYTES)
        bytes_before = np.cumsum(counted) - counted
        starts = np.flatnonzero(np.diff(bytes_before // GROUP_BYTES, prepend=-1))
        return (self[start:end] for start, end in pairwise([*starts.tolist(), len(self)]))


def read_listing(connection: sqlite3.Connection) -> Listing:
    count = count_speakers(connection)
    if not count:
        return Listing.empty()
    text, *numbers = connection.execute(_COLUMNS).fetchone()
    names = (text or b"").decode().split("\n")
    slots, stamps = (np.fromstring(column or "", np.int64, sep=",") for column in numbers)
    is_whole = count == len(names) == len(slots) == len(stamps) and b"\0" not in text
    if not is_whole or not all(map(operator.lt, chain([""], names), names)):
        raise FormatError(BROKEN_INDEX)
    return Listing(np.array(names, object), slots, stamps)[np.argsort(slots)]


def read_files(connection: sqlite3.Connection, listing: Listing) -> native.Joined:
    """What the listed slots hold now. It is not to be trusted before `are_sealed` has passed it."""
    slots = listing.slots.tolist()
    sizes = listing.sizes
    if slots[-1] - slots[0] < len(slots) and 0 < sizes.min() <= sizes.max() <= MOST_COUNTED_BYTES:
        data = connection.execute(_JOINED_SLOTS, (slots[0], slots[-1])).fetchone()[0] or b""
        if len(data) == sizes.sum():
            return native.Joined.cut(data, sizes)
    # These slots are large, or have others among them, or have room to spare.
    # Or SQLite is older than 3.37, and has ended the joined data at its first zero.
    contents = dict(connection.execute(_SOME_SLOTS.format(",".join(map(str, slots)))))
    rows = zip(slots, sizes.tolist(), strict=True)
    return native.Joined.of([contents.get(slot, b"")[:size] for slot, size in rows])


def are_sealed(listing: Listing, files: native.Joined) -> NDArray[np.bool_]:
    """Which files are their names', as `Row.file` asks of one."""
    stamps = (files.sizes << 32) + native.seals(listing.names.tolist(), files)
    sealed: NDArray[np.bool_] = (stamps == listing.stamps) & (files.sizes > 0)
    return sealed
