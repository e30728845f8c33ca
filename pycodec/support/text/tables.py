"""A table's rows. Its layout is settled once, from the head of the file, and the rest streams."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from pycodec.errors import FormatError
from pycodec.support.files import PathLike
from pycodec.support.text.columns import Column, number, shows_decimal_comma, unambiguous_number
from pycodec.support.text.fields import SEPARATORS
from pycodec.support.text.header import header_layout, with_row_names
from pycodec.support.text.layout import Layout, best_layout
from pycodec.support.text.lines import Lines, open_lines

_HEAD_LINES = 200
_MOST_TITLE_LINES = 10
_R_FIRST_ROW_NAME = '"1"'
_TITLE_ADVICE = "if this line is a title, a comment or an unusual header, start it with '# '"


def _find_layout(
    path: PathLike,
    head: Sequence[tuple[int, str]],
    columns: Sequence[Column],
    orders: Sequence[Sequence[Column]],
    rest: bool,
) -> tuple[Layout, int]:
    """The layout, and how many lines of `head` come before the first row."""
    lines = [line for _, line in head]
    for place, (line_number, line) in enumerate(head[:_MOST_TITLE_LINES]):
        try:
            layout = header_layout(line, lines[place + 1 :], columns, orders, rest)
        except ValueError as error:
            raise FormatError(f"{path}: line {line_number}: {error}") from None
        if layout is None:
            continue
        # A title may stand above a header, but only if it could not be a row, even a faulty one.
        if all(layout.misfit(title) and not layout.fits(title) for title in lines[:place]):
            return layout, place + 1
        raise FormatError(
            f"{path}: line {head[0][0]}: comes before the header on line {line_number}; {_TITLE_ADVICE}"
        )
    layouts = [Layout(separator, order, rest) for order in orders for separator in SEPARATORS]
    if lines[0].startswith(_R_FIRST_ROW_NAME):
        layouts = with_row_names(layouts)
    return best_layout(layouts, lines), 0


def _parsers(layout: Layout, lines: Sequence[str]) -> dict[int, Callable[[str], Any]]:
    """The parser of each column that has one, by its place."""
    rows = [layout.fields(line) for line in lines if layout.fits(line)]
    parsers = {}
    for place, column in enumerate(layout.columns):
        if column and column.parse:
            in_doubt = column.parse is number and not any(shows_decimal_comma(row[place]) for row in rows)
            parsers[place] = unambiguous_number if in_doubt else column.parse
    return parsers


class Table:
    """Reads rows in the layout of a file's head."""

    def __init__(
        self,
        path: PathLike,
        head: Sequence[tuple[int, str]],
        columns: Sequence[Column],
        orders: Sequence[Sequence[Column]],
        rest: bool,
    ) -> None:
        layout, first = _find_layout(path, head, columns, orders or [columns], rest)
        self.first_rows = head[first:]
        self._path = path
        self._first_line = head[0][0]
        self.layout = layout
        self.header = head[first - 1][1] if first else None
        self.parsers = _parsers(layout, [line for _, line in self.first_rows])
        self._width = len(layout.columns)
        # An absent column picks the None that is put after the last field.
        self._pick = itemgetter(
            *(layout.columns.index(column) if column in layout.columns else self._width for column in columns)
        )

    def rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, tuple[Any, ...]]]:
        split: Callable[[str], list[Any]] = self.layout.split
        for line_number, line in lines:
            if line == self.header:
                continue  # files joined end to end repeat it
            try:
                fields = split(line)
                if len(fields) != self._width or "" in fields:
                    fields = self.layout.fields(line)
                for place, parse in self.parsers.items():
                    fields[place] = parse(fields[place])
            except ValueError as error:
                may_be_title = line_number == self._first_line or line.lstrip().startswith("#")
                advice = f"; {_TITLE_ADVICE}" if may_be_title else ""
                raise FormatError(f"{self._path}: line {line_number}: {error}{advice}") from None
            yield line_number, self.picked(fields)

    def picked(self, fields: Sequence[Any]) -> tuple[Any, ...]:
        """From the file's order to the caller's."""
        return tuple(self._pick([*fields, None]))


def table_of(
    path: PathLike,
    lines: Lines,
    columns: Sequence[Column],
    orders: Sequence[Sequence[Column]],
    rest: bool = False,
) -> Table | None:
    """Reads the head of the file. None if it is empty."""
    head = list(islice(lines, _HEAD_LINES))
    return Table(path, head, columns, orders, rest) if head else None


def read_table(
    path: PathLike, columns: Sequence[Column], *, orders: Sequence[Sequence[Column]] = (), rest: bool = False
) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Yield each row's line number and its values, in the order of `columns` (two or more).

    A header places the columns by name. A file without one has them in one of `orders` (default: just
    `columns`). A column that some order lacks is optional, and None where it is absent. With `rest`, the
    last field is the rest of the line, separators and all.
    """
    with open_lines(path) as lines:
        if table := table_of(path, lines, columns, orders, rest):
            yield from table.rows(chain(table.first_rows, lines))
