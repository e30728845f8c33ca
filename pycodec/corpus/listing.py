"""Finds recordings, and whose they are, in folders, archives and Kaldi data directories."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from pycodec.audio.decoding import AudioFile
from pycodec.corpus.sources import StoredFeatures, sources_in_file
from pycodec.errors import AudioError, PycodecError
from pycodec.interop.features import FEATURE_SUFFIXES
from pycodec.model.gmm import Frames
from pycodec.support.extensions import AUDIO_SUFFIXES
from pycodec.support.files import PathLike, visible_files


@dataclass(frozen=True)
class Utterance:
    """`name` is its path under the folder given, less the extension, or its key in a list or archive."""

    name: str
    speaker: str
    source: AudioFile | StoredFeatures
    corpus: str = ""  # the folder that was given, if it was found in one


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
        yield Utterance("/".join([*folders, key]), folders[0] if folders else key, source)


def _in_folder(folder: Path, run_commands: bool, features: bool) -> Iterable[Utterance]:
    lists = {name for name in ("wav.scp", "feats.scp", "utt2spk") if (folder / name).is_file()}
    if "wav.scp" in lists or lists == {"feats.scp", "utt2spk"}:
        from pycodec.corpus.kaldi_data import read_data_directory

        return (Utterance(*entry) for entry in read_data_directory(folder, run_commands, features))
    # An scp beside its archive would list every recording twice.
    paths = list(visible_files(folder, AUDIO_SUFFIXES | set(FEATURE_SUFFIXES)))
    archives = {path.parent for path in paths if path.suffix.lower() == ".ark"}
    paths = [path for path in paths if path.suffix.lower() != ".scp" or path.parent not in archives]
    return (utterance for path in paths for utterance in _in_file(path, folder))


def find_utterances(
    paths: Iterable[PathLike],
    *,
    channel: int | None = None,
    run_commands: bool = False,
    features: bool = False,
) -> list[Utterance]:
    """A folder's subfolders name the speakers; any other file is its own speaker.

    A Kaldi data directory gives its feats.scp if `features` are preferred, and otherwise its audio.
    """
    found: list[Utterance] = []
    for path in map(Path, paths):
        path.stat()
        if path.is_dir():
            more = [replace(one, corpus=str(path)) for one in _in_folder(path, run_commands, features)]
        else:
            more = list(_in_file(path, path.parent))
        if not more:
            raise AudioError(f"{path}: holds no audio or feature files")
        found += more
    if channel is None:
        return found
    return [
        replace(u, source=replace(u.source, channel=channel)) if isinstance(u.source, AudioFile) else u
        for u in found
    ]


class _HasSpeaker(Protocol):
    @property
    def speaker(self) -> str: ...


Spoken = TypeVar("Spoken", bound=_HasSpeaker)


def by_speaker(utterances: Iterable[Spoken]) -> dict[str, list[Spoken]]:
    speakers: dict[str, list[Spoken]] = {}
    for utterance in utterances:
        speakers.setdefault(utterance.speaker, []).append(utterance)
    return speakers
