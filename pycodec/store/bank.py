"""A bank: named speakers for one UBM in one SQLite file. formats/BANK.md describes it."""

import os
import sqlite3
import stat
import threading
import zlib
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pycodec.errors import FormatError, PycodecError, Remedy, WrongUbmError, naming
from pycodec.support.files import PathLike, check_name, starts_with

if TYPE_CHECKING:
    from pycodec.model.ubm import Ubm
    from pycodec.store.ubms import UbmLike

SUFFIX = ".bank"
APPLICATION_ID = int.from_bytes(b"PCBK", "big")
VERSION = 1
# SQLite leaves stale copies behind when it moves rows between pages, even with secure_delete.
# So a slot is never deleted or resized: it is zeroed where it lies, and used again.
SCHEMA = (
    "CREATE TABLE ubm (id INTEGER NOT NULL, priors_id INTEGER)",
    "CREATE TABLE slots (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE speakers (name TEXT PRIMARY KEY, slot INTEGER NOT NULL, size INTEGER NOT NULL,"
    " seal INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE vacant (size INTEGER, slot INTEGER, PRIMARY KEY (size, slot)) WITHOUT ROWID",
)
WAIT_SECONDS = 30
_PAGE_BYTES = 16384
_ROWS_A_READ = 1024
_FILES = "SELECT name, size, seal, data FROM speakers LEFT JOIN slots ON slots.id = slot"
_CAUSES = {
    "database is locked": f"another program has kept the bank locked for {WAIT_SECONDS} s",
    "attempt to write a readonly database": "the bank or its folder is read-only",
    "unable to open database file": "cannot open the bank or its journal; check their permissions",
    "database or disk is full": "the disk is full; the bank is unchanged",
    "disk I/O error": "cannot read or write the bank; the disk may be full or faulty",
}


def is_bank(path: PathLike) -> bool:
    """Whether the file starts, or is named, as a bank is. It may still be damaged."""
    named_so = Path(path).suffix.lower() == SUFFIX and not Path(path).is_dir()
    return starts_with(path, b"SQLite format 3\0") or named_so


def check_entry(bank: Path, name: str, data: bytes, ubm: "Ubm") -> int | None:
    """Raises unless a bank for `ubm` may hold this speaker. Returns the id of the priors that it needs."""
    from pycodec.codec import speaker
    from pycodec.format import header
    from pycodec.model.priors import priors_of

    with naming(bank):
        check_name(name)
    with naming(f"{bank} ({name})"):
        if header.is_float(data):
            speaker.check(data, ubm)
        else:
            ubm.core.check_speaker(data)
    return priors_of(ubm).id if header.is_compact(data) else None


def _seal(name: str, data: bytes) -> int:
    """Ties a name to its file's checksum, so that damage cannot pass one person off as another."""
    return zlib.crc32(name.encode() + data[-4:])


def _is_text(name: object) -> bool:
    return isinstance(name, str) and name.encode(errors="ignore").decode() == name


class Bank(Mapping[str, bytes]):
    """Speaker files by name. It is safe to share between threads, and other processes may use the file too.

    `ubm` checks what is added, and defaults to the bundled one. `create` makes the file if there is none.

    Example:
        with pycodec.Bank("staff.bank", create=True) as bank:
            bank.add({"alice": pycodec.enroll("alice.wav")})
    """

    def __init__(self, path: PathLike, ubm: "UbmLike" = None, *, create: bool = False) -> None:
        if isinstance(ubm, str | os.PathLike):
            from pycodec.store.ubms import read_ubm

            ubm = read_ubm(ubm)
        self.path, self._ubm, self._lock = Path(path), ubm, threading.Lock()
        self._real_path = Path(os.path.realpath(path))
        if create:
            self._create()
        if not stat.S_ISREG(self.path.stat().st_mode):
            raise FormatError(f"{self}: is not a regular file, so it is not a bank")
        with self._plain_errors():
            self._reader = self._connect()
        try:
            self.ubm_id = self._check_format()
            if ubm:
                self.check_ubm(ubm)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._reader.close()

    def __enter__(self) -> "Bank":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Bank({str(self.path)!r})"

    def __str__(self) -> str:
        return str(self.path)

    def __len__(self) -> int:
        return int(self._read("SELECT count(*) FROM speakers")[0][0])

    def __contains__(self, name: object) -> bool:
        return _is_text(name) and bool(self._read("SELECT 1 FROM speakers WHERE name = ?", name))

    def __getitem__(self, name: str) -> bytes:
        if not (rows := _is_text(name) and self._read(f"{_FILES} WHERE name = ?", name)):
            raise KeyError(name)
        return self._file(*rows[0])

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.sizes())

    def items(self) -> ItemsView[str, bytes]:
        return _Items(self)

    def sizes(self) -> Iterator[tuple[str, int]]:
        """Each name, in order, with its file's size."""
        return self._scan("SELECT name, size FROM speakers")

    def describe(self) -> dict[str, object]:
        ((count, total),) = self._read("SELECT count(*), total(size) FROM speakers")
        return {
            "kind": "bank",
            "ubm_id": f"{self.ubm_id:08x}",
            "speakers": count,
            "speaker_bytes": int(total),
            "bytes": self._real_path.stat().st_size,
        }

    def check_ubm(self, ubm: "Ubm") -> None:
        if ubm.id != self.ubm_id:
            raise WrongUbmError(f"{self}: this bank is for another UBM", remedy=Remedy.NAME_THE_UBM)

    def add(
        self,
        speakers: Mapping[str, bytes] | Iterable[tuple[str, bytes]],
        *,
        replace: bool = False,
        complain: Callable[[PycodecError], None] | None = None,
    ) -> int:
        """Adds all or none, and returns how many. With `complain`, bad ones are reported and left out."""
        ubm, seen = self._ubm_or_default(), set()
        self.check_ubm(ubm)
        with self._transaction() as connection:
            writer = _Writer(connection)
            for name, data in speakers.items() if isinstance(speakers, Mapping) else speakers:
                try:
                    priors_id = check_entry(self.path, name, bytes(data), ubm)
                    with naming(f"{self} ({name})"):
                        if name in seen:
                            raise PycodecError("two of the new speakers have this name")
                        writer.put(name, bytes(data), priors_id, replace)
                    seen.add(name)
                except PycodecError as error:
                    if complain is None:
                        raise
                    complain(error)
        return len(seen)

    def remove(self, *names: str) -> None:
        """Erases them all, or none if one is missing."""
        with self._transaction() as connection:
            writer = _Writer(connection)
            for name in dict.fromkeys(names):
                if not (_is_text(name) and (slot := writer.slot_of(name))):
                    raise PycodecError(f"{self}: holds no speaker called {name!r}; nothing was removed")
                writer.erase(name, slot)

    def _ubm_or_default(self) -> "Ubm":
        from pycodec.store.ubms import default_ubm

        return self._ubm or default_ubm()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if cause := _CAUSES.get(str(error)):
                raise PycodecError(f"{self}: {cause}") from None
            raise FormatError(f"{self}: is not a pycodec bank, or is damaged ({error})") from None

    def _connect(self) -> sqlite3.Connection:
        """SQLite falls back on reading alone where it cannot write."""
        connection = sqlite3.connect(
            f"{self._real_path.as_uri()}?mode=rw",
            WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        connection.execute("PRAGMA trusted_schema = OFF")
        return connection

    def _create(self) -> None:
        """A journal gets its database's permissions. If one is left, undoing it may leave the file empty."""
        if not self._real_path.exists():
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        if self._real_path.stat().st_size == 0 and self._real_path.is_file():
            self._real_path.chmod(0o600)
        elif not Path(f"{self._real_path}-journal").exists():
            return
        with self._transaction() as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                for statement in SCHEMA:
                    connection.execute(statement)
                connection.execute("INSERT INTO ubm VALUES (?, NULL)", (self._ubm_or_default().id,))
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {VERSION}")

    def _check_format(self) -> int:
        """Returns the UBM's id. Only the exact schema passes, so planted views and triggers never run."""
        if self._read("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise FormatError(f"{self}: is not a pycodec bank")
        ((version,),) = self._read("PRAGMA user_version")
        if version > VERSION:
            raise FormatError(f"{self}: this bank has a newer format version, {version}; upgrade pycodec")
        schema = self._read(
            "SELECT sql FROM sqlite_master WHERE name NOT IN ('sqlite_stat1', 'sqlite_stat4')"
        )
        whole = version == VERSION and {sql for (sql,) in schema} == set(SCHEMA)
        ids = self._read("SELECT id FROM ubm LIMIT 2") if whole else []
        if len(ids) != 1 or not isinstance(ids[0][0], int):
            raise FormatError(f"{self}: invalid bank: its tables are not those of format {VERSION}")
        return ids[0][0]

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._plain_errors():
            return self._reader.execute(query, values).fetchall()

    def _scan(self, query: str) -> Iterator[Any]:
        """Short reads, so that a slow caller never keeps a writer waiting."""
        last = ""
        while rows := self._read(f"{query} WHERE name > ? ORDER BY name LIMIT {_ROWS_A_READ}", last):
            for row in rows:
                if not (isinstance(row[0], str) and row[0] > last and isinstance(row[1], int)):
                    raise FormatError(f"{self}: damaged bank: its list of names is broken")
                last = row[0]
                yield row

    def _file(self, name: str, size: object, seal: object, slot: object) -> bytes:
        if isinstance(slot, bytes) and isinstance(size, int) and _seal(name, data := slot[:size]) == seal:
            return data
        raise FormatError(f"{self} ({name}): damaged bank: the name and the file do not belong together")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Changes wait in memory, up to 1 GB, so readers are held up only while they are committed."""
        with self._plain_errors(), closing(self._connect()) as connection:
            for setting in (
                f"page_size = {_PAGE_BYTES}",
                "journal_mode = DELETE",
                "synchronous = EXTRA",
                "secure_delete = ON",
                "cache_size = -1000000",
            ):
                connection.execute(f"PRAGMA {setting}")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")


class _Items(ItemsView[str, bytes]):
    _mapping: Bank

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        return ((row[0], self._mapping._file(*row)) for row in self._mapping._scan(_FILES))


class _Writer:
    """The steps of one transaction. A step that raises PycodecError has changed nothing."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        (self._priors_id,) = self._run("SELECT priors_id FROM ubm").fetchone()

    def slot_of(self, name: str) -> int | None:
        row = self._run("SELECT slot FROM speakers WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def erase(self, name: str, slot: int) -> None:
        self._run("UPDATE slots SET data = zeroblob(length(data)) WHERE id = ?", (slot,))
        self._run("INSERT INTO vacant SELECT length(data), id FROM slots WHERE id = ?", (slot,))
        self._run("DELETE FROM speakers WHERE name = ?", (name,))

    def put(self, name: str, data: bytes, priors_id: int | None, replace: bool) -> None:
        if (old := self.slot_of(name)) and not replace:
            raise PycodecError("is in the bank already", remedy=Remedy.REPLACE)
        self._bind_priors(priors_id)
        if old:
            self.erase(name, old)
        vacancy = self._run(
            "SELECT size, slot FROM vacant WHERE size BETWEEN ?1 AND 2 * ?1 ORDER BY size LIMIT 1",
            (len(data),),
        ).fetchone()
        if vacancy:
            room, slot = vacancy
            self._run("DELETE FROM vacant WHERE size = ? AND slot = ?", vacancy)
            self._run("UPDATE slots SET data = ? WHERE id = ?", (data.ljust(room, b"\0"), slot))
        else:
            slot = self._run("INSERT INTO slots (data) VALUES (?)", (data,)).lastrowid
        self._run("INSERT INTO speakers VALUES (?, ?, ?, ?)", (name, slot, len(data), _seal(name, data)))

    def _bind_priors(self, found: int | None) -> None:
        """Refitted priors keep the UBM's id, but no one UBM could open a mixture of the two."""
        if found not in (None, self._priors_id):
            if self._priors_id is not None:
                raise WrongUbmError(
                    "the bank's compact speakers were made with other priors; start a new bank"
                )
            self._run("UPDATE ubm SET priors_id = ?", (found,))
            self._priors_id = found
