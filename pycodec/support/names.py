"""Speakers' names: which are valid, which are the same, and their files."""

import re
import unicodedata
from pathlib import Path

from pycodec.errors import LimitError, PycodecError
from pycodec.support.files import PathLike, check_output
from pycodec.support.limits import MAX_NAME_BYTES

_CONTROL_OR_SURROGATE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# Separators, a leading dot, and any per cent sign that would read as one of their escapes.
_NEEDS_ESCAPE = re.compile(r"^\.|[/\\]|^%(?=2E)|%(?=2F|5C|25)")
_ESCAPE = re.compile("^%2E|%2F|%5C|%25")
_LONGEST_FILE_NAME_BYTES = 255
# A stem that its escapes make too long is cut into folders of this many characters, joined by the mark.
_PIECE_CHARACTERS = 60
_CONTINUED = "%/%"


def check_name(name: str) -> None:
    """A speaker's name is any one line of Unicode text that fits the limit."""
    if not name.strip() or _CONTROL_OR_SURROGATE.search(name):
        raise PycodecError(f"the name {name!r} is empty, or holds a control character or invalid UTF-8")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise LimitError(f"the name {name[:30]!r}... is over {MAX_NAME_BYTES} bytes long")


def composed(name: str) -> str:
    """Two names are the same if these are equal."""
    return unicodedata.normalize("NFC", name)


def spellings(name: str) -> list[str]:
    """Accents are composed as people type them, but decomposed in some systems' file names."""
    return list(dict.fromkeys([name, composed(name), unicodedata.normalize("NFD", name)]))


def findable(name: str) -> str:
    """The name as given, unless it is only partly composed, which `spellings` would not find."""
    return name if unicodedata.is_normalized("NFD", name) else composed(name)


def named_path(folder: PathLike, name: str, suffix: str) -> Path:
    """The file for `name`, which cannot be outside `folder` or hidden."""
    check_name(name)
    stem = _NEEDS_ESCAPE.sub(lambda found: f"%{ord(found[0]):02X}", name)
    if len((stem + suffix).encode()) > _LONGEST_FILE_NAME_BYTES:
        starts = range(0, len(stem), _PIECE_CHARACTERS)
        stem = _CONTINUED.join(stem[start : start + _PIECE_CHARACTERS] for start in starts)
    return Path(folder) / (stem + suffix)


def name_of_stem(stem: str) -> str:
    """Undoes `named_path`, given the path below the folder without its suffix."""
    return _ESCAPE.sub(lambda found: chr(int(found[0][1:], 16)), stem.replace(_CONTINUED, ""))


def named_output(folder: PathLike, name: str, suffix: str, force: bool) -> Path:
    """As `named_path`, for a file that is about to be written."""
    path = named_path(folder, name, suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    check_output(path, force)
    return path
