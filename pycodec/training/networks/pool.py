"""The training speech as bands on disk, at several speeds."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.corpus.listing import Utterance, by_speaker
from pycodec.errors import AudioError, naming
from pycodec.model import bands
from pycodec.model.frontend import BIN_HZ, FRAMES_PER_SECOND
from pycodec.support.files import write_atomically
from pycodec.support.workers import Workers

LogBands = NDArray[np.float16]

# A faster or slower voice counts as another person's.
SPEEDS = (0.86, 0.93, 1.0, 1.07, 1.15)
TRUE_SPEED = SPEEDS.index(1.0)
# Slower speech is filled from above the band, so recordings are read at twice the rate.
_WIDE_RATE = 2 * bands.RATE
_SPEECH_RANGE_BITS = 11
_ABOVE_NOISE_BITS = 1.5
_ALWAYS_SPEECH_BITS = 5


@cache
def _filters(rate: int) -> NDArray[np.float32]:
    """[bins, speeds x bands]. Each speed's filters take the emphasis of `rate` out, and put the UBM's in."""
    hertz = np.maximum(np.arange(0, rate / 2 + 1, BIN_HZ), 1)
    edges = bands.warped_edges()
    banks = []
    for speed in SPEEDS:
        distances = np.abs(bands.warped(hertz * speed)[:, None] - edges[1:-1]) / (edges[1] - edges[0])
        gains = bands.emphasis(hertz * speed) / bands.emphasis(hertz, rate)
        banks.append(np.maximum(1 - distances, 0) * gains[:, None])
    return np.hstack(banks).astype(np.float32)


def log_bands(samples: NDArray[np.number], rate: int) -> LogBands:
    """[frames, speeds, bands], in log2 of power. It is the core's spectrum, in floating point."""
    size = round(rate / BIN_HZ)
    if len(samples) <= size:
        return np.empty((0, len(SPEEDS), bands.BANDS), np.float16)
    differences = np.diff(samples.astype(np.float32))
    windows = np.lib.stride_tricks.sliding_window_view(differences, size)[:: rate // FRAMES_PER_SECOND]
    spectra = np.fft.rfft(windows * np.hamming(size).astype(np.float32))
    powers = (spectra.real**2 + spectra.imag**2) @ _filters(rate)
    logs: LogBands = np.log2(powers + 1).astype(np.float16)
    return logs.reshape(len(windows), len(SPEEDS), bands.BANDS)


def read_bands(utterance: Utterance) -> LogBands:
    if not isinstance(utterance.source, AudioFile):
        raise AudioError(f"{utterance.source}: the networks are trained on audio, not on features")
    with naming(utterance.source):
        return log_bands(PcmReader(utterance.source, _WIDE_RATE).read(), _WIDE_RATE)


def _loud_frames(logs: LogBands) -> NDArray[np.bool_]:
    """Training recordings hold one talker and little else, so their loud frames are the speech."""
    if not len(logs):
        return np.zeros(0, bool)
    weights = 1 / np.maximum(bands.emphasis(bands.centres_hz()), 0.1)
    levels = np.log2(np.exp2(logs[:, TRUE_SPEED].astype(np.float32)) @ weights)
    noise, peak = np.percentile(levels, [5, 97])
    above_noise = min(noise + _ABOVE_NOISE_BITS, peak - _ALWAYS_SPEECH_BITS)
    loud: NDArray[np.bool_] = levels > max(peak - _SPEECH_RANGE_BITS, above_noise)
    return loud


@dataclass(frozen=True)
class Talker:
    """`starts` holds the first frame of each recording, then the end of the last."""

    corpus: str
    starts: list[int]


@dataclass(frozen=True)
class Pool:
    """`logs` is [frames, speeds, bands], and `loud` marks the frames of speech."""

    logs: LogBands
    loud: NDArray[np.bool_]
    talkers: list[Talker]


def _corpus_of(speaker: str) -> str:
    """Speakers' names start with two letters that stand for their source."""
    return speaker[:2]


def _fill(frames: Path, listing: Path, utterances: Sequence[Utterance], workers: Workers) -> None:
    speakers = by_speaker(utterances)
    in_order = [one for recordings in speakers.values() for one in recordings]
    found = workers.each(read_bands, in_order, 16, "bands")
    loud = []
    talkers = []
    end = 0
    with frames.open("wb") as file:
        for name, recordings in speakers.items():
            starts = [end]
            for _ in recordings:
                logs = next(found)
                loud.append(_loud_frames(logs))
                # One speaker's recordings are joined, so they need one level.
                level = np.percentile(logs[:, TRUE_SPEED].max(1), 95) if len(logs) else 0
                file.write((logs - np.float16(level)).tobytes())
                end += len(logs)
                starts.append(end)
            talkers.append(Talker(_corpus_of(name), starts))
    write_atomically(listing, pickle.dumps((np.concatenate(loud), talkers)))


def open_pool(folder: Path, utterances: Sequence[Utterance], workers: Workers) -> Pool:
    """Reads the speech unless an earlier run has left it in `folder`."""
    frames = folder / "bands.f16"
    listing = folder / "bands.listing"
    if not listing.exists():
        _fill(frames, listing, utterances, workers)
    loud, talkers = pickle.loads(listing.read_bytes())
    logs = np.memmap(frames, np.float16, "c", shape=(len(loud), len(SPEEDS), bands.BANDS))
    return Pool(np.asarray(logs), loud, talkers)
