"""Trains the gate to say which frames are speech."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pycodec.model.bands import GATE_LAG, RATE
from pycodec.training.networks import rooms
from pycodec.training.networks.fitting import fit
from pycodec.training.networks.layers import Gate
from pycodec.training.networks.pool import SPEEDS, TRUE_SPEED, LogBands, Pool, log_bands
from pycodec.training.networks.sounds import sound

STEPS = 6000
_PIECES = 128
_FRAMES = 112
_MADE_UP_SOUNDS = 4000
# Frames this near to speech may go either way.
_DOUBTFUL_FRAMES = 4
_LEARNING_RATE = 0.006
_PEAK_STEPS = 6
_PEAK_WEIGHT = 0.3
_WORD_STEPS = 8


class _Scenes:
    """Speech with other sounds before and after it, over noise."""

    def __init__(self, pool: Pool, noises: Sequence[LogBands]) -> None:
        self.surroundings = rooms.Surroundings(pool, noises)
        made_up = [log_bands(sound(seed), RATE)[:, TRUE_SPEED, None] for seed in range(_MADE_UP_SOUNDS)]
        backwards = [np.flip(logs, 0) for logs in noises]
        self._sounds = rooms.joined([*made_up, *noises, *backwards])
        self._logs = torch.as_tensor(pool.logs)
        self._loud = torch.as_tensor(pool.loud)
        self._firsts = torch.tensor([talker.starts[0] for talker in pool.talkers])
        self._ends = torch.tensor([talker.starts[-1] for talker in pool.talkers])

    def _speech(self) -> tuple[Tensor, Tensor]:
        """Powers, and which frames are loud. Talkers are drawn evenly, so that short words are common."""
        talkers = torch.randint(len(self._firsts), (_PIECES, 1))
        room = (self._ends[talkers] - self._firsts[talkers] - _FRAMES).clamp(min=0)
        starts = self._firsts[talkers] + (torch.rand(_PIECES, 1) * room).long()
        rows = (starts + torch.arange(_FRAMES)) % len(self._loud)
        powers = torch.exp2(self._logs[rows, torch.randint(len(SPEEDS), (_PIECES, 1))].float())
        return powers / self.surroundings.level(powers), self._loud[rows]

    def _others(self) -> Tensor:
        """There are few real noises, so each is heard at many paces, and some beside another."""
        paces = torch.exp2(rooms.uniform(2 * _PIECES, -1, 1))[:, 0]
        starts = torch.randint(len(self._sounds) - 2 * _FRAMES, (2 * _PIECES, 1))
        sounds = self._sounds[starts + (paces * torch.arange(_FRAMES)).long()]
        first, second = (sounds / self.surroundings.level(sounds)).chunk(2)
        return first + second * rooms.decibels(_PIECES, -20, 0) * rooms.sometimes(_PIECES, 0.3)

    def batch(self) -> tuple[Tensor, Tensor]:
        """The frames, and those in which speech is audible."""
        around = self.surroundings
        speech, loud = self._speech()
        times = torch.arange(_FRAMES)[:, None]
        start = rooms.uniform(_PIECES, -_FRAMES, 0.5 * _FRAMES)
        talking = (times > start) & (times < start + rooms.uniform(_PIECES, 40, 4 * _FRAMES))
        talking &= rooms.sometimes(_PIECES, 0.65)
        others = self._others()
        strengths = rooms.decibels(_PIECES, -15, 15) * rooms.sometimes(_PIECES, 0.85)
        sounds = torch.where(talking, speech, others / around.level(others) * strengths)
        noise = around.noise(_PIECES, _FRAMES) * rooms.decibels(_PIECES, -50, -2)
        audible = loud & talking[..., 0] & (around.loudness(speech) > 0.7 * around.loudness(noise))
        return rooms.heard(around.mixed(sounds, noise) * around.microphones(_PIECES)), audible.float()


def _loss(network: Gate, frames: Tensor, audible: Tensor) -> Tensor:
    labels = functional.max_pool1d(audible, 2)[:, :-GATE_LAG]
    near = functional.max_pool1d(audible, 2 + 2 * _DOUBTFUL_FRAMES, 2, _DOUBTFUL_FRAMES)[:, :-GATE_LAG]
    odds = network(frames)[:, GATE_LAG:]
    loss = functional.binary_cross_entropy_with_logits(odds, labels, weight=labels + 1 - near)
    # A recording is judged by its best stretch, so a word needs one sure stretch and a noise must have none.
    peaks = functional.avg_pool1d(odds, _PEAK_STEPS, 1).amax(1)
    missed = functional.softplus(4 - peaks) * (labels.sum(1) >= _WORD_STEPS)
    imagined = functional.softplus(peaks - 1) * (near.sum(1) == 0)
    return loss + _PEAK_WEIGHT * (missed + imagined).mean()


def train(pool: Pool, noises: Sequence[LogBands], steps: int, checkpoint: Path) -> Gate:
    torch.manual_seed(0)
    scenes = _Scenes(pool, noises)
    network = Gate()
    network.typical = scenes.surroundings.typical

    fit(network, lambda: _loss(network, *scenes.batch()), steps, _LEARNING_RATE, checkpoint)
    return network
