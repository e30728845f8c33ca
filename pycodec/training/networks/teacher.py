"""What Resemblyzer makes of each training voice, as a target for the voice network.

That larger model heard its speakers on many occasions. Most of ours were recorded once.
"""

import io
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.corpus.listing import Utterance, by_speaker
from pycodec.model.bands import VECTOR
from pycodec.support.files import write_atomically
from pycodec.support.workers import Workers
from pycodec.training.networks.pool import SPEEDS

Powers = NDArray[np.float32]

# The teacher's own input: the power in mel bands, in pieces of 1.6 s.
_RATE = 16_000
_WINDOW = 400
_HOP = 160
_BANDS = 40
_PIECE_FRAMES = 160
_WIDTH = 256
_DEVIATION = 10 ** (-28 / 20)
# Its mel scale is linear up to a knee, and logarithmic above.
_KNEE_HZ = 1000
_KNEE_MEL = 15
_MELS_A_NEPER = 27 / np.log(6.4)

_MOST_RECORDINGS = 4
_SECONDS_A_TALKER = 24
_PIECE_STEP = 100
_SPEECH_RANGE = 2.0**-10
_PAUSE_FRAMES = 4
_WHITENING_POWER = 0.3


@cache
def _filters() -> Powers:
    """[bins, speeds x bands]."""
    mels = np.linspace(0, _KNEE_MEL + _MELS_A_NEPER * np.log(_RATE / 2 / _KNEE_HZ), _BANDS + 2)
    edges = _KNEE_HZ * np.where(
        mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) / _MELS_A_NEPER)
    )
    lows, peaks, highs = edges[:-2], edges[1:-1], edges[2:]
    banks = []
    for speed in SPEEDS:
        hertz = np.fft.rfftfreq(_WINDOW, 1 / _RATE)[:, None] * speed
        triangles = np.minimum((hertz - lows) / (peaks - lows), (highs - hertz) / (highs - peaks)).clip(0)
        banks.append(triangles * 2 * speed / (highs - lows))
    return np.hstack(banks).astype(np.float32)


def _speech_powers(samples: Powers) -> Powers:
    levelled = samples * (_DEVIATION / (samples.std() + 1e-9))
    windows = np.lib.stride_tricks.sliding_window_view(levelled, _WINDOW)[::_HOP]
    spectra = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    levels = spectra.sum(1)
    loud = levels >= np.percentile(levels, 97) * _SPEECH_RANGE
    near_speech = np.convolve(loud, np.ones(2 * _PAUSE_FRAMES + 1, bool), "same")
    powers: Powers = (spectra[near_speech] @ _filters()).astype(np.float32)
    return powers


def _is_wide(audio: AudioFile) -> bool:
    with audio.opened() as read:
        return any(rate >= _RATE for _, rate in islice(read(), 1))


def _pieces(utterances: Sequence[Utterance]) -> Powers:
    """[pieces, frames, speeds x bands]. The teacher is poor on phone calls, so it hears them only at need."""
    files = [one.source for one in utterances if isinstance(one.source, AudioFile)]
    files = (list(filter(_is_wide, files)) or files)[:_MOST_RECORDINGS]
    most = _RATE * (_SECONDS_A_TALKER // len(files))
    recordings = [PcmReader(audio, _RATE).read()[:most].astype(np.float32) for audio in files]
    parts = [_speech_powers(samples) for samples in recordings if len(samples) >= _RATE // 8]
    powers = np.concatenate(parts or [np.zeros((1, _filters().shape[1]), np.float32)])
    spare = max(0, len(powers) - _PIECE_FRAMES)
    starts = np.linspace(0, spare, round(spare / _PIECE_STEP) + 1).astype(int)
    pieces: Powers = powers.take(starts[:, None] + np.arange(_PIECE_FRAMES), axis=0, mode="wrap")
    return pieces


class Teacher(nn.Module):
    """The layers have the names that Resemblyzer's weights give them."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(_BANDS, _WIDTH, num_layers=3, batch_first=True)
        self.linear = nn.Linear(_WIDTH, _WIDTH)

    @classmethod
    def load(cls, path: Path) -> "Teacher":
        teacher = cls()
        saved = torch.load(path, "cpu")["model_state"]
        teacher.load_state_dict({name: saved[name] for name in teacher.state_dict()})
        return teacher

    @torch.no_grad()
    def forward(self, pieces: Powers) -> Tensor:
        """One talker's vector at each speed."""
        at_each_speed = torch.unflatten(torch.as_tensor(pieces), 2, (len(SPEEDS), _BANDS)).transpose(1, 2)
        _, (states, _) = self.lstm(at_each_speed.flatten(0, 1))
        vectors = functional.normalize(functional.relu(self.linear(states[-1])))
        return functional.normalize(vectors.view(len(pieces), len(SPEEDS), _WIDTH).sum(0))


def _narrowed(vectors: Tensor) -> Tensor:
    """The strongest directions, evened out, and turned so that each value varies about as much."""
    centred = vectors - vectors.mean((0, 1))
    rows = centred.flatten(0, 1).double()
    variances, directions = torch.linalg.eigh(rows.T @ rows)
    strongest = directions[:, -VECTOR:] * variances[-VECTOR:].clamp(min=1e-6) ** -_WHITENING_POWER
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(VECTOR, VECTOR))).Q
    return functional.normalize(centred @ (strongest @ torch.as_tensor(turn)).float(), dim=2)


def open_targets(folder: Path, teacher: Teacher, utterances: Sequence[Utterance], workers: Workers) -> Tensor:
    """[talkers, speeds, values], in the pool's order. An earlier run may have left them in `folder`."""
    path = folder / "targets.npy"
    if not path.exists():
        heard = workers.each(_pieces, list(by_speaker(utterances).values()), 16, "teacher")
        file = io.BytesIO()
        np.save(file, _narrowed(torch.stack([teacher(pieces) for pieces in heard])).cpu().numpy())
        write_atomically(path, file.getvalue())
    return torch.as_tensor(np.load(path))
