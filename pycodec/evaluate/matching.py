"""Finds millions of numbers among millions of others."""

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int32]
# A table with a place for every possible key is quickest, and is used while it has this many for each key.
_MOST_SPARSE = 4


def first_places(wanted: NDArray[np.int64], keys: NDArray[np.int64]) -> Places:
    """Where each wanted key first occurs in `keys`, or -1. No key is negative."""
    possible = int(max(wanted.max(initial=0), keys.max(initial=0))) + 1
    if possible <= _MOST_SPARSE * len(keys):
        # Unsigned, -1 is the largest of all.
        table = np.full(possible, -1, np.int32)
        np.minimum.at(table.view(np.uint32), keys, np.arange(len(keys), dtype=np.uint32))
        return table[wanted]
    distinct, first = np.unique(keys, return_index=True)
    order = np.argsort(wanted)  # a sorted search stays in the cache
    places = np.empty_like(order)
    places[order] = np.searchsorted(distinct, wanted[order]).clip(max=len(distinct) - 1)
    return np.where(distinct[places] == wanted, first[places], -1).astype(np.int32)
