"""Named speakers, wherever they are kept: in files, folders or banks."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pycodec.errors import Complain, PycodecError, Remedy, naming
from pycodec.format.header import named_id, needs_own_calibration
from pycodec.format.layouts import SPEAKER_MAGIC
from pycodec.model.ubm import Ubm
from pycodec.store.bank import Bank, check_speaker
from pycodec.store.bank_file import is_bank
from pycodec.store.groups import Group, grouped
from pycodec.store.ubms import (
    UbmLike,
    as_ubm,
    bundled_ubm_of,
    check_takes_bundled,
    default_ubm,
    is_bundled,
    matching,
    priors_id_of,
    ubm_of_speakers,
)
from pycodec.support.files import PathLike, read_model_file, starts_with, visible_files
from pycodec.support.names import composed, name_of_stem, spellings

SUFFIX = ".spk"
Speakers = Mapping[str, bytes] | PathLike


@dataclass(frozen=True)
class SharedUbm:
    """The UBM for a group of speakers. `origin` is the bank or speaker that chose it, if one did."""

    ubm: Ubm
    origin: Path | None = None

    def check_member(self, data: bytes, place: object) -> None:
        """Refuses a speaker of another UBM than the origin's. Other faults are left to whoever uses it."""
        if self.origin and named_id(data) not in (self.ubm.id, priors_id_of(self.ubm)):
            with naming(place), matching(self.origin):
                check_speaker(data, self.ubm)
        if self.origin and needs_own_calibration(data) and is_bundled(self.ubm):
            with naming(place):
                check_takes_bundled(data)


def shared_ubm(paths: Iterable[PathLike], given: UbmLike = None) -> SharedUbm:
    """`given`, or else the UBM of the first bank, or of the first speaker whose UBM is bundled."""
    if given is not None:
        return SharedUbm(as_ubm(given))
    for path in map(Path, paths):
        if path.is_file() and is_bank(path):
            return SharedUbm(as_ubm(path), path)
        # Whatever cannot be read is reported when its turn comes. A pipe can be read only once.
        with suppress(OSError):
            for file in visible_files(path, [SUFFIX]) if path.is_dir() else [path]:
                if file.is_file() and (ubm := bundled_ubm_of(_speaker_or_nothing(file))):
                    return SharedUbm(ubm, file)
    return SharedUbm(default_ubm())


def _speaker_or_nothing(file: Path) -> bytes:
    try:
        return read_model_file(file) if starts_with(file, SPEAKER_MAGIC) else b""
    except (PycodecError, OSError):
        return b""


class SpeakerFiles(Mapping[str, bytes]):
    """One file, named by its stem, or a folder's, named by their paths below it. Each is read when needed."""

    def __init__(self, path: Path, shared: SharedUbm | None = None) -> None:
        path.stat()
        folder = path if path.is_dir() else path.parent
        self._shared = shared
        self.paths: dict[str, Path] = {}
        for file in visible_files(path, [SUFFIX]) if path.is_dir() else [path]:
            name = name_of_stem(file.relative_to(folder).with_suffix("").as_posix())
            if self.paths.setdefault(name, file) != file:
                raise PycodecError(f"{file}: has the same name as {self.paths[name]}")
        if not self.paths:
            raise PycodecError(f"{path}: holds no {SUFFIX} files")

    def __getitem__(self, name: str) -> bytes:
        data = read_model_file(self.paths[name])
        if self._shared:
            self._shared.check_member(data, self.paths[name])
        return data

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


@contextmanager
def open_speakers(path: PathLike, ubm: Ubm | None = None) -> Iterator[Mapping[str, bytes]]:
    """With `ubm`, a bank for any other is refused at once, and a folder that mixes UBMs when it is read."""
    if is_bank(path):
        with Bank(path, ubm) as bank:
            yield bank
    elif ubm and Path(path).is_dir() and is_bundled(ubm):
        found = shared_ubm([path])
        yield SpeakerFiles(Path(path), found if found.ubm.id == ubm.id else None)
    else:
        yield SpeakerFiles(Path(path))


@contextmanager
def speakers_and_ubm(speakers: Speakers, given: UbmLike) -> Iterator[tuple[Mapping[str, bytes], Ubm]]:
    if isinstance(speakers, str | os.PathLike):
        ubm = shared_ubm([speakers], given).ubm
        with open_speakers(speakers, ubm) as source:
            yield source, ubm
    elif isinstance(speakers, Bank) and given is None:
        yield speakers, speakers.ubm
    else:
        yield speakers, as_ubm(given, speakers.values())


def readable_speakers(speakers: Mapping[str, bytes], complain: Complain) -> Iterator[tuple[str, bytes]]:
    """Each name and file. Those that cannot be read are reported and passed over."""
    if isinstance(speakers, Bank):
        yield from speakers.scan(complain)
        return
    for name in speakers:
        try:
            data = speakers[name]
        except (PycodecError, OSError) as error:
            complain(error)
        else:
            yield name, data


def groups_of(speakers: Mapping[str, bytes]) -> Iterator[Group]:
    """Every speaker, in no order."""
    return speakers.groups(speakers.listing()) if isinstance(speakers, Bank) else grouped(speakers.items())


def protect_speakers(folder: Path, output: Path) -> None:
    """Every speaker file below a folder of models is an input, which no output may replace."""
    is_speaker = output.suffix.lower() == SUFFIX and output.is_file()
    if is_speaker and Path(os.path.realpath(folder)) in output.resolve().parents:
        raise PycodecError(f"{output}: is one of the models; choose another output")


def existing_name(speakers: Mapping[str, bytes], typed: str, path: PathLike) -> str:
    for spelling in spellings(typed):
        if spelling in speakers:
            return spelling
    raise PycodecError(f"{path}: holds no speaker called {typed!r}")


def label(speakers: Mapping[str, bytes], name: str) -> str:
    """Where a speaker is kept, for messages."""
    if isinstance(speakers, Bank):
        return f"{speakers} ({name})"
    if isinstance(speakers, SpeakerFiles):
        return str(speakers.paths[name])
    return name


def read_speakers(paths: Sequence[PathLike], given: UbmLike = None) -> tuple[dict[str, bytes], Ubm]:
    """All the speakers at these paths, and the UBM that they share."""
    shared = shared_ubm(paths, given)
    found: dict[str, bytes] = {}
    spelt: dict[str, str] = {}
    for path in paths:
        with open_speakers(path) as speakers:
            for name, data in speakers.items():
                shared.check_member(data, label(speakers, name))
                first_spelling = spelt.setdefault(composed(name), name)
                if found.setdefault(first_spelling, data) != data:
                    raise PycodecError(f"{path}: another speaker is also called {name!r}")
    return found, shared.ubm


class OneSpeaker(NamedTuple):
    data: bytes
    label: str
    ubm: Ubm


def one_speaker(path: PathLike, name: str | None, given: UbmLike = None) -> OneSpeaker:
    """A speaker and its UBM. `name` may be left out where there is only one."""
    with open_speakers(path) as speakers:
        name = _only_name(speakers, path) if name is None else existing_name(speakers, name, path)
        data = speakers[name]
        if given is None and isinstance(speakers, Bank):
            given = speakers
        place = label(speakers, name)
        if given is not None:
            return OneSpeaker(data, place, as_ubm(given))
        with naming(place):
            return OneSpeaker(data, place, ubm_of_speakers([data]))


def _only_name(speakers: Mapping[str, bytes], path: PathLike) -> str:
    names = list(islice(speakers, 2))
    if not names:
        raise PycodecError(f"{path}: holds no speakers")
    if len(names) > 1:
        raise PycodecError(f"{path}: holds several speakers", remedy=Remedy.CHOOSE_A_SPEAKER)
    return names[0]
