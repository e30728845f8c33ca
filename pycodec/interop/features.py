"""Features that another toolkit computed: Kaldi ark and scp, HTK, and NumPy's .npy."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import AudioError, FormatError, TooLittleSpeechError, naming
from pycodec.interop.common import HEAD_BYTES, check_feature_shape, head_of, open_regular
from pycodec.model.gmm import Frames
from pycodec.support.files import PathLike

FEATURE_SUFFIXES = frozenset({".ark", ".scp", ".npy", ".htk", ".mfc", ".mfcc", ".plp", ".fbk", ".fea"})

_NPY_MAGIC = b"\x93NUMPY"
_TEXT_MATRIX = rb"[ \t]*\[\s*(?:\]\s|[-+]?(?:[\d.][-+\d.eE]*|nan|inf)\s)"
_ARCHIVE = re.compile(rb"(?:\xef\xbb\xbf)?\s*[^\x00-\x20]+[ \t](?:\0B|" + _TEXT_MATRIX + rb")")
_BARE_MATRIX = re.compile(rb"\0B(?:[FD]M|CM[23]?) |" + _TEXT_MATRIX)
# feats.ark:7[0:99,0:12], of which all but the file is optional.
_LOCATION = re.compile(
    r"(?P<file>.+?)(?::(?P<offset>\d{1,18}))?"
    r"(?:\[(?:(?P<rows>\d+:\d+)|:)?(?:,(?:(?P<columns>\d+:\d+)|:))?\])?"
)
_SPARE_ROWS = 3  # Kaldi lets a range pass the last frame by this many, since segment times are rounded


@dataclass(frozen=True)
class FeatureRef:
    """Where one utterance's features are. `rows` and `columns` are a first and a last index, as in an scp."""

    name: str
    path: Path
    offset: int | None = None
    rows: tuple[int, int] | None = None
    columns: tuple[int, int] | None = None

    def __str__(self) -> str:
        is_whole_file = self.offset is None and self.name == self.path.stem
        return str(self.path) if is_whole_file else f"{self.path} ({self.name})"

    def read(self) -> Frames:
        """The finite float32 frames, [T, D]."""
        with naming(self), open_regular(self.path) as file, np.errstate(all="ignore"):
            frames = np.array(self._select(self._read_stored(file)), np.float32, order="C")
            if not frames.size:
                raise TooLittleSpeechError("holds no frames")
            finite = np.isfinite(frames).all(1)
            if not finite.all():
                raise AudioError(f"features hold NaN or infinite values, first in frame {finite.argmin()}")
            return frames

    def _read_stored(self, file: IO[bytes]) -> NDArray[Any]:
        from pycodec.interop import htk_features, kaldi_archive

        head = file.read(HEAD_BYTES)
        file.seek(self.offset or 0)
        if self.offset is not None or _BARE_MATRIX.match(head):
            return kaldi_archive.read_matrix(file)
        if head.startswith(_NPY_MAGIC) or self.path.suffix.lower() == ".npy":
            from pycodec.interop.npz import read_npy

            return read_npy(file, check_feature_shape)
        return htk_features.read(file)

    def _select(self, matrix: NDArray[Any]) -> NDArray[Any]:
        rows = _as_slice(self.rows, matrix.shape, axis=0, spare=_SPARE_ROWS)
        columns = _as_slice(self.columns, matrix.shape, axis=1, spare=0)
        return matrix[rows, columns]

    def anchored(self) -> "FeatureRef":
        """The same features, as seen from any working folder."""
        return replace(self, path=self.path.absolute())


def _as_slice(span: tuple[int, int] | None, shape: tuple[int, ...], axis: int, spare: int) -> slice:
    if span is None:
        return slice(None)
    first, last = span
    if first >= shape[axis] or not first <= last < shape[axis] + spare:
        raise FormatError(f"the range {first}:{last} does not fit the shape {shape}")
    return slice(first, last + 1)


def is_feature_file(path: PathLike) -> bool:
    """Judged by the name; only a .txt file is opened, to tell a text archive from a transcript."""
    source = Path(path)
    if source.suffix.lower() != ".txt":
        return source.suffix.lower() in FEATURE_SUFFIXES and source.name.lower() != "wav.scp"
    return source.is_file() and bool(_ARCHIVE.match(head_of(source)))


def list_features(path: PathLike) -> list[FeatureRef]:
    """The utterances of an ark or scp by key, or a file's one utterance by its stem. No frames are loaded."""
    source = Path(path)
    with naming(source):
        head = head_of(source)
        if source.suffix.lower() == ".scp":
            found = list(_script_entries(source))
        elif _ARCHIVE.match(head) or (source.suffix.lower() == ".ark" and not _BARE_MATRIX.match(head)):
            from pycodec.interop.kaldi_archive import entries

            with open_regular(source) as file:
                found = [FeatureRef(key, source, offset) for key, offset in entries(file)]
        else:
            found = [FeatureRef(source.stem, source)]
        if not found:
            raise FormatError("holds no features")
        name, count = Counter(ref.name for ref in found).most_common(1)[0]
        if count > 1:
            raise FormatError(f"the key {name!r} appears {count} times")
        return found


def _script_entries(source: Path) -> Iterator[FeatureRef]:
    from pycodec.support.text import UTTERANCE, Column, read_table

    @cache
    def resolve(name: str) -> Path:
        """A missing file is left for `read` to report, so that the other utterances are still served."""
        beside = source.parent / name
        return beside if not Path(name).exists() and beside.exists() else Path(name)

    location = Column("file:offset", "(feats?|features?|ark)?(path|file|location)?(offset)?", _location)
    for line, (key, text) in read_table(source, (UTTERANCE, location), rest=True):
        parts = _LOCATION.fullmatch(text)
        if parts is None or text.endswith("|"):
            raise FormatError(
                f"line {line}: is a command, which is never run; save its output with copy-feats"
            )
        offset = int(parts["offset"]) if parts["offset"] else None
        yield FeatureRef(key, resolve(parts["file"]), offset, _range(parts["rows"]), _range(parts["columns"]))


def _range(text: str | None) -> tuple[int, int] | None:
    if not text:
        return None
    first, last = text.split(":")
    return int(first), int(last)


def _location(text: str) -> str:
    """Refuses words that name no file, such as a title's."""
    if not re.search(r"\S:\d+(\[.*\])?$|\.[A-Za-z]\w*(\[.*\])?$|^\S*/\S+$|\|$", text):
        raise ValueError(f"expected a place such as feats.ark:7, found {text[:80]!r}")
    return text
