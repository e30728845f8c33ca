"""Finds recordings, and whose they are, in folders, archives and Kaldi data directories."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from pycodec.audio.decoding import AudioFile
from pycodec.corpus.sources import RawAudio, StoredFeatures, sources_in_file
from pycodec.errors import AudioError, PycodecError
from pycodec.interop.features import FEATURE_SUFFIXES
from pycodec.model.gmm import Frames
from pycodec.support.extensions import AUDIO_SUFFIXES, HEADERLESS_SUFFIXES
from pycodec.support.files import PathLike, visible_files


@dataclass(frozen=True)
class Utterance:
    """`name` is its path under the folder given, less the extension, or its key in a list or archive."""

    name: str
    speaker: str
    source: AudioFile | StoredFeatures
    corpus: str = ""  # the folder that was given, if it was found in one
    subfolder: str = ""  # the one directly below that folder, if it was found in one
    is_stated: bool = False  # whether a utt2spk gives its speaker


@dataclass(frozen=True)
class _Unreadable:
    """A bad file fails when its turn comes, so that the rest of a batch is finished."""

    path: Path
    error: Exception

    def __str__(self) -> str:
        return str(self.path)

    def read(self) -> Frames:
        raise self.error


def _in_file(path: Path, under: Path) -> Iterator[Utterance]:
    folders = path.relative_to(under).parts[:-1]
    try:
        sources = sources_in_file(path)
    except (PycodecError, OSError) as error:
        sources = {path.stem: _Unreadable(path, error)}
    for key, source in sources.items():
        speaker = folders[0] if folders else key
        yield Utterance(
            "/".join([*folders, key]), speaker, source, subfolder=str(under / speaker) if folders else ""
        )


def _is_data_directory(folder: Path) -> bool:
    if (folder / "wav.scp").is_file():
        return True
    return (folder / "feats.scp").is_file() and (folder / "utt2spk").is_file()


def _files_in(folder: Path, raw: str | None) -> list[Path]:
    suffixes = AUDIO_SUFFIXES | FEATURE_SUFFIXES
    if raw:
        suffixes |= HEADERLESS_SUFFIXES
    # Where there are only headerless files, each goes on to say that it needs a format.
    paths = list(visible_files(folder, suffixes)) or list(visible_files(folder, HEADERLESS_SUFFIXES))
    # An scp beside its archive would list every recording twice.
    with_archives = {path.parent for path in paths if path.suffix.lower() == ".ark"}
    return [path for path in paths if path.suffix.lower() != ".scp" or path.parent not in with_archives]


def _at_path(path: Path, raw: str | None, run_commands: bool, features: bool) -> list[Utterance]:
    path.stat()  # raises if it is missing
    if not path.is_dir():
        return list(_in_file(path, path.parent))
    if _is_data_directory(path):
        from pycodec.corpus.kaldi_data import read_data_directory

        is_stated = (path / "utt2spk").is_file()
        entries = read_data_directory(path, run_commands, features)
        found = [Utterance(*entry, is_stated=is_stated) for entry in entries]
    else:
        found = [utterance for file in _files_in(path, raw) for utterance in _in_file(file, path)]
    return [replace(utterance, corpus=str(path)) for utterance in found]


def _read_as(utterance: Utterance, channel: int | None, raw: str | None) -> Utterance:
    if not isinstance(utterance.source, AudioFile) or (channel is None and raw is None):
        return utterance
    return replace(utterance, source=replace(utterance.source, channel=channel, raw=raw))


def find_utterances(
    paths: Iterable[PathLike | RawAudio],
    *,
    channel: int | None = None,
    run_commands: bool = False,
    features: bool = False,
) -> list[Utterance]:
    """A folder's subfolders name the speakers; any other file is its own speaker.

    A Kaldi data directory gives its feats.scp if `features` are preferred, and otherwise its audio.
    """
    found: list[Utterance] = []
    for given in paths:
        raw = given.format if isinstance(given, RawAudio) else None
        place = given.audio if isinstance(given, RawAudio) else given
        if not isinstance(place, str | os.PathLike):
            raise AudioError(f"a corpus is given by its paths, not as {type(place).__name__}")
        utterances = _at_path(Path(place), raw, run_commands, features)
        if not utterances:
            raise AudioError(f"{place}: holds no audio or feature files")
        found += [_read_as(utterance, channel, raw) for utterance in utterances]
    return found


class _HasSpeaker(Protocol):
    @property
    def speaker(self) -> str: ...


Spoken = TypeVar("Spoken", bound=_HasSpeaker)


def by_speaker(utterances: Iterable[Spoken]) -> dict[str, list[Spoken]]:
    speakers: dict[str, list[Spoken]] = {}
    for utterance in utterances:
        speakers.setdefault(utterance.speaker, []).append(utterance)
    return speakers
