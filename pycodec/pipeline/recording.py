"""Any source of speech, audio or features, to blocks of integer frames."""

import math
from collections.abc import Iterator

import numpy as np

from pycodec import native
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import AudioArray, Converter, PcmReader
from pycodec.corpus.sources import Source, StoredFeatures, resolve
from pycodec.errors import AudioError, naming
from pycodec.format.sections import Tag
from pycodec.model.gmm import Frames
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames
from pycodec.pipeline.fit import check_fit
from pycodec.pipeline.speech_stream import Block, SpeechStream, require_frontend
from pycodec.pipeline.variety import Variety

_FEATURE_BLOCK = 1 << 15
_CHECKED_FRAMES = 1000


def _some_of(frames: IntegerFrames) -> IntegerFrames:
    return np.ascontiguousarray(frames[:: math.ceil(len(frames) / _CHECKED_FRAMES)])


class Recording:
    """One source, read once. Iterating gives frames and their Gaussians, then raises if they are unfit."""

    def __init__(
        self, ubm: Ubm, source: Source, channel: int | None = None, exhaustive: bool = False
    ) -> None:
        self._ubm = ubm
        self._source = resolve(source, channel)
        self._exhaustive = exhaustive
        self._stream: SpeechStream | None = None
        self.converter: Converter | None = None

    def __str__(self) -> str:
        return "feature array" if isinstance(self._source, np.ndarray) else str(self._source)

    def again(self, ubm: Ubm) -> "Recording":
        """The same speech, to be read once more with this UBM."""
        source = self._source
        with naming(self):
            if isinstance(source, AudioFile) and source.is_pipe():
                raise AudioError("it must be read twice here, which a pipe cannot be; save it as a file")
            if not isinstance(source, AudioFile | AudioArray) and ubm.id != self._ubm.id:
                raise AudioError("features suit only one UBM, and this needs two; give audio")
        return Recording(ubm, source)

    def _stored(self) -> Frames:
        source = self._source
        features = source.read() if isinstance(source, StoredFeatures) else np.asarray(source)
        return self._ubm.check_frames(features)

    def _frames(self, audio: AudioFile | AudioArray, pooling: bool) -> Iterator[IntegerFrames]:
        settings = require_frontend(self._ubm)
        self._stream = SpeechStream(self._ubm, self._exhaustive, pooling)
        reader = PcmReader(audio, settings.rate, settings.high_hz)
        blocks = (self._stream.frames(pcm) for pcm in reader if len(pcm))
        if Tag.FEATURE_MAPPING in self._ubm.sections:
            from pycodec.model.feature_mapping import map_features

            blocks = (map_features(self._ubm, frames) for frames in [self._joined(blocks)])
        yield from (frames for frames in blocks if len(frames))
        self.converter = reader.converter

    def _joined(self, blocks: Iterator[IntegerFrames]) -> IntegerFrames:
        return np.concatenate([np.empty((0, native.stride(self._ubm.dimensions)), np.int16), *blocks])

    def features(self) -> Frames:
        """All the frames, however few; but none from a sound that is plainly not speech."""
        with naming(self):
            if not isinstance(self._source, AudioFile | AudioArray):
                return self._stored()
            frames = self._joined(self._frames(self._source, pooling=False))
            if self._stream and self._stream.core.is_other_sound():
                frames = frames[:0]
            elif self._stream:
                self._stream.check_band()
            return self._ubm.units.features(frames)

    def _feature_blocks(self, whole: bool) -> Iterator[Block]:
        features = self._stored()
        variety = Variety(self._ubm.components)
        for start in range(0, len(features), _FEATURE_BLOCK):
            frames = self._ubm.units.quantise(features[start : start + _FEATURE_BLOCK])
            chosen = self._ubm.core.select(frames if whole else _some_of(frames), self._exhaustive)
            variety.add(frames, chosen)
            yield Block(frames, chosen)
        variety.check()
        check_fit(self._ubm, features)

    def _audio_blocks(self, audio: AudioFile | AudioArray, whole: bool) -> Iterator[Block]:
        for frames in self._frames(audio, pooling=whole):
            assert self._stream
            yield self._stream.block(frames if whole else _some_of(frames))._replace(frames=frames)
        assert self._stream
        self._stream.check()
        # An enrolment keeps its recordings, which may be thousands.
        self._stream = None

    def _blocks(self, whole: bool) -> Iterator[Block]:
        with naming(self):
            if isinstance(self._source, AudioFile | AudioArray):
                yield from self._audio_blocks(self._source, whole)
            else:
                yield from self._feature_blocks(whole)

    def __iter__(self) -> Iterator[Block]:
        return self._blocks(whole=True)

    def frames_only(self) -> Iterator[Block]:
        """As iterating, but quicker: only the few Gaussians that the checks need are selected."""
        return self._blocks(whole=False)

    def read(self) -> Block:
        blocks = list(self)
        pools = [block.pool for block in blocks if block.pool is not None]
        return Block(
            np.concatenate([block.frames for block in blocks]),
            np.concatenate([block.chosen for block in blocks]),
            np.sum(pools, axis=0) if pools else None,
        )
