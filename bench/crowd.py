"""Any number of distinct voiceprints, since no corpus has a million speakers.

Each is the mean of some real speakers, plus three of their differences from it, scaled to the size of one.
So the crowd's values vary together as real ones do.
"""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import pycodec
from pycodec import native
from pycodec.codec.compact import DEFAULT_SIZE
from pycodec.pipeline.recording import Recording

BLENDED = 3
ENROLMENT_FRAMES = (500, 12_000)
_AT_ONCE = 1000


def real_values(speech: Path, speakers: int) -> np.ndarray:
    """A row of shifts and then a vector, for each of up to this many speakers of `crowd/`."""
    ubm = pycodec.Ubm.default()
    folders = sorted((speech / "crowd").iterdir())
    rows = []
    for folder in random.Random(0).sample(folders, min(speakers, len(folders))):
        statistics = native.VoiceStatistics(ubm.core)
        with suppress(pycodec.TooLittleSpeechError):
            statistics.add(*Recording(ubm, min(folder.iterdir())).read())
            made = statistics.voiceprint()
            rows.append(np.r_[made.shifts_q6.ravel(), np.frombuffer(made.vector, np.int8)])
    return np.array(rows, np.float32)


def blended_files(real: np.ndarray, count: int) -> Iterator[bytes]:
    ubm = pycodec.Ubm.default()
    generator = np.random.default_rng(0)
    mean = real.mean(0)
    differences = real - mean
    for done in range(0, count, _AT_ONCE):
        size = min(_AT_ONCE, count - done)
        weights = generator.uniform(0.5, 1, (size, 1, BLENDED)).astype(np.float32)
        weights /= np.linalg.norm(weights, axis=2, keepdims=True)
        blends = mean + (weights @ differences[generator.integers(len(real), size=(size, BLENDED))])[:, 0]
        frames = np.exp(generator.uniform(*np.log(ENROLMENT_FRAMES), size)).astype(int).tolist()
        for values, heard in zip(np.rint(blends).clip(-127, 127).astype(np.int8), frames, strict=True):
            shifts = values[: -native.VECTOR].reshape(ubm.means.shape)
            made = native.Voiceprint.of(ubm.core, shifts, values[-native.VECTOR :].tobytes(), heard)
            yield made.file(*made.plan(DEFAULT_SIZE))


def named(files: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Under random names of 16 characters."""
    draw = random.Random(0)
    return ((draw.randbytes(8).hex(), data) for data in files)
