"""Atomic output, bounded input, and file names that cannot leave their folder."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedRandom
from pathlib import Path

from pycodec.errors import LimitError, PycodecError, Remedy
from pycodec.support.limits import MAX_MODEL_FILE_BYTES, MAX_NAME_BYTES

PathLike = str | os.PathLike[str]

_DESCRIPTORS = Path("/proc/self/fd")


def check_output(path: PathLike, force: bool) -> None:
    """Fail before the work is done if its result could not be saved."""
    target = Path(path)
    if target.is_dir():
        raise PycodecError(f"{path}: is a folder; give a file name")
    if target.exists() and not target.is_file():
        raise PycodecError(f"{path}: is not a regular file")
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
def replacing(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield an empty draft to open and fill. It becomes `path` only if the block finishes."""
    target, mode = Path(os.path.realpath(path)), 0o600 if private else 0o666
    draft = hidden = target.parent / f".pycodec-{os.urandom(6).hex()}"
    descriptor = None
    try:
        if (descriptor := _nameless_file(target.parent, mode)) is None:
            descriptor = os.open(hidden, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
        else:
            draft = _DESCRIPTORS / str(descriptor)
        yield draft
        os.fsync(descriptor)
        if draft != hidden:
            # A link cannot replace a file. Passing a descriptor makes Python follow the link in /proc.
            os.link(draft, hidden, src_dir_fd=descriptor)
        hidden.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft), str(hidden)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if descriptor is not None:
            os.close(descriptor)
        with suppress(OSError):
            hidden.unlink()


def write_atomically(path: PathLike, data: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as draft:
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


def check_name(name: str) -> None:
    """A speaker's name is any one line of Unicode text that fits the limit."""
    if not name.strip() or any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in name):
        raise PycodecError(f"the name {name!r} is empty, or holds a control character or invalid UTF-8")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise LimitError(f"the name {name[:30]!r}... is over {MAX_NAME_BYTES} bytes long")


def named_path(folder: PathLike, name: str, suffix: str) -> Path:
    """The file for `name` directly inside `folder`; separators and a leading dot are percent-encoded."""
    check_name(name)
    stem = re.sub(r"^\.|[/\\]|^%(?=2E)|%(?=2F|5C|25)", lambda found: f"%{ord(found[0]):02X}", name)
    return Path(folder) / (stem + suffix)


def name_of_stem(stem: str) -> str:
    """Undoes `named_path`."""
    return re.sub("^%2E|%2F|%5C|%25", lambda found: chr(int(found[0][1:], 16)), stem) if "%" in stem else stem


def visible_files(folder: Path, suffixes: Iterable[str] = ()) -> Iterator[Path]:
    """Files below `folder`, in name order. Links are followed, each folder once."""
    wanted, seen = set(suffixes), set()
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if not wanted or path.suffix.lower() in wanted)


def _raise(error: OSError) -> None:
    raise error
