"""The tables of a bank, in each format version. formats/BANK.md describes them."""

import sqlite3
import zlib

from pycodec.errors import FormatError

APPLICATION_ID = int.from_bytes(b"PCBK", "big")
SPEAKER_COLUMNS = (
    "(name TEXT PRIMARY KEY, slot INTEGER NOT NULL, size INTEGER NOT NULL, seal INTEGER NOT NULL)"
    " WITHOUT ROWID"
)
# SQLite leaves stale copies behind when it moves rows between pages, even with secure_delete.
# So a slot is never deleted or resized: it is zeroed where it lies, and used again.
_TABLES = (
    "CREATE TABLE ubm (id INTEGER NOT NULL, priors_id INTEGER)",
    "CREATE TABLE slots (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    f"CREATE TABLE speakers {SPEAKER_COLUMNS}",
    "CREATE TABLE vacant (size INTEGER, slot INTEGER, PRIMARY KEY (size, slot)) WITHOUT ROWID",
)
_UBM_FILE_TABLE = "CREATE TABLE ubm_file (data BLOB NOT NULL)"

NAMES_ITS_UBM = 1
CARRIES_ITS_UBM = 2
SCHEMAS = {NAMES_ITS_UBM: _TABLES, CARRIES_ITS_UBM: (*_TABLES, _UBM_FILE_TABLE)}


def seal_of(name: str, data: bytes) -> int:
    """Ties a name to its file's checksum, so that damage cannot pass one person off as another."""
    return zlib.crc32(name.encode() + data[-4:])


def create_tables(connection: sqlite3.Connection, ubm_id: int) -> None:
    for statement in _TABLES:
        connection.execute(statement)
    connection.execute("INSERT INTO ubm VALUES (?, NULL)", (ubm_id,))
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {NAMES_ITS_UBM}")


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def read_ubm_record(connection: sqlite3.Connection) -> tuple[int, bytes | None]:
    """The UBM's id, and its file if the bank carries it."""
    (ubm_id,) = connection.execute("SELECT id FROM ubm").fetchone()
    if version_of(connection) == NAMES_ITS_UBM:
        return ubm_id, None
    files = connection.execute("SELECT data FROM ubm_file LIMIT 2").fetchall()
    if len(files) != 1 or not isinstance(files[0][0], bytes):
        raise FormatError("damaged bank: its UBM is missing")
    return ubm_id, files[0][0]


def write_ubm_file(connection: sqlite3.Connection, data: bytes | None) -> None:
    """With None the bank only names its UBM, which the older version can hold."""
    connection.execute("DROP TABLE IF EXISTS ubm_file")
    connection.execute(f"PRAGMA user_version = {CARRIES_ITS_UBM if data else NAMES_ITS_UBM}")
    if data:
        connection.execute(_UBM_FILE_TABLE)
        connection.execute("INSERT INTO ubm_file VALUES (?)", (data,))


def check_format(connection: sqlite3.Connection) -> None:
    """Only the exact schema passes, so planted views and triggers never run."""
    if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise FormatError("is not a pycodec bank")
    version = version_of(connection)
    if version > max(SCHEMAS):
        raise FormatError(f"this bank has a newer format version, {version}; upgrade pycodec")
    invalid = FormatError(f"invalid bank: its tables are not those of format {version}")
    rows = connection.execute(
        "SELECT sql FROM sqlite_master WHERE name NOT IN ('sqlite_stat1', 'sqlite_stat4')"
    )
    if version not in SCHEMAS or {sql for (sql,) in rows} != set(SCHEMAS[version]):
        raise invalid
    if connection.execute("SELECT typeof(id) FROM ubm LIMIT 2").fetchall() != [("integer",)]:
        raise invalid
