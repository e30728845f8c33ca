"""What a caller may give as one recording: a path, a file's bytes, an open file, samples or features."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import IO, Any, BinaryIO, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.decoding import AudioFile
from pycodec.audio.headerless import parse_raw_format
from pycodec.audio.samples import AudioArray, as_numbers
from pycodec.errors import AudioError
from pycodec.interop.features import is_feature_file, list_features
from pycodec.model.gmm import Frames
from pycodec.support.extensions import AUDIO_SUFFIXES
from pycodec.support.files import PathLike


@runtime_checkable
class StoredFeatures(Protocol):
    def read(self) -> Frames: ...


Encoded = bytes | bytearray | memoryview | IO[bytes]


@dataclass(frozen=True)
class RawAudio:
    """Audio with no header: a path, bytes or an open binary file, and the format of its samples.

    `format` is `encoding:rate`, or `encoding:rate:channels`.

    Example:
        pycodec.verify("alice.spk", pycodec.RawAudio("attempt.pcm", "s16le:16000"))
    """

    audio: PathLike | Encoded
    format: str

    def __post_init__(self) -> None:
        parse_raw_format(self.format)


Source = (
    PathLike | Encoded | RawAudio | tuple[Any, int] | NDArray[Any] | AudioFile | AudioArray | StoredFeatures
)


def sources_in_file(path: Path) -> dict[str, AudioFile | StoredFeatures]:
    if path.suffix.lower() not in AUDIO_SUFFIXES and path.is_file() and is_feature_file(path):
        return {reference.name: reference for reference in list_features(path)}
    return {path.stem: AudioFile(str(path))}


def is_on_disk(source: object) -> TypeGuard[PathLike | RawAudio]:
    """Whether `source` is given by a path, which may be a folder's."""
    place = source.audio if isinstance(source, RawAudio) else source
    return isinstance(place, str | os.PathLike)


def _is_pair(source: object) -> TypeGuard[Sequence[Any]]:
    """Whether this is (samples, rate), and not two recordings or two frames."""
    return isinstance(source, tuple | list) and len(source) == 2 and isinstance(source[1], Real | None)


def _is_open_file(source: object) -> TypeGuard[BinaryIO]:
    # Temporary files and web frameworks' uploads wrap a file without being one.
    return isinstance(source, io.IOBase) or hasattr(source, "seek")


def _from_open_file(file: BinaryIO) -> AudioFile:
    name = getattr(file, "name", None)
    name = name if isinstance(name, str) else "audio file"
    try:
        is_binary = isinstance(file.read(0), bytes)
    except (ValueError, OSError):
        is_binary = False
    if not is_binary:
        raise AudioError(f"{name}: must be open for reading in binary mode, 'rb'")
    return AudioFile(name, content=file)


def _only_recording(path: PathLike) -> AudioFile | StoredFeatures:
    found = sources_in_file(Path(path))
    if len(found) != 1:
        raise AudioError(f"{path}: holds {len(found)} recordings, where one is needed")
    return next(iter(found.values()))


def _features(source: object) -> NDArray[Any]:
    if not isinstance(source, tuple | list) and not hasattr(source, "__array__"):
        kinds = "a path, bytes, an open binary file, (samples, rate) or features"
        raise AudioError(f"audio must be {kinds}, not {type(source).__name__}")
    features = as_numbers(source)
    if features.ndim != 2 or features.dtype == np.int16:
        raise AudioError("samples need their rate: pass (samples, rate)")
    return features


def _resolved(source: object) -> AudioFile | AudioArray | StoredFeatures | NDArray[Any]:
    if isinstance(source, RawAudio):
        audio = _resolved(source.audio)
        if not isinstance(audio, AudioFile):
            raise AudioError("only an audio file, or its bytes, can be given a raw format")
        return replace(audio, raw=source.format)
    if isinstance(source, str | os.PathLike):
        return _only_recording(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return AudioFile("audio bytes", content=bytes(source))
    if _is_open_file(source):
        return _from_open_file(source)
    if _is_pair(source):
        samples, rate = source
        return AudioArray(as_numbers(samples), rate)
    if isinstance(source, AudioFile | AudioArray | StoredFeatures):
        return source
    return _features(source)


def resolve(
    source: Source, channel: int | None = None
) -> AudioFile | AudioArray | StoredFeatures | NDArray[Any]:
    """`source` as one of the few kinds that can be read. Audio takes `channel` unless it has its own."""
    found = _resolved(source)
    if isinstance(found, AudioFile | AudioArray) and channel is not None and not found.channel:
        return replace(found, channel=channel)
    return found
