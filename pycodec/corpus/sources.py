"""What a caller may give as one recording: a path, samples or features."""

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import AudioArray, as_numbers
from pycodec.errors import AudioError
from pycodec.interop.features import is_feature_file, list_features
from pycodec.model.gmm import Frames
from pycodec.support.extensions import AUDIO_SUFFIXES
from pycodec.support.files import PathLike


@runtime_checkable
class StoredFeatures(Protocol):
    def read(self) -> Frames: ...


Source = PathLike | tuple[Any, int] | NDArray[Any] | AudioFile | AudioArray | StoredFeatures


def sources_in_file(path: Path) -> dict[str, AudioFile | StoredFeatures]:
    if path.suffix.lower() not in AUDIO_SUFFIXES and path.is_file() and is_feature_file(path):
        return {reference.name: reference for reference in list_features(path)}
    return {path.stem: AudioFile(str(path))}


def _is_pair(source: object) -> TypeGuard[Sequence[Any]]:
    """Whether this is (samples, rate), and not two recordings or two frames."""
    return isinstance(source, tuple | list) and len(source) == 2 and isinstance(source[1], Real | None)


def resolve(
    source: Source, channel: int | None = None
) -> AudioFile | AudioArray | StoredFeatures | NDArray[Any]:
    if isinstance(source, str | os.PathLike):
        found = sources_in_file(Path(source))
        if len(found) != 1:
            raise AudioError(f"{source}: holds {len(found)} recordings, where one is needed")
        source = next(iter(found.values()))
    if _is_pair(source):
        source = AudioArray(as_numbers(source[0]), source[1])
    if isinstance(source, AudioFile | AudioArray):
        return source if channel is None or source.channel else replace(source, channel=channel)
    if isinstance(source, StoredFeatures) and not isinstance(source, io.IOBase):
        return source
    if not isinstance(source, tuple | list) and not hasattr(source, "__array__"):
        raise AudioError(f"audio must be a path, (samples, rate) or features, not {type(source).__name__}")
    if (features := as_numbers(source)).ndim != 2 or features.dtype == np.int16:
        raise AudioError("samples need their rate: pass (samples, rate)")
    return features
