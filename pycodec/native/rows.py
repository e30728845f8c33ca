"""Splits many lines of a table at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import pointer


class Coded(NamedTuple):
    """Row n holds `values[codes[n]]`. The values are in the order that they first occur."""

    values: Sequence[Any] | NDArray[np.float64]
    codes: NDArray[np.uint32]


def split_rows(
    text: bytes, rows: int, separator: str | None, are_numbers: Sequence[bool], longest_line: int
) -> list[Coded] | None:
    """A column for each of `are_numbers`, of floats or else of text. With no `separator`, spaces divide them.

    None if any line is not just that many fields, or any number is written unusually.
    """
    if rows > np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")) or len(text) >> 32:
        raise TypeError("expected that many whole lines, in under 4 GB")
    width = len(are_numbers)
    if len(text) < 2 * width * rows:
        return None
    numbers = np.empty((width, rows))
    codes = np.empty((width, rows), np.uint32)
    spans = np.empty((width, rows, 2), np.uint32)
    views = ffi.new("gmmc_column[]", width)
    for place, view in enumerate(views):
        view.numbers = pointer("double", numbers[place], np.float64) if are_numbers[place] else ffi.NULL
        view.codes = pointer("uint32_t", codes[place], np.uint32)
        view.spans = pointer("uint32_t", spans[place], np.uint32)
    if not lib.gmmc_split_rows(text, rows, (separator or "\0").encode(), longest_line, views, width):
        return None

    def column_at(place: int) -> Coded:
        if are_numbers[place]:
            return Coded(numbers[place], np.arange(rows, dtype=np.uint32))
        words = spans[place, : views[place].words].tolist()
        return Coded([text[start:end].decode() for start, end in words], codes[place])

    return list(map(column_at, range(width)))
