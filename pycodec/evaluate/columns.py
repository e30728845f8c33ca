"""Reads a table of millions of rows, column by column. It gives what `read_table` gives, and the same errors.

A block of plain lines is split in C. Any other block goes through the careful reader, row by row.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.native import Coded
from pycodec.support.batches import in_batches
from pycodec.support.files import PathLike
from pycodec.support.text.columns import Column, number, unambiguous_number
from pycodec.support.text.lines import MAX_LINE_CHARACTERS, is_plain_word, open_lines
from pycodec.support.text.tables import Table, table_of

_CAREFUL_ROWS_AT_ONCE = 1024


class Rows(NamedTuple):
    """An absent column is None."""

    line_numbers: NDArray[np.uint32]
    columns: Sequence[Coded | None]


def _careful_rows(table: Table, lines: Iterator[tuple[int, str]]) -> Iterator[Rows]:
    for some in in_batches(table.rows(lines), _CAREFUL_ROWS_AT_ONCE):
        line_numbers, values = zip(*some, strict=True)
        codes = np.arange(len(some), dtype=np.uint32)
        columns = [
            None if column[0] is None else Coded(column, codes) for column in zip(*values, strict=True)
        ]
        yield Rows(np.array(line_numbers, np.uint32), columns)


def _plain_rows(table: Table, line_numbers: range, block: bytes) -> Rows | None:
    if table.header and table.header.encode() in block:
        return None
    parsers = [table.parsers.get(place) for place in range(len(table.layout.columns))]
    are_numbers = [parse in (number, unambiguous_number) for parse in parsers]
    separator = table.layout.separator
    columns = native.split_rows(block, len(line_numbers), separator, are_numbers, MAX_LINE_CHARACTERS)
    if columns is None:
        return None
    for place, (parse, (words, codes)) in enumerate(zip(parsers, columns, strict=True)):
        if are_numbers[place]:
            continue
        if not all(is_plain_word(word, separator) for word in words):
            return None
        try:
            columns[place] = Coded(list(map(parse, words)) if parse else words, codes)
        except ValueError:
            return None
    return Rows(np.arange(line_numbers.start, line_numbers.stop, dtype=np.uint32), table.picked(columns))


def read_columns(
    path: PathLike, columns: Sequence[Column], orders: Sequence[Sequence[Column]]
) -> Iterator[Rows]:
    with open_lines(path) as lines:
        if table := table_of(path, lines, columns, orders):
            yield from _careful_rows(table, iter(table.first_rows))
            for line_numbers, block in lines.blocks():
                plain = _plain_rows(table, line_numbers, block)
                yield from [plain] if plain else _careful_rows(table, lines.within(line_numbers, block))
