"""The one reader of users' text tables: trial lists, score files and Kaldi lists.

The separator and the order of the columns are settled once, from the head of the file. The rest streams.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from itertools import chain, islice, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any

from pycodec.errors import FormatError, LimitError
from pycodec.support.files import PathLike

MAX_LINE_CHARACTERS = 65536
_HEAD_LINES = 200
_MAX_TITLE_LINES = 10
_SEPARATORS = ("\t", ";", ",", None)  # None is any run of white space; the first wins a tie
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_NEEDS_QUOTES = re.compile(r'[\s",;]|^#')
_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Column:
    """`titles` is a pattern for the column's header, once that is cut down to lower-case letters and digits.

    `parse` converts a field or raises ValueError. Without it, the field stays text.
    """

    name: str
    titles: str
    parse: Callable[[str], Any] | None = None

    def is_titled(self, title: str) -> bool:
        letters = re.sub(r"[\W_]", "", title.lower())
        return bool(letters and re.fullmatch(self.titles, letters))


def number(text: str) -> float:
    """A number with a decimal point or comma."""
    try:
        return float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None


def _unambiguous_number(text: str) -> float:
    if "," in text and _MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError(f"the comma in {text!r} may mark decimals or thousands; use a decimal point")
    return number(text)


def quote(name: str) -> str:
    """`name` as one field of a space-separated line."""
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    with Path(path).open("rb") as raw:
        wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        text = io.TextIOWrapper(raw, "utf-16" if wide else "utf-8", errors="replace")
        for at, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            line = line.rstrip("\n").lstrip("\ufeff")  # files joined end to end hold several marks
            start = line.lstrip(" \t,;\xa0\x1a")
            is_comment = start[:1] == "#"
            if "\0" in line or ("\ufffd" in line and not is_comment):
                raise FormatError(f"{path}: line {at}: not UTF-8 text; save the file as UTF-8")
            if len(line) >= MAX_LINE_CHARACTERS:
                raise LimitError(f"{path}: line {at}: a line must be under {MAX_LINE_CHARACTERS} characters")
            if start and not is_comment:
                yield at, line


def _split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [*map(str.strip, line.split(separator))] if separator else line.split()
    if separator is None:
        return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]
    try:
        cells = next(csv.reader([line.rstrip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return [line]
    return [*map(str.strip, cells)]


def _split_with_rest(line: str, separator: str | None, width: int) -> list[str]:
    fields = _trim(_split(line, separator))
    if separator in (",", ";") and any(" " in field for field in fields[: width - 1]):
        return [line]  # the comma is part of a path or a command
    if len(fields) <= width:
        return fields
    leading = r'\s*(?:"(?:[^"]|"")*"|.+?)' + (separator or r"\s")
    return [*fields[: width - 1], re.sub("^" + leading * (width - 1), "", line).strip()]


def _trim(fields: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet leaves around a table."""
    filled = [at for at, field in enumerate(fields) if field]
    return fields[filled[0] : filled[-1] + 1] if filled else []


@dataclass(frozen=True)
class _Layout:
    separator: str | None
    columns: Sequence[Column | None]  # None is a column that only the header knows
    rest: bool = False

    def split(self, line: str) -> list[str]:
        if self.rest:
            return _split_with_rest(line, self.separator, len(self.columns))
        return _split(line, self.separator)

    def fields(self, line: str) -> list[str]:
        """The line's fields, one a column. This is the slow, forgiving path."""
        width = len(self.columns)
        found = self.split(line)
        readings = [found, _trim(found), _trim(self.split(re.sub(r"\s#\s.*", "", line)))]
        if not any(found[width:]):
            readings.append((found + [""] * width)[:width])
        if self.separator == "\t" and not self.rest:
            readings.append(_split(line, None))
        for fields in readings:
            if len(fields) == width and all(f or not c for f, c in zip(fields, self.columns, strict=True)):
                return fields
        raise ValueError(f"expected {_describe(self.columns)}, found {line.strip()[:80]!r}")

    def fits(self, line: str) -> bool:
        try:
            for field, column in zip(self.fields(line), self.columns, strict=True):
                if column and column.parse:
                    column.parse(field)
        except ValueError:
            return False
        return True


def _describe(columns: Sequence[Column | None]) -> str:
    return "'" + " ".join(column.name if column else "_" for column in columns) + "'"


def _header_layout(line: str, columns: Sequence[Column], needed: set[Column], rest: bool) -> _Layout | None:
    for separator in _SEPARATORS:
        titles = _split(line, separator)
        placed: list[Column | None] = [None] * len(titles)
        for column in columns:
            free = [at for at, title in enumerate(titles) if not placed[at] and column.is_titled(title)]
            if free:
                placed[free[0]] = column
        if needed <= set(placed):
            return _Layout(separator, placed, rest and placed[-1] is not None)
    return None


def _resembles(line: str, rows: Sequence[str], layout: _Layout) -> bool:
    """Tell a faulty row from a title: digits aside, it shares an id with the rows, or nearly a value."""

    def shapes(text: str) -> dict[Column | None, str]:
        fields = (re.sub(r"\d+", "0", field) for field in _trim(layout.split(text)))
        return dict(zip(layout.columns, fields, strict=False))

    own, others = shapes(line), [shapes(row) for row in rows if row != line]
    typed = [column for column in own if column and column.parse]
    if not layout.fits(line) and any(column.is_titled(own[column]) for column in typed):
        return False
    return any(
        get_close_matches(shape, {row.get(column, "") for row in others}, 1, 0.7 if column in typed else 1)
        for column, shape in own.items()
    )


def _find_layout(
    head: list[str], columns: Sequence[Column], orders: Sequence[Sequence[Column]], rest: bool
) -> tuple[_Layout, int, str | None]:
    """The layout, the place in `head` of the first row, and the header line if there is one."""

    def merit(layout: _Layout) -> tuple[int, int]:
        misfit = sum(abs(len(_trim(layout.split(line))) - len(layout.columns)) for line in head)
        return sum(map(layout.fits, head)), -misfit

    guess = max((_Layout(separator, order, rest) for order in orders for separator in _SEPARATORS), key=merit)
    needed = set(columns).intersection(*orders)
    for at, line in enumerate(head[:_MAX_TITLE_LINES]):
        below = head[at + 1 :]
        if guess.fits(line) and _resembles(line, below, guess):
            break
        named = _header_layout(line, columns, needed, rest)
        if named and any(map(named.fits, below)):
            # Where the header agrees with the guess, the guess also knows columns with unfamiliar titles.
            agrees = all(b and a in (None, b) for a, b in zip_longest(named.columns, guess.columns))
            use_guess = None in named.columns and agrees and any(map(guess.fits, below))
            return guess if use_guess else named, at + 1, line
    first = next((at for at, line in enumerate(head[:_MAX_TITLE_LINES]) if guess.fits(line)), 0)
    return guess, next((at for at in range(first) if _resembles(head[at], head[first:], guess)), first), None


def read_table(
    path: PathLike, columns: Sequence[Column], *, orders: Sequence[Sequence[Column]] = (), rest: bool = False
) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Yield each row's line number and its values, in the order of `columns` (two or more).

    A header places the columns by name. A file without one has them in one of `orders` (default: just
    `columns`). A column that some order lacks is optional, and None where it is absent. With `rest`, the
    last field is the rest of the line, separators and all.
    """
    lines = _lines(path)
    head = list(islice(lines, _HEAD_LINES))
    if not head:
        return
    layout, first, header = _find_layout([line for _, line in head], columns, orders or [columns], rest)
    placed, width = layout.columns, len(layout.columns)
    pick = itemgetter(*(placed.index(column) if column in placed else width for column in columns))
    parsers = [(at, column.parse) for at, column in enumerate(placed) if column and column.parse]
    rows = [layout.fields(line) for _, line in head[first:] if layout.fits(line)]
    for index, (at, parse) in enumerate(parsers):
        if parse is number and all(_MAYBE_THOUSANDS.fullmatch(row[at]) for row in rows if "," in row[at]):
            parsers[index] = at, _unambiguous_number

    split: Callable[[str], list[Any]] = layout.split

    for line_number, line in chain(head[first:], lines):
        if line == header:
            continue
        try:
            fields = split(line)
            if len(fields) != width or "" in fields:
                fields = layout.fields(line)
            for at, parse in parsers:
                fields[at] = parse(fields[at])
        except ValueError as error:
            raise FormatError(f"{path}: line {line_number}: {error}") from None
        yield line_number, pick([*fields, None])


_ID = "(id|name|file|filename|path)?"
UTTERANCE = Column("utterance", f"(utt|utterance|seg|segment|audio|file|wav)?{_ID}")
SPEAKER = Column("speaker", f"(spk|speaker|subject){_ID}")
RECORDING = Column("recording", f"(?!path$)(rec|reco|recording|utt|utterance)?{_ID}")

UTT2SPK = (UTTERANCE, SPEAKER)
SEGMENTS = (
    UTTERANCE,
    RECORDING,
    Column("start", "(segment)?(start|begin)(time|s)?", number),
    Column("end", "(segment)?(end|stop)(time|s)?", number),
)
WAV_SCP = (RECORDING, Column("path", "(wav|audio|extended)?(path|file|filename|filepath)|wav|audio"))
