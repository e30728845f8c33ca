"""Kaldi data directories: wav.scp or feats.scp, with utt2spk and segments."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pycodec.audio.decoding import AudioFile
from pycodec.corpus.sources import StoredFeatures
from pycodec.errors import FormatError, PycodecError, Remedy
from pycodec.interop.features import list_features
from pycodec.support.ids import bare_id
from pycodec.support.text import SEGMENTS, UTT2SPK, WAV_SCP, Column, read_table

_TO_THE_END = -1  # as a segment's end


def _rows(path: Path, columns: Sequence[Column]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    first_lines: dict[str, int] = {}
    for line, row in read_table(path, columns, rest=columns is WAV_SCP):
        if first_lines.setdefault(row[0], line) != line:
            raise FormatError(f"{path}: line {line}: {row[0]!r} is also on line {first_lines[row[0]]}")
        yield line, row


class _ById(dict[str, Any]):
    """Also finds an id that is written with or without a file extension."""

    def __init__(self, exact: dict[str, Any]) -> None:
        super().__init__({bare_id(name): value for name, value in exact.items()} | exact)

    def find(self, name: str) -> Any:
        return self.get(name, self.get(bare_id(name)))


def _recordings(listing: Path, run_commands: bool) -> Iterator[tuple[str, AudioFile]]:
    for line, (name, place) in _rows(listing, WAV_SCP):
        if not place.endswith("|"):
            beside = listing.parent / place
            only_beside = beside.exists() and not Path(place).exists()
            yield name, AudioFile(str(beside) if only_beside else place)
        elif run_commands:
            yield name, AudioFile(place[:-1].strip(), command=True)
        else:
            raise PycodecError(f"{listing}: line {line} is a shell command", remedy=Remedy.RUN_COMMANDS)


def _segments(listing: Path, recordings: _ById) -> Iterator[tuple[str, AudioFile]]:
    for line, (name, recording, start, end) in _rows(listing, SEGMENTS):
        whole = recordings.find(recording)
        if end == _TO_THE_END:
            end = math.inf
        if whole is None:
            raise FormatError(f"{listing}: line {line}: the recording {recording!r} is not in wav.scp")
        if not 0 <= start < end:
            raise FormatError(f"{listing}: line {line}: a segment cannot run from {start} s to {end} s")
        yield name, replace(whole, span=(start, end))


def read_data_directory(
    folder: Path, run_commands: bool, prefer_features: bool
) -> Iterator[tuple[str, str, AudioFile | StoredFeatures]]:
    """Each utterance's name, speaker and source. Without utt2spk, each is its own speaker."""
    sources: dict[str, Any]
    if (folder / "feats.scp").is_file() and (prefer_features or not (folder / "wav.scp").is_file()):
        sources = {features.name: features for features in list_features(folder / "feats.scp")}
    else:
        sources = dict(_recordings(folder / "wav.scp", run_commands))
        if (folder / "segments").is_file():
            sources = dict(_segments(folder / "segments", _ById(sources)))
    listing = folder / "utt2spk"
    speakers = None
    if listing.is_file():
        speakers = _ById({name: speaker for _, (name, speaker) in _rows(listing, UTT2SPK)})
    for name, source in sources.items():
        speaker = name if speakers is None else speakers.find(name)
        if speaker is None:
            raise FormatError(f"{listing}: gives no speaker for {name!r}")
        yield name, speaker, source
