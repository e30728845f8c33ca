"""Trains the voice network to tell apart people who sound alike and share a microphone."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from pycodec.model import bands
from pycodec.training.networks import rooms
from pycodec.training.networks.fitting import fit
from pycodec.training.networks.layers import Voice
from pycodec.training.networks.pieces import GROUP_VOICES, GROUPS, VOICES, Pieces
from pycodec.training.networks.pool import LogBands, Pool

STEPS = 40_800
NOISY_SHARE = 0.45
SCALE = 30.0
MARGIN = 0.2
LEARNING_RATE = 0.005
DECORRELATION = 0.7
CLASS_WEIGHT = 1.5
# More than this takes on the teacher's faults: it hears microphones and moods as voices.
TEACHER_WEIGHT = 12.0
_PARTS = 5


def _channels() -> Tensor:
    """Which channel each piece takes. Half of the groups share two, so that impostors have the owner's."""
    own = torch.arange(2 * VOICES).view(2, GROUPS, GROUP_VOICES)
    first = torch.randint(2, (GROUPS, GROUP_VOICES))
    shared = torch.stack([first, 1 - first]) + own[0, :, :1]
    return torch.where(torch.arange(GROUPS)[:, None] % 2 == 0, shared, own).flatten()


def less_running_mean(frames: Tensor, surroundings: rooms.Surroundings) -> Tensor:
    """A piece follows earlier speech whose mean is near its own, or starts a recording, or is short takes."""
    pieces, count, _ = frames.shape
    follows = rooms.sometimes(pieces, 0.5)
    earlier = torch.exp(rooms.uniform(pieces, 3, 7)) * follows
    earlier_mean = frames.mean(1, keepdim=True) + 0.3 * surroundings.smooth_curves(pieces)
    take_frames = torch.where(follows, count, torch.exp(rooms.uniform(pieces, 3.8, 6)).long())
    times = torch.arange(count)[:, None]
    ages = times % take_frames
    sums = frames.cumsum(1)
    sums = sums - (sums - frames).gather(1, (times - ages).expand_as(frames))
    return frames - (sums + earlier * earlier_mean) / (ages + 1 + bands.PRIOR_FRAMES + earlier)


def _through_channels(speech: Tensor, surroundings: rooms.Surroundings) -> Tensor:
    pieces, frames, _ = speech.shape
    channels = _channels()
    strengths = rooms.decibels(pieces, -36, -6) * rooms.sometimes(pieces, NOISY_SHARE)
    noise = (surroundings.noise(pieces, frames) * strengths)[channels] * surroundings.level(speech)
    powers = surroundings.mixed(speech, noise) * surroundings.microphones(pieces)[channels]
    return less_running_mean(rooms.heard(powers) - surroundings.typical, surroundings)


def _pair_loss(tests: Tensor, enrolled: Tensor, same: Tensor, scale: Tensor | float, margin: float) -> Tensor:
    """A true pair must beat its own impostors and, since a lock has one threshold, everyone else's.

    `tests` and `enrolled` hold both pieces of each voice, and each piece meets the other.
    """
    logits = scale * (tests @ enrolled.flip(0).mT)
    own = (logits - 1e4 * same).logsumexp(2)
    anyone = own.logsumexp(1, keepdim=True) - math.log(VOICES)
    true = logits.diagonal(dim1=1, dim2=2) - scale * margin
    return (functional.softplus(own - true) + functional.softplus(anyone - true)).mean() / 2


class _Objective(nn.Module):
    """The network, with what only training needs."""

    def __init__(self, targets: Tensor) -> None:
        super().__init__()
        self.targets = targets
        self.network = Voice()
        self.centres = nn.Parameter(torch.randn(len(targets), bands.VECTOR) * 0.03)
        # Less speech deserves less trust. Without these, the network would spend a direction on saying so.
        self.log_scales = nn.Parameter(torch.full((3,), math.log(20)))

    def forward(self, frames: Tensor, voices: Tensor) -> Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=frames.is_cuda, cache_enabled=False):
            parts = self.network.sums(frames, _PARTS)
        # One part is about a word, and two about a passphrase.
        raw = self.network.vectors(torch.cat([parts.sum(1), parts[:, -2:].sum(1), parts[:, 0]]))
        units = functional.normalize(raw).view(3, 2, VOICES, -1)
        wholes, phrases, words = units
        same = voices[:, None] == voices
        scales = self.log_scales.exp()
        loss = _pair_loss(wholes, wholes, same, SCALE, MARGIN)
        loss = loss + 0.4 * _pair_loss(phrases, wholes, same, scales[0], 0.04)
        loss = loss + 0.4 * _pair_loss(words, wholes, same, scales[1], 0)
        loss = loss + 0.2 * _pair_loss(words, phrases, same, scales[2], 0)
        misses = 1 - (units * self.targets[voices]).sum(3).mean((1, 2))
        loss = loss + TEACHER_WEIGHT * (misses[0] + 0.25 * misses[1:].sum())
        labels = voices.repeat(2)
        cosines = wholes.flatten(0, 1) @ functional.normalize(self.centres).T
        margins = torch.zeros_like(cosines).scatter_(1, labels[:, None], MARGIN)
        loss = loss + CLASS_WEIGHT * functional.cross_entropy(SCALE * (cosines - margins), labels)
        # Without these, a few directions such as sex and duration would take up the vector.
        columns = functional.normalize(wholes.flatten(0, 1), dim=0)
        correlations = columns.T @ columns - torch.eye(bands.VECTOR)
        loss = loss + DECORRELATION * correlations.square().sum() / bands.VECTOR
        return loss + 3 * units.mean((1, 2)).square().sum()


def train(pool: Pool, noises: Sequence[LogBands], targets: Tensor, steps: int, checkpoint: Path) -> Voice:
    """`targets` has the teacher's vector for each talker at each speed."""
    torch.manual_seed(0)
    surroundings = rooms.Surroundings(pool, noises)
    pieces = Pieces(pool)
    objective = _Objective(targets[pieces.talkers].flatten(0, 1))
    objective.network.typical = surroundings.typical

    def batch_loss() -> Tensor:
        voices = pieces.voices(objective.centres.detach())
        loss: Tensor = objective(_through_channels(pieces.powers(voices), surroundings), voices)
        return loss

    fit(objective, batch_loss, steps, LEARNING_RATE, checkpoint)
    return objective.network
