"""Named speakers, wherever they are kept: in files, folders or banks."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from pycodec.errors import PycodecError, Remedy
from pycodec.store.bank import Bank, is_bank
from pycodec.support.files import PathLike, name_of_stem, read_model_file, visible_files

if TYPE_CHECKING:
    from pycodec.model.ubm import Ubm

SUFFIX = ".spk"


class SpeakerFiles(Mapping[str, bytes]):
    """One file, named by its stem, or a folder's, named by their paths below it. Each is read when needed."""

    def __init__(self, path: Path) -> None:
        path.stat()
        under, files = (path, visible_files(path, [SUFFIX])) if path.is_dir() else (path.parent, [path])
        self.paths: dict[str, Path] = {}
        for file in files:
            name = name_of_stem(file.relative_to(under).with_suffix("").as_posix())
            if self.paths.setdefault(name, file) != file:
                raise PycodecError(f"{file}: has the same name as {self.paths[name]}")
        if not self.paths:
            raise PycodecError(f"{path}: holds no {SUFFIX} files")

    def __getitem__(self, name: str) -> bytes:
        return read_model_file(self.paths[name])

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


@contextmanager
def open_speakers(path: PathLike, ubm: "Ubm | None" = None) -> Iterator[Mapping[str, bytes]]:
    """With `ubm`, a bank for any other is refused at once."""
    if is_bank(path):
        with Bank(path, ubm) as bank:
            yield bank
    else:
        yield SpeakerFiles(Path(path))


def protect_speakers(folder: Path, output: Path) -> None:
    """Every speaker file below a folder of models is an input, which no output may replace."""
    is_speaker = output.suffix.lower() == SUFFIX and output.is_file()
    if is_speaker and Path(os.path.realpath(folder)) in output.resolve().parents:
        raise PycodecError(f"{output}: is one of the models; choose another output")


def existing_name(speakers: Mapping[str, bytes], typed: str, path: PathLike) -> str:
    """Accents are composed as people type them, but decomposed in some systems' file names."""
    forms = typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)
    for form in forms:
        if form in speakers:
            return form
    raise PycodecError(f"{path}: holds no speaker called {typed!r}")


def label(speakers: Mapping[str, bytes], name: str) -> str:
    """Where a speaker is kept, for messages."""
    if isinstance(speakers, Bank):
        return f"{speakers} ({name})"
    return str(speakers.paths[name]) if isinstance(speakers, SpeakerFiles) else name


def read_speakers(paths: Iterable[PathLike]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for path in paths:
        with open_speakers(path) as speakers:
            for name, data in speakers.items():
                if found.setdefault(name, data) != data:
                    raise PycodecError(f"{path}: another speaker is also called {name!r}")
    return found


def one_speaker(path: PathLike, name: str | None) -> tuple[bytes, str]:
    """A speaker file and its label. `name` may be left out where there is only one."""
    with open_speakers(path) as speakers:
        if name is None:
            first = list(islice(speakers, 2))
            if not first:
                raise PycodecError(f"{path}: holds no speakers")
            if len(first) > 1:
                raise PycodecError(f"{path}: holds several speakers", remedy=Remedy.CHOOSE_A_SPEAKER)
            name = first[0]
        name = existing_name(speakers, name, path)
        return speakers[name], label(speakers, name)
