"""Changes to a bank's tables, inside one transaction."""

import sqlite3
from collections.abc import Iterable

from pycodec.errors import PycodecError, Remedy, WrongUbmError
from pycodec.format import header
from pycodec.model.ubm import Ubm
from pycodec.store import bank_rows, bank_schema
from pycodec.store.bank_rows import Row
from pycodec.store.ubms import is_bundled, priors_id_of
from pycodec.support.names import composed


class Writer:
    """A step that raises PycodecError has changed nothing."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._run = connection.execute
        self.ubm_id, self._priors_id = self._run("SELECT id, priors_id FROM ubm").fetchone()

    def is_unused(self) -> bool:
        return not self._run("SELECT 1 FROM slots LIMIT 1").fetchall()

    def carries_ubm(self) -> bool:
        return bank_schema.version_of(self._connection) == bank_schema.CARRIES_ITS_UBM

    def set_ubm(self, ubm: Ubm) -> None:
        """Names a bundled UBM, and carries any other."""
        self._run("UPDATE ubm SET id = ?", (ubm.id,))
        bank_schema.write_ubm_file(self._connection, None if is_bundled(ubm) else ubm.data)
        self.ubm_id = ubm.id

    def has_other_priors(self, ubm: Ubm) -> bool:
        """Refitted priors keep the UBM's id, but no one UBM could open speakers of both."""
        return self._priors_id not in (None, priors_id_of(ubm))

    def put(self, name: str, data: bytes, ubm: Ubm, replace: bool) -> None:
        old_rows = bank_rows.rows_called(self._connection, name)
        if old_rows and not replace:
            raise PycodecError("is in the bank already", remedy=Remedy.REPLACE)
        is_compact = header.is_compact(data)
        if is_compact and self.has_other_priors(ubm):
            raise WrongUbmError("the bank's compact speakers were made with other priors; start a new bank")
        self._erase(old_rows)
        if is_compact and self._priors_id is None:
            self._priors_id = priors_id_of(ubm)
            self._run("UPDATE ubm SET priors_id = ?", (self._priors_id,))
        row = (name, self._fill_slot(data), len(data), bank_schema.seal_of(name, data))
        self._run("INSERT INTO speakers VALUES (?, ?, ?, ?)", row)

    def remove(self, names: Iterable[str]) -> None:
        """Erases every spelling of each name. Earlier releases could store several."""
        bank_rows.check_index(self._connection)
        rows: dict[str, Row] = {}
        accented = self._accented_names()
        for name in names:
            stored = [composed(name), *accented.get(composed(name), [])]
            found = [row for spelling in stored if (row := bank_rows.row_called(self._connection, spelling))]
            if not found:
                bank_rows.check_absent(self._connection, name)
                raise PycodecError(f"holds no speaker called {name!r}; nothing was removed")
            rows |= {row.name: row for row in found}
        self._erase(list(rows.values()))
        if rows:
            self._rewrite_names()

    def _accented_names(self) -> dict[str, list[str]]:
        """The stored names that are not ASCII, by their composed form."""
        names: dict[str, list[str]] = {}
        for (name,) in self._run("SELECT name FROM speakers WHERE length(name) < length(CAST(name AS BLOB))"):
            names.setdefault(composed(name), []).append(name)
        return names

    def _erase(self, rows: list[Row]) -> None:
        # A damaged row could point at someone else's slot.
        for row in rows:
            row.file()
        for row in rows:
            self._run("UPDATE slots SET data = zeroblob(length(data)) WHERE id = ?", (row.slot,))
            self._run("INSERT INTO vacant VALUES (?, ?)", (len(row.content), row.slot))
            self._run("DELETE FROM speakers WHERE name = ?", (row.name,))

    def _fill_slot(self, data: bytes) -> int | None:
        vacancy = self._run(
            "SELECT size, slot FROM vacant WHERE size BETWEEN ?1 AND 2 * ?1 ORDER BY size LIMIT 1",
            (len(data),),
        ).fetchone()
        if not vacancy:
            return self._run("INSERT INTO slots (data) VALUES (?)", (data,)).lastrowid
        room, slot = vacancy
        filled = self._run(
            "UPDATE slots SET data = ? WHERE id = ? AND data = zeroblob(?)",
            (data.ljust(room, b"\0"), slot, room),
        )
        if not filled.rowcount:
            # Not a PycodecError, so that it undoes the whole transaction.
            raise sqlite3.DatabaseError("a vacant slot is not empty")
        self._run("DELETE FROM vacant WHERE size = ? AND slot = ?", vacancy)
        return int(slot)

    def _rewrite_names(self) -> None:
        """Any page of the list may hold stale copies of a name. Emptying the table zeroes them all."""
        self._run(f"CREATE TEMP TABLE kept {bank_schema.SPEAKER_COLUMNS}")
        self._run("INSERT INTO kept SELECT * FROM speakers")
        self._run("DELETE FROM speakers")
        self._run("INSERT INTO speakers SELECT * FROM kept")
