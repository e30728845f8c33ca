"""The freestanding C library, laid out as a project of its own."""

from pathlib import Path

from pycodec.errors import PycodecError
from pycodec.support.files import PathLike, check_output, write_atomically
from pycodec.support.version import __version__

_PACKAGE = Path(__file__).parents[1]
# setup.py copies the sources into a wheel. A checkout has them beside the package.
_SOURCES = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parent
_PLACES = {"csrc/sdk": "", "csrc/include": "include", "csrc/core": "src", "csrc/arm": "src"}


def sdk_files() -> dict[Path, bytes]:
    files = {Path("LICENSE"): (_SOURCES / "LICENSE").read_bytes()}
    for source, place in _PLACES.items():
        folder = _SOURCES / source
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                name = Path(place, path.relative_to(folder))
                files[name] = path.read_bytes().replace(b"@VERSION@", __version__.encode())
    return files


def write_sdk(folder: PathLike, *, force: bool = False) -> list[Path]:
    """Returns the files written. Nothing is written if any of them exists, unless `force`."""
    files = {Path(folder, name): content for name, content in sdk_files().items()}
    for path in files:
        for parent in path.parents:
            if parent.exists() and not parent.is_dir():
                raise PycodecError(f"{parent}: is a file, where a folder is needed")
        if path.exists():
            check_output(path, force)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    return list(files)
