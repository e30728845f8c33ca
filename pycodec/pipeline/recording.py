"""Any source of speech, audio or features, to blocks of integer frames."""

from collections.abc import Iterator

import numpy as np

from pycodec import native
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import AudioArray, Converter, PcmReader
from pycodec.corpus.sources import Source, StoredFeatures, resolve
from pycodec.errors import naming
from pycodec.format.sections import Tag
from pycodec.model.gmm import Frames
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames, Selections
from pycodec.pipeline.speech_stream import SpeechStream, require_frontend
from pycodec.pipeline.variety import Variety

_FEATURE_BLOCK = 1 << 15
_CHECKED_FRAMES = 1000


class Recording:
    """One source, read once. Iterating gives frames and their Gaussians, then raises if they are unfit."""

    def __init__(
        self, ubm: Ubm, source: Source, channel: int | None = None, exhaustive: bool = False
    ) -> None:
        self._ubm, self._source, self._exhaustive = ubm, resolve(source, channel), exhaustive
        self._stream: SpeechStream | None = None
        self._selecting = True
        self.converter: Converter | None = None

    def __str__(self) -> str:
        return "feature array" if isinstance(self._source, np.ndarray) else str(self._source)

    def _stored(self) -> Frames:
        source = self._source
        features = source.read() if isinstance(source, StoredFeatures) else np.asarray(source)
        return self._ubm.check_frames(features)

    def _blocks(self) -> Iterator[IntegerFrames]:
        if not isinstance(self._source, AudioFile | AudioArray):
            features = self._stored()
            for start in range(0, len(features), _FEATURE_BLOCK):
                yield self._ubm.units.quantise(features[start : start + _FEATURE_BLOCK])
            return
        settings, self._stream = require_frontend(self._ubm), SpeechStream(self._ubm, self._exhaustive)
        reader = PcmReader(self._source, settings.rate, settings.high_hz)
        blocks = (self._stream.frames(pcm) for pcm in reader if len(pcm))
        if Tag.FEATURE_MAPPING in self._ubm.sections:
            from pycodec.model.feature_mapping import map_features

            blocks = (map_features(self._ubm, frames) for frames in [self._joined(blocks)])
        yield from blocks
        self.converter = reader.converter

    def _joined(self, blocks: Iterator[IntegerFrames]) -> IntegerFrames:
        return np.concatenate([np.empty((0, native.stride(self._ubm.dimensions)), np.int16), *blocks])

    def features(self) -> Frames:
        """All the frames, however few; but none from a sound that is plainly not speech."""
        with naming(self):
            if not isinstance(self._source, AudioFile | AudioArray):
                return self._stored()
            frames = self._joined(self._blocks())
            if self._stream and self._stream.core.is_other_sound():
                frames = frames[:0]
            elif self._stream:
                self._stream.check_band()
            return self._ubm.units.features(frames)

    def __iter__(self) -> Iterator[tuple[IntegerFrames, Selections]]:
        variety = Variety(self._ubm.components)
        with naming(self):
            for frames in self._blocks():
                step = 1 if self._selecting else -(-len(frames) // _CHECKED_FRAMES) or 1
                sample = np.ascontiguousarray(frames[::step])
                if self._stream:
                    chosen = self._stream.select(sample)
                else:
                    variety.add(frames, chosen := self._ubm.core.select(sample, self._exhaustive))
                yield frames, chosen
            (self._stream or variety).check()

    def frames(self) -> Iterator[IntegerFrames]:
        """As iterating, for callers that need no Gaussians. The checks need only a few selections."""
        self._selecting = False
        return (frames for frames, _ in self)

    def read(self) -> tuple[IntegerFrames, Selections]:
        frames, selections = zip(*self, strict=True)
        return np.concatenate(frames), np.concatenate(selections)
