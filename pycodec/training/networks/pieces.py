"""Draws batches of speech for the voice network. A voice is a talker at one speed."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pycodec.model.bands import BANDS
from pycodec.training.networks import rooms
from pycodec.training.networks.pool import SPEEDS, Pool

# A batch has two pieces of each voice. Each group's voices are of one corpus, and alike.
GROUPS = 4
GROUP_VOICES = 16
VOICES = GROUPS * GROUP_VOICES
PIECE_FRAMES = 200
_LIKENESS = 3.0
# A talker is drawn in proportion to this power of their amount of speech.
_AMOUNT_POWER = 0.6
_REPITCHED_SHARE = 0.25
_PACE_SPREAD = 0.1
_ENVELOPE_ORDERS = 14
_FEWEST_FRAMES = 100
_AMPLE_FRAMES = 5000
_PAUSE_FRAMES = 2
_SPLITS = 6


def _splits(starts: list[int]) -> list[int]:
    """Places to divide a talker's speech in two: between recordings, where that leaves enough of both."""
    first, *joins, end = starts
    least = min(PIECE_FRAMES, (end - first) // 3)
    fair = [join for join in joins if min(join - first, end - join) >= least] or [(first + end) // 2]
    return [fair[at * len(fair) // _SPLITS] for at in range(_SPLITS)]


def _draw(log_shares: Tensor, count: int) -> Tensor:
    """Without replacement, along the last axis."""
    return (log_shares - torch.empty_like(log_shares).exponential_().log()).topk(count).indices


def _harmonics_filter() -> Tensor:
    """Keeps the fine ripple of log bands, which the pitch makes, and drops their envelope."""
    orders = torch.arange(_ENVELOPE_ORDERS, BANDS)[:, None]
    cosines = torch.cos(math.pi * orders * (torch.arange(BANDS) + 0.5) / BANDS)
    return cosines.T @ cosines * (2 / BANDS)


class Pieces:
    def __init__(self, pool: Pool) -> None:
        near_speech = np.convolve(pool.loud, np.ones(2 * _PAUSE_FRAMES + 1, bool), "same")
        speech = np.flatnonzero(near_speech)
        every = [(talker.corpus, np.searchsorted(speech, talker.starts).tolist()) for talker in pool.talkers]
        # The places in the pool of those who said enough.
        self.talkers = [
            at for at, (_, starts) in enumerate(every) if starts[-1] - starts[0] >= _FEWEST_FRAMES
        ]
        kept = [every[at] for at in self.talkers]
        corpora = np.unique([corpus for corpus, _ in kept], return_inverse=True)[1]
        self._logs = torch.as_tensor(pool.logs)
        self._harmonics = _harmonics_filter()
        self._speech = torch.as_tensor(speech)
        self._firsts = torch.tensor([starts[0] for _, starts in kept])
        self._ends = torch.tensor([starts[-1] for _, starts in kept])
        self._splits = torch.tensor([_splits(starts) for _, starts in kept])
        self._corpora = torch.as_tensor(corpora).repeat_interleave(len(SPEEDS))
        amounts = (self._ends - self._firsts).clamp(max=_AMPLE_FRAMES)
        self._log_shares = (_AMOUNT_POWER * amounts.log()).repeat_interleave(len(SPEEDS))

    def voices(self, centres: Tensor) -> Tensor:
        """`centres` has a vector for each voice, which says who sounds like whom. A voice may come twice."""
        anchors = _draw(self._log_shares, GROUPS)
        units = functional.normalize(centres)
        elsewhere = self._corpora != self._corpora[anchors, None]
        log_shares = self._log_shares + _LIKENESS * units[anchors] @ units.T - 100 * elsewhere
        return _draw(log_shares, GROUP_VOICES).flatten()

    def powers(self, voices: Tensor) -> Tensor:
        """The first piece of every voice, then the second. A piece with too little speech repeats it."""
        talkers = voices // len(SPEEDS)
        middles = self._splits[talkers, torch.randint(_SPLITS, voices.shape)]
        starts = torch.cat([self._firsts[talkers], middles])[:, None]
        lengths = torch.cat([middles, self._ends[talkers]])[:, None] - starts
        room = torch.where(lengths > PIECE_FRAMES, lengths - PIECE_FRAMES, lengths)
        paces = rooms.uniform(len(starts), 1 - _PACE_SPREAD, 1 + _PACE_SPREAD)[:, 0]
        times = torch.arange(PIECE_FRAMES) * paces
        rows = self._speech[starts + (torch.rand(starts.shape) * room + times).long() % lengths]
        speeds = voices.repeat(2)[:, None] % len(SPEEDS)
        return torch.exp2(self._repitched(rows, speeds))

    def _repitched(self, rows: Tensor, speeds: Tensor) -> Tensor:
        """Pitch varies more between occasions than within one, so some pieces borrow the next speed's."""
        logs = self._logs[rows, speeds].float()
        shifts = (2 * torch.randint(2, speeds.shape) - 1) * (torch.rand(speeds.shape) < _REPITCHED_SHARE)
        neighbours = self._logs[rows, (speeds + shifts).clamp(0, len(SPEEDS) - 1)]
        return logs + (neighbours - logs) @ self._harmonics
