"""A corpus to frames: first a sample, which sets the front end's ranges, then all of it."""

import math
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.channels import simulate_channel
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import Pcm, PcmReader
from pycodec.corpus.listing import Utterance
from pycodec.errors import AudioError, Complain, Failure, PycodecError, TooLittleSpeechError, attempt, naming
from pycodec.model import em
from pycodec.model.assembly import assemble, assemble_for_voiceprints
from pycodec.model.frontend import FINEST_UNIT, FRAMES_PER_SECOND, AnyFrontEnd, BandFrontEnd, FrontEnd
from pycodec.model.gmm import Floats, Frames, Gmm
from pycodec.model.ubm import Ubm
from pycodec.model.units import Units
from pycodec.native import MIN_FRAMES, TOP, IntegerFrames
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.speech_stream import SpeechStream
from pycodec.support.batches import in_batches
from pycodec.support.workers import Workers

Result = TypeVar("Result")

_RECORDINGS_A_CHUNK = 4
_SAMPLED_RECORDINGS = 48
_SAMPLED_SECONDS = 30
_PIECE_SECONDS = 300
# Over an hour of speech.
_MOST_HELD_FRAMES = 400_000


@dataclass(frozen=True)
class Extractor:
    """A stand-in UBM, which has the final front end and units. `starts` is as for `assemble`."""

    ubm: Ubm
    starts: Floats | None

    def around(self, gmm: Gmm) -> Ubm:
        if isinstance(self.ubm.frontend, BandFrontEnd):
            return assemble_for_voiceprints(gmm, self.ubm.sections)
        return assemble(gmm, self.ubm.frontend, self.starts, self.ubm.units)


def learnt_extractor(networks: Mapping[str, bytes]) -> Extractor:
    """The networks fix the front end and its units, so no speech need be surveyed."""
    shape = TOP, BandFrontEnd().dimensions
    anything = Gmm(np.ones(TOP), np.zeros(shape), np.ones(shape))
    return Extractor(assemble_for_voiceprints(anything, networks), None)


def map_utterances(
    work: Callable[[Utterance], Result],
    utterances: Sequence[Utterance],
    workers: Workers,
    complain: Complain,
    title: str = "",
) -> Iterator[tuple[Utterance, Result]]:
    """Leaves out, after complaining of them, the recordings that fail."""
    results = workers.each(partial(attempt, work), utterances, _RECORDINGS_A_CHUNK, title)
    for utterance, result in zip(utterances, results, strict=True):
        if isinstance(result, PycodecError | OSError):
            complain(result)
        else:
            yield utterance, result


def opening(frontend: AnyFrontEnd | None, seconds: int, utterance: Utterance) -> NDArray[Any]:
    """The start of a recording: PCM, or features where there is no front end."""
    source = utterance.source
    if not isinstance(source, AudioFile):
        return source.read()[: seconds * FRAMES_PER_SECOND].copy()
    assert frontend
    start, end = source.span or (0, np.inf)
    part = replace(source, span=(start, min(end, start + seconds)))
    with naming(source):
        return PcmReader(part, frontend.rate, frontend.high_hz).read()


def _heard(recordings: Sequence[Pcm], frontend: FrontEnd, starts: Floats | None) -> Frames:
    size = frontend.dimensions
    anything = Gmm([1.0], np.zeros((1, size)), np.ones((1, size)))
    ubm = assemble(anything, frontend, starts, Units(np.zeros(size), np.full(size, 1 / 256)))
    return np.concatenate([ubm.units.features(SpeechStream(ubm).frames(pcm)) for pcm in recordings])


def survey(utterances: Sequence[Utterance], frontend: FrontEnd | None, workers: Workers) -> Extractor:
    """Looks at the start of a few recordings, and at more if those hold no speech."""
    failures: list[Failure] = []
    step = math.ceil(len(utterances) / _SAMPLED_RECORDINGS)
    work = partial(opening, frontend, _SAMPLED_SECONDS)
    for phase in range(step):
        results = map_utterances(work, utterances[phase::step], workers, failures.append)
        found = [result for _, result in results]
        if not found:
            continue
        if frontend:
            features = _heard(found, replace(frontend, normalise=0), None)
        else:
            features = np.concatenate([matrix for matrix in found if matrix.shape[1] == found[0].shape[1]])
        if len(features) < MIN_FRAMES:
            continue
        starts = None
        if frontend:
            moments = np.stack([features.mean(0, np.float64), features.std(0, np.float64)])
            starts = moments[:, : frontend.cepstra]
            features = _heard(found, frontend, starts)
        overall = em.single_gaussian(features)
        units = Units.around(overall, FINEST_UNIT if frontend else 0.0)
        return Extractor(assemble(overall, frontend, starts, units), starts)
    if failures:
        raise failures[0]
    raise TooLittleSpeechError("too little speech: the training audio holds none")


def name_hash(utterance: Utterance) -> int:
    """The same on every run, whatever the order of the corpus."""
    return zlib.crc32(utterance.name.encode(errors="replace"))


def _channel_noise(seed: int, utterance: Utterance, copy: int) -> np.random.Generator:
    return np.random.default_rng([seed, name_hash(utterance), copy])


def simulations(pcm: Pcm, rate: int, copies: int, seed: int, utterance: Utterance) -> Iterator[Pcm]:
    """`pcm` is at most a few minutes long, since a channel is one FFT."""
    for copy in range(copies if len(pcm) else 0):
        yield simulate_channel(pcm, rate, _channel_noise(seed, utterance, copy))


def _in_pieces(blocks: Iterable[NDArray[np.int16]], size: int) -> Iterator[NDArray[np.int16]]:
    """Joins blocks until each piece has at least `size` rows. The last may have fewer."""
    return map(np.concatenate, in_batches(filter(len, blocks), size, len))


def _takes(ubm: Ubm, copies: int, seed: int, utterance: Utterance) -> Iterator[IntegerFrames]:
    """The recording as it is, then through each channel. A long one comes in pieces."""
    source = utterance.source
    blocks = (block.frames for block in Recording(ubm, source).frames_only())
    yield from _in_pieces(blocks, _PIECE_SECONDS * FRAMES_PER_SECOND)
    frontend = ubm.frontend
    if not (copies and frontend and isinstance(source, AudioFile)):
        return
    noises = [_channel_noise(seed, utterance, copy) for copy in range(copies)]
    with naming(source):
        reader = PcmReader(source, frontend.rate, frontend.high_hz)
        for pcm in _in_pieces(reader, _PIECE_SECONDS * frontend.rate):
            for noise in noises:
                yield SpeechStream(ubm, pooling=False).frames(simulate_channel(pcm, frontend.rate, noise))


def _held_takes(ubm: Ubm, copies: int, seed: int, utterance: Utterance) -> list[IntegerFrames] | None:
    """None if they are too long to hold. The recording is then only checked."""
    held = []
    frames = 0
    for take in _takes(ubm, copies, seed, utterance):
        frames += len(take)
        if frames > _MOST_HELD_FRAMES:
            deque(Recording(ubm, utterance.source).frames_only(), maxlen=0)
            return None
        held.append(take)
    return held


def extract(
    ubm: Ubm, utterances: Sequence[Utterance], copies: int, seed: int, workers: Workers, complain: Complain
) -> Iterator[tuple[Utterance, IntegerFrames]]:
    """Each recording as it is, then through `copies` simulated channels. This process reads the long ones."""
    work = partial(_held_takes, ubm, copies, seed)
    for utterance, held in map_utterances(work, utterances, workers, complain, "features"):
        for frames in _takes(ubm, copies, seed, utterance) if held is None else held:
            if len(frames) >= MIN_FRAMES:
                yield utterance, frames


def frontend_for(utterances: Sequence[Utterance], frontend: FrontEnd) -> FrontEnd | None:
    """None if the corpus is of features."""
    kinds = {isinstance(utterance.source, AudioFile): utterance for utterance in utterances}
    if len(kinds) > 1:
        raise AudioError(
            f"train on audio or on features, not both: found {kinds[True].source} and {kinds[False].source}"
        )
    return frontend if True in kinds else None
