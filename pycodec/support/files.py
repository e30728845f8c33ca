"""Atomic output and bounded input."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import Enum
from io import BufferedRandom
from pathlib import Path

from pycodec.errors import LimitError, PycodecError, Remedy, give_up
from pycodec.support.limits import MAX_MODEL_FILE_BYTES

PathLike = str | os.PathLike[str]

_DESCRIPTORS = Path("/proc/self/fd")
_UBM_START = b"PCUB"


class Kept(Enum):
    """The kinds of file that many speakers depend on. Only another of its kind may replace one."""

    BANK = "bank"
    UBM = "UBM"


def is_database(path: PathLike) -> bool:
    """SQLite is asked, because opening and closing a database here would drop the process's locks on it."""
    if not Path(path).is_file():
        return False
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", 0, uri=True)) as database:
            return bool(database.execute("PRAGMA page_count").fetchone()[0])
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        # A database that is locked or damaged is still one.
        return str(error) not in ("file is not a database", "unable to open database file")


def kept_kind(path: PathLike) -> Kept | None:
    if is_database(path):
        return Kept.BANK
    with suppress(PermissionError):
        if starts_with(path, _UBM_START):
            return Kept.UBM
    return None


def _check_kind(path: PathLike, kind: Kept | None) -> None:
    existing = kept_kind(path)
    if existing and existing is not kind:
        raise PycodecError(
            f"{path}: is a {existing.value}, which no other kind of file may replace; choose another output"
        )


def check_output(path: PathLike, force: bool, kind: Kept | None = None) -> None:
    """Fail before the work is done if its result could not be saved."""
    target = Path(path)
    if target.is_dir():
        raise PycodecError(f"{path}: is a folder; give a file name")
    if target.exists() and not target.is_file():
        raise PycodecError(f"{path}: is not a regular file")
    _check_kind(path, kind)
    if target.exists() and not force:
        raise PycodecError(f"{path}: already exists", remedy=Remedy.REPLACE)
    folder = Path(os.path.realpath(target)).parent
    if not folder.is_dir():
        shown = folder if target.is_symlink() else target.parent
        raise PycodecError(f"{path}: the folder {shown} does not exist")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, "its folder cannot be written to", os.fspath(path))


def same_file(one: PathLike, other: PathLike) -> bool:
    """Whether two paths are one file, or would be once it is written."""
    try:
        return Path(one).samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _nameless_file(folder: Path, mode: int) -> int | None:
    """A file that vanishes even if the process is killed. Only Linux has them, and not on every disk."""
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


@contextmanager
def replacing(path: PathLike, *, private: bool = False, kind: Kept | None = None) -> Iterator[Path]:
    """Yield an empty draft to open and fill. It becomes `path` only if the block finishes."""
    _check_kind(path, kind)
    target = Path(os.path.realpath(path))
    mode = 0o600 if private else 0o666
    hidden = target.parent / f".pycodec-{os.urandom(6).hex()}"
    draft = hidden
    try:
        # SQLite cannot open a file that has no name.
        descriptor = None if kind is Kept.BANK else _nameless_file(target.parent, mode)
        if descriptor is None:
            descriptor = os.open(hidden, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
        else:
            draft = _DESCRIPTORS / str(descriptor)
        try:
            yield draft
            os.fsync(descriptor)
            if draft != hidden:
                # A link cannot replace a file. Passing a descriptor makes Python follow the link in /proc.
                os.link(draft, hidden, src_dir_fd=descriptor)
        finally:
            os.close(descriptor)
        hidden.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft), str(hidden)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            hidden.unlink()


def write_atomically(path: PathLike, data: bytes, *, private: bool = False) -> None:
    kind = Kept.UBM if data.startswith(_UBM_START) else None
    with replacing(path, private=private, kind=kind) as draft:
        draft.write_bytes(data)


@contextmanager
def scratch_file() -> Iterator[BufferedRandom]:
    """It has no name, so it vanishes however the process ends. If it finds no room, its folder is named."""
    import tempfile

    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except OSError as error:
        if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None
        raise


def read_model_file(path: PathLike) -> bytes:
    with Path(path).open("rb") as file:
        # The size of what was opened, since a writer may put another file at this path at any moment.
        size = os.fstat(file.fileno()).st_size
        if size > MAX_MODEL_FILE_BYTES:
            raise LimitError(f"{path}: {size} bytes; a model file holds at most {MAX_MODEL_FILE_BYTES}")
        # A pipe or a device reports no size, and may never end.
        return file.read(size or MAX_MODEL_FILE_BYTES)


def first_bytes(path: PathLike, count: int) -> bytes:
    """Empty unless this is a regular file: a pipe would lose what is read from it."""
    if not Path(path).is_file():
        return b""
    with Path(path).open("rb") as file:
        return file.read(count)


def starts_with(path: PathLike, magic: bytes) -> bool:
    return first_bytes(path, len(magic)) == magic


def visible_files(folder: Path, suffixes: Iterable[str] = ()) -> Iterator[Path]:
    """Files below `folder`, in name order. Links are followed, each folder once."""
    wanted = set(suffixes)
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=give_up, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if not wanted or path.suffix.lower() in wanted)
