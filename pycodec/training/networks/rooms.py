"""Rooms, noises, codecs and microphones, applied to the power in each band, where they cost little.

Every tensor here is [pieces, frames, bands], or broadcasts to that.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pycodec.model import bands
from pycodec.model.frontend import BIN_HZ
from pycodec.training.networks.pool import TRUE_SPEED, LogBands, Pool

_RIPPLE_ORDERS = 24
_TABLE_FRAMES = 50_000
_BABBLE_RUNS = 800
_BABBLE_RUN_FRAMES = 500
_BABBLE_TALKERS = 4
_BITS_A_DECIBEL = 1 / 3.01
ROOM_SHARE = 0.4
CODEC_SHARE = 0.2


def uniform(pieces: int, low: float, high: float) -> Tensor:
    return low + torch.rand(pieces, 1, 1) * (high - low)


def sometimes(pieces: int, share: float) -> Tensor:
    return torch.rand(pieces, 1, 1) < share


def decibels(pieces: int, low: float, high: float) -> Tensor:
    return torch.exp2(uniform(pieces, low, high) * _BITS_A_DECIBEL)


def cut(table: Tensor, pieces: int, frames: int) -> Tensor:
    return table[torch.randint(len(table) - frames, (pieces, 1)) + torch.arange(frames)]


def joined(recordings: Sequence[LogBands]) -> Tensor:
    """The powers of recordings at every speed, end to end, each with a peak of 1."""
    parts = [logs.swapaxes(0, 1).reshape(-1, bands.BANDS) - logs.max() for logs in recordings if len(logs)]
    return torch.exp2(torch.as_tensor(np.concatenate(parts)).float())


def heard(powers: Tensor) -> Tensor:
    """What the core makes of powers: each band's log, less the mean log of the frame before."""
    logs = torch.log2(powers + (powers.sum(2, keepdim=True) * 2.0**-bands.FLOOR_BITS + 1e-20))
    means = logs.mean(2, keepdim=True)
    earlier = torch.cat([means[:, :1], means[:, :-1]], 1)
    return (logs - earlier).clamp(-bands.LIMIT_BITS, bands.LIMIT_BITS)


def _echoes(powers: Tensor) -> Tensor:
    """The tails that rooms of 0.08 to 0.7 s leave."""
    pieces, frames, _ = powers.shape
    fall_bits = 0.2 / uniform(pieces, 0.08, 0.7)
    response = torch.exp2(-(fall_bits * torch.arange(frames)).clamp(max=40)) * (1 - torch.exp2(-fall_bits))
    response = response * decibels(pieces, -16, 1) * sometimes(pieces, ROOM_SHARE)
    # Row t of this view holds the response for the frames before t, newest first.
    padded = torch.cat([torch.zeros(pieces, frames), response[:, 0]], 1)
    return torch.bmm(padded.unfold(1, frames, 1)[:, :frames], powers.flip(1))


class Surroundings:
    """Draws random channels. `typical` is the mean of the speech, as the core hears it."""

    def __init__(self, pool: Pool, noises: Sequence[LogBands]) -> None:
        self._hertz = torch.tensor(bands.centres_hz()).float()
        self._emphasis = torch.tensor(bands.emphasis(bands.centres_hz())).float()
        orders = torch.arange(1, _RIPPLE_ORDERS + 1)[:, None]
        self._ripples = torch.cos(math.pi * orders * (torch.arange(bands.BANDS) + 0.5) / bands.BANDS) / orders
        self._noises = joined(noises)
        speech = np.flatnonzero(pool.loud)
        starts = np.linspace(0, len(speech), _BABBLE_RUNS, endpoint=False, dtype=int)
        talk = speech.take(starts[:, None] + np.arange(_BABBLE_RUN_FRAMES), mode="wrap").ravel()
        self._talk = torch.exp2(torch.as_tensor(pool.logs[talk, TRUE_SPEED]).float())
        self.typical = heard(self._talk[None]).mean((0, 1))
        # A wide band averages several independent bins, so noise flickers less in it.
        freedom = (torch.gradient(self._hertz)[0] / BIN_HZ / 1.4).clamp(min=1)
        flicker = torch.distributions.Gamma(freedom, freedom).sample(torch.Size([_TABLE_FRAMES]))
        phases = torch.randn(_TABLE_FRAMES, bands.BANDS)
        # Windows overlap, so each frame shares half of its randomness with the next.
        self._flicker = (flicker[1:] + flicker[:-1]) / 2 * (1 - 0.5 / freedom)
        self._phases = (phases[1:] + phases[:-1]) / (4 * freedom).sqrt()

    def smooth_curves(self, pieces: int) -> Tensor:
        return (torch.randn(pieces, _RIPPLE_ORDERS) @ self._ripples)[:, None]

    def loudness(self, powers: Tensor) -> Tensor:
        """Of each frame, without the pre-emphasis."""
        return powers @ (1 / self._emphasis.clamp(min=0.05))

    def level(self, powers: Tensor) -> Tensor:
        return self.loudness(powers.mean(1))[:, None, None] + 1e-12

    def microphones(self, pieces: int) -> Tensor:
        """Smooth and rough equalisers, some with a telephone's band."""
        smooth = self.smooth_curves(pieces) * uniform(pieces, 0, 1.5)
        rough = torch.randn(pieces, 1, bands.BANDS) * uniform(pieces, 0, 0.5)
        telephone = sometimes(pieces, 0.3)
        low_hz = torch.where(telephone, uniform(pieces, 150, 420), uniform(pieces, 20, 140))
        high_hz = torch.where(telephone, uniform(pieces, 3000, 3900), uniform(pieces, 3700, 9000))
        below = (low_hz / self._hertz) ** uniform(pieces, 2, 8)
        above = (self._hertz / high_hz) ** uniform(pieces, 8, 30)
        gains: Tensor = torch.exp2(smooth + rough) / (1 + below) / (1 + above)
        return gains

    def noise(self, pieces: int, frames: int) -> Tensor:
        """Real noise, babble and coloured noise, at a level of 1."""
        real = cut(self._noises, pieces // 3, frames)
        talkers = cut(self._talk, pieces // 5 * _BABBLE_TALKERS, frames)
        babble = torch.unflatten(talkers / self.level(talkers), 0, (-1, _BABBLE_TALKERS)).sum(1)
        rest = pieces - len(real) - len(babble)
        coloured = (self._emphasis * (self._hertz / 1000) ** uniform(rest, -2, 0.3)).expand(-1, frames, -1)
        noise = torch.cat([real, babble, coloured])[torch.rand(pieces).argsort()]
        noise = noise * torch.exp2(self.smooth_curves(pieces))
        return noise / self.level(noise)

    def mixed(self, sound: Tensor, noise: Tensor) -> Tensor:
        """Adds noise and, to some pieces, a room and a codec's error. They interfere, as waves do."""
        pieces, frames, _ = sound.shape
        coding = decibels(pieces, -18, -7) * sometimes(pieces, CODEC_SHARE)
        added = noise + _echoes(sound) + functional.avg_pool1d(sound, 7, 1, 3) * coding
        in_phase = sound.sqrt() + added.sqrt() * cut(self._phases, pieces, frames)
        return in_phase.square() + added * cut(self._flicker, pieces, frames)
