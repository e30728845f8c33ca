"""The SQLite file behind a bank: connections, transactions and plain errors.

Only SQLite may open a bank. Closing any other descriptor on it drops every lock that the process holds there.
"""

import os
import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pycodec.errors import FormatError, PycodecError, naming
from pycodec.store.bank_schema import check_format
from pycodec.store.turns import turns_at
from pycodec.support.files import PathLike, is_database

SUFFIX = ".bank"
WAIT_SECONDS = 30
_WRITER_SETTINGS = (
    "page_size = 16384",
    "journal_mode = DELETE",
    "synchronous = EXTRA",
    "secure_delete = ON",
    "temp_store = MEMORY",
    # Changes wait in memory, up to 1 GB, so readers are held up only while they are committed.
    "cache_size = -1000000",
)
_CAUSES = {
    "database is locked": f"another program has kept the bank locked for {WAIT_SECONDS} s",
    "attempt to write a readonly database": "the bank or its folder is read-only",
    "unable to open database file": "cannot open the bank or its journal; check their permissions",
    "database or disk is full": "the disk is full; the bank is unchanged",
    "disk I/O error": "cannot read or write the bank; the disk may be full or faulty",
}
_CREATING = threading.Lock()


def is_bank(path: PathLike) -> bool:
    """Whether the file is named as a bank is, or is a database. It may still be damaged."""
    if Path(path).suffix.lower() == SUFFIX:
        return not Path(path).is_dir()
    return is_database(path)


class BankFile:
    """Whatever bank is at `path`, even after another file has taken its place. Threads may share it."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.absolute_path = self.path.absolute()
        self._turns = turns_at(self.absolute_path)
        self._lock = threading.Lock()
        self._closed = False
        self._reader: sqlite3.Connection | None = None
        self._reader_stamp: tuple[int, ...] = ()
        self._readers_opened = 0

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._drop_reader()

    def __del__(self) -> None:
        if getattr(self, "_reader", None):
            self._drop_reader()

    def check_open(self) -> None:
        if self._closed:
            raise PycodecError(f"{self.path}: this bank has been closed")

    def has_journal(self) -> bool:
        return Path(f"{os.path.realpath(self.absolute_path)}-journal").exists()

    def prepare_new(self) -> bool:
        """Makes an empty file if there is none, and says whether the file is empty."""
        with _CREATING, suppress(FileExistsError):
            target = os.path.realpath(self.path) if self.path.is_symlink() else self.path
            os.close(os.open(target, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if self._status().st_size and self.has_journal():
            # Any read undoes what a killed writer left, which may empty the file.
            with closing(self._connect()) as connection, self._database_errors():
                connection.execute("PRAGMA page_count")
        is_empty = self._status().st_size == 0
        if is_empty:
            # A journal gets its database's permissions.
            self.absolute_path.chmod(0o600)
        return is_empty

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One view of the bank. Keep it short, since writers and this handle's other readers wait for it."""
        self._turns.wait_to_read()
        with self._lock, self._plain_errors():
            self.check_open()
            reader = self._current_reader()
            reader.execute("BEGIN")
            try:
                yield reader
            finally:
                reader.rollback()

    def revision(self) -> tuple[int, int]:
        """A value that differs after any change to the bank, by any program."""
        with self.reading() as reader:
            return self._readers_opened, reader.execute("PRAGMA data_version").fetchone()[0]

    @contextmanager
    def writing(self, *, new: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction, which is undone unless the block finishes."""
        self.check_open()
        opened = self._status()
        with closing(self._connect()) as writer, self._database_errors():
            for setting in _WRITER_SETTINGS:
                writer.execute(f"PRAGMA {setting}")
            writer.execute("BEGIN IMMEDIATE")
            if not new:
                with naming(self.path):
                    check_format(writer)
            yield writer
            with self._turns.committing():
                if not os.path.samestat(opened, self._status()):
                    raise PycodecError(f"{self.path}: was replaced during this change, which is not saved")
                writer.execute("COMMIT")

    def copy_to(self, draft: Path) -> None:
        """Copies every page under one lock, so the copy is the bank at one moment."""
        self.check_open()
        with (
            self._plain_errors(),
            closing(self._connect()) as source,
            closing(sqlite3.connect(draft.absolute())) as copy,
        ):
            copy.execute("PRAGMA journal_mode = OFF")
            source.execute("BEGIN")
            check_format(source)
            source.backup(copy)

    def _status(self) -> os.stat_result:
        try:
            status = self.absolute_path.stat()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        if not stat.S_ISREG(status.st_mode):
            raise FormatError(f"{self.path}: is not a regular file, so it is not a bank")
        return status

    def _current_reader(self) -> sqlite3.Connection:
        """A connection does not notice a file moved or copied over its own, and must not cross a fork."""
        status = self._status()
        stamp = (os.getpid(), status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
        if self._reader is None or stamp != self._reader_stamp:
            self._drop_reader()
            reader = self._connect()
            try:
                reader.execute("BEGIN")
                check_format(reader)
                reader.rollback()
            except BaseException:
                reader.close()
                raise
            self._reader = reader
            self._reader_stamp = stamp
            self._readers_opened += 1
        return self._reader

    def _drop_reader(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None

    def _connect(self) -> sqlite3.Connection:
        """SQLite falls back on reading alone where it cannot write."""
        with self._database_errors():
            connection = sqlite3.connect(
                f"{self.absolute_path.as_uri()}?mode=rw",
                WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            connection.execute("PRAGMA trusted_schema = OFF")
        return connection

    @contextmanager
    def _database_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if cause := _CAUSES.get(str(error)):
                raise PycodecError(f"{self.path}: {cause}") from None
            raise FormatError(f"{self.path}: is not a pycodec bank, or is damaged ({error})") from None

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        with naming(self.path), self._database_errors():
            yield
