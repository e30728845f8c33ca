"""Finds speakers in a bank's tables. SQLite keeps no checksums, so damage is looked for here."""

import sqlite3
from typing import Any, NamedTuple

from pycodec.errors import FormatError
from pycodec.store.bank_schema import seal_of
from pycodec.support.names import spellings

ROWS_A_READ = 1024
BROKEN_INDEX = "damaged bank: its list of names is broken"
_ROWS = "SELECT name, slot, size, seal, data FROM speakers LEFT JOIN slots ON slots.id = slot"


class Row(NamedTuple):
    """In a damaged bank, each field may be of any type."""

    name: Any
    slot: Any
    size: Any
    seal: Any
    content: Any

    def file(self) -> bytes:
        """The speaker file, once the seal has shown that it is this name's."""
        name, _, size, seal, content = self
        is_typed = isinstance(name, str) and isinstance(size, int) and isinstance(content, bytes)
        if is_typed and 0 < size <= len(content) and seal_of(name, content[:size]) == seal:
            return bytes(content[:size])
        raise FormatError(f"damaged bank: the name {name!r} and its file do not belong together")


def _select(connection: sqlite3.Connection, condition: str, *values: object) -> list[Row]:
    return list(map(Row._make, connection.execute(f"{_ROWS} WHERE {condition}", values)))


def row_called(connection: sqlite3.Connection, name: str) -> Row | None:
    """The row with exactly this name."""
    found = _select(connection, "name = ?", name)
    if found and found[0].name != name:
        raise FormatError(BROKEN_INDEX)
    return found[0] if found else None


def rows_called(connection: sqlite3.Connection, name: str) -> list[Row]:
    """The rows for each spelling of a name, the given one first."""
    return [row for spelling in spellings(name) if (row := row_called(connection, spelling))]


def rows_after(connection: sqlite3.Connection, name: str) -> list[Row]:
    rows = _select(connection, f"name > ? ORDER BY name LIMIT {ROWS_A_READ}", name)
    for row in rows:
        if not isinstance(row.name, str) or row.name <= name:
            raise FormatError(BROKEN_INDEX)
        name = row.name
    return rows


def check_absent(connection: sqlite3.Connection, name: str) -> None:
    """A search that a damaged name has misled ends right beside that name, whose seal then fails."""
    for spelling in spellings(name):
        before = _select(connection, "name < ? ORDER BY name DESC LIMIT 1", spelling)
        after = _select(connection, "name > ? ORDER BY name LIMIT 1", spelling)
        for row in before + after:
            row.file()


def count_speakers(connection: sqlite3.Connection) -> int:
    """Every slot is either a speaker's or vacant, so a speaker who has dropped out of the list shows."""
    speakers, vacant, slots = connection.execute(
        "SELECT (SELECT count(*) FROM speakers), (SELECT count(*) FROM vacant), (SELECT max(id) FROM slots)"
    ).fetchone()
    if speakers + vacant != (slots or 0):
        raise FormatError("damaged bank: its names and its files do not belong together")
    return int(speakers)


def check_index(connection: sqlite3.Connection) -> None:
    """Checks the pages that hold the names, without reading any speaker."""
    count_speakers(connection)
    # Before 3.33, SQLite can check only the whole file.
    scope = "speakers" if sqlite3.sqlite_version_info >= (3, 33) else "1"
    if connection.execute(f"PRAGMA quick_check({scope})").fetchall() != [("ok",)]:
        raise FormatError(BROKEN_INDEX)


def check_pages(connection: sqlite3.Connection) -> None:
    """Checks SQLite's own structure, and that each vacant slot is unused and holds only zeros."""
    (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise FormatError(f"damaged bank: {str(verdict).splitlines()[-1]}")
    unerased = connection.execute(
        "SELECT 1 FROM vacant LEFT JOIN slots ON slots.id = slot"
        " WHERE size IS NOT length(data) OR data IS NOT zeroblob(length(data)) LIMIT 1"
    ).fetchall()
    if unerased:
        raise FormatError("damaged bank: a vacant slot is not empty")
