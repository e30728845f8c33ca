"""Known headers. A line that is not one of these is never taken for a header."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pycodec.support.text.columns import Column
from pycodec.support.text.fields import SEPARATORS, split, trimmed
from pycodec.support.text.layout import Layout, best_layout

_R_DEFAULT_TITLE = re.compile(r"V\d+")
_ROW_NUMBER = re.compile(r"\d+[\s,;]")


def with_row_names(layouts: Sequence[Layout]) -> list[Layout]:
    """The layouts, then each behind a column of row names, which R writes with no title."""
    return [*layouts, *(replace(layout, columns=[None, *layout.columns]) for layout in layouts)]


def _may_have_row_names(header: str, rows: Sequence[str]) -> bool:
    """R quotes both its titles and its row names, or else the names are numbers."""
    if header.startswith('"'):
        return all(row.startswith('"') for row in rows)
    return all(_ROW_NUMBER.match(row) for row in rows)


def _places(titles: Sequence[str], column: Column) -> list[int]:
    """Where the column may be. Its own name wins over its other titles."""
    exact = [place for place, title in enumerate(titles) if title.lower() == column.name]
    return exact or [place for place, title in enumerate(titles) if column.is_titled(title)]


def _placed(titles: Sequence[str], columns: Sequence[Column]) -> list[Column | None]:
    """Each title's column. Raises ValueError if two titles could be the same one."""
    placed: list[Column | None] = [None] * len(titles)
    for column in sorted(columns, key=lambda column: len(_places(titles, column))):
        free = [place for place in _places(titles, column) if not placed[place]]
        if len(free) > 1:
            choices = " or ".join(repr(titles[place]) for place in free)
            raise ValueError(f"the {column.name} may be {choices}; call just one of them {column.name!r}")
        if free:
            placed[free[0]] = column
    return placed


def _named_layouts(
    line: str, columns: Sequence[Column], orders: Sequence[Sequence[Column]], rest: bool
) -> list[Layout]:
    needed = set(columns).intersection(*orders)
    for separator in SEPARATORS:
        titles = split(line, separator)
        filled = trimmed(titles)
        if filled and all(map(_R_DEFAULT_TITLE.fullmatch, filled)):
            return [Layout(separator, order, rest) for order in orders if len(order) == len(filled)]
        if len(titles) >= len(needed) and all(_places(titles, column) for column in needed):
            placed = _placed(titles, columns)
            if needed <= set(placed):
                return [Layout(separator, placed, rest and placed[-1] is not None)]
    return []


def _is_a_row(line: str, layout: Layout, below: Sequence[str]) -> bool:
    """In `enroll test target`, `enroll` is an id if another row has it in the same place."""
    if not layout.fits(line):
        return False
    own = layout.fields(line)
    ids = [place for place, column in enumerate(layout.columns) if column and not column.parse]
    rows = [layout.fields(row) for row in below if row != line and layout.fits(row)]
    return any(row[place] == own[place] for row in rows for place in ids)


def header_layout(
    line: str, below: Sequence[str], columns: Sequence[Column], orders: Sequence[Sequence[Column]], rest: bool
) -> Layout | None:
    """The layout of the lines below, if `line` is a header."""
    layouts = _named_layouts(line, columns, orders, rest)
    if not layouts:
        return None
    if _may_have_row_names(line, below):
        layouts = with_row_names(layouts)
    layout = best_layout(layouts, below)
    return None if _is_a_row(line, layout, below) else layout
