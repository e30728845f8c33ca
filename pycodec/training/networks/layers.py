"""The two networks. Each takes [pieces, frames, bands], and steps two frames at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pycodec.model import bands


class Block(nn.Module):
    """Three taps over time in each channel, then a layer across the channels, added to the input."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Parameter(torch.randn(3, width) * 0.4 + torch.tensor([0, 0.3, 0.3])[:, None])
        self.layer = nn.Linear(width, width, bias=False)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, values: Tensor) -> Tensor:
        gap = self.dilation
        padded = functional.pad(values, (0, 0, 2 * gap, 0))
        oldest, middle, newest = self.taps.to(values.dtype)
        filtered = padded[:, : -2 * gap] * oldest + padded[:, gap:-gap] * middle + values * newest
        return values + functional.relu(self.norm(self.layer(filtered).flatten(0, 1))).view_as(values)


class Trunk(nn.Module):
    def __init__(self, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.layer = nn.Linear(2 * bands.BANDS, width, bias=False)
        self.norm = nn.BatchNorm1d(width)
        self.blocks = nn.Sequential(*(Block(width, dilation) for dilation in dilations))

    def forward(self, frames: Tensor) -> Tensor:
        values = functional.relu(self.norm(self.layer(frames.reshape(-1, 2 * bands.BANDS))))
        out: Tensor = self.blocks(torch.unflatten(values, 0, (len(frames), -1)))
        return out


class Gate(nn.Module):
    """The log odds of speech. `typical` is what was taken from the bands that it was trained on."""

    typical: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("typical", torch.zeros(bands.BANDS))
        self.trunk = Trunk(bands.GATE_WIDTH, bands.GATE_DILATIONS)
        self.verdict = nn.Linear(bands.GATE_WIDTH, 1)

    def forward(self, frames: Tensor) -> Tensor:
        odds: Tensor = self.verdict(self.trunk(frames - self.typical))
        return odds[..., 0]


class Voice(nn.Module):
    """Speech, less its running mean, to a vector that tells voices apart."""

    typical: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("typical", torch.zeros(bands.BANDS))
        self.trunk = Trunk(bands.VOICE_WIDTH, bands.VOICE_DILATIONS)
        self.attention = nn.Linear(bands.VOICE_WIDTH, 1)
        self.features = nn.Linear(bands.VOICE_WIDTH, bands.POOLED, bias=False)
        self.features_norm = nn.BatchNorm1d(bands.POOLED)
        # A feature that hardly varies in training must not be magnified.
        self.pooled_norm = nn.BatchNorm1d(2 * bands.POOLED, eps=1e-3)
        self.projection = nn.Linear(2 * bands.POOLED, bands.VECTOR, bias=False)
        self.vector_norm = nn.BatchNorm1d(bands.VECTOR, affine=False)

    def sums(self, frames: Tensor, parts: int) -> Tensor:
        """Weighted sums of 1, each feature and its square, over each of `parts` equal stretches."""
        values = self.trunk(frames)
        weights = torch.sigmoid(self.attention(values).float())
        features = functional.relu(self.features_norm(self.features(values).flatten(0, 1)))
        features = torch.unflatten(features, 0, (len(frames), -1)).float()
        weighted = weights * features
        terms = (weights, weighted, weighted * features)
        return torch.cat([torch.unflatten(term, 1, (parts, -1)).sum(2) for term in terms], 2)

    def vectors(self, sums: Tensor) -> Tensor:
        means, squares = (sums[:, 1:] / sums[:, :1]).chunk(2, 1)
        deviations = (squares - means * means).clamp(min=bands.LEAST_VARIANCE).sqrt()
        pooled = self.pooled_norm(torch.cat([means, deviations], 1))
        vectors: Tensor = self.vector_norm(self.projection(pooled))
        return vectors
