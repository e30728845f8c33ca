"""The layers and trunks of formats/VOICEPRINT.md. Each row of an array is a step."""

from typing import NamedTuple

import numpy as np

from .arithmetic import rounded
from .files import Reader
from .spectrum import sat as narrow


def relu(x):
    return np.maximum(x, 0)


class Layer(NamedTuple):
    gain: np.ndarray
    bias: np.ndarray
    weight: np.ndarray

    def __call__(self, values):
        sums = values @ self.weight.T
        return narrow(rounded(narrow(sums >> 6, 18) * (self.gain & 8191), 11) + self.bias, 14)


class Trunk(NamedTuple):
    first: Layer
    blocks: list

    def __call__(self, frames):
        """A last frame with no partner is left out."""
        v = relu(self.first(frames[: len(frames) // 2 * 2].reshape(-1, 96)))
        for d, taps, layer in self.blocks:
            past = np.pad(v, ((2 * d, 0), (0, 0)))
            filtered = narrow(rounded(taps[0] * past[: len(v)] + taps[1] * past[d:-d] + taps[2] * v, 12), 14)
            v = narrow(v + relu(layer(filtered)), 14)
        return v


class Tables(Reader):
    def table(self, kind, *shape):
        return np.array(self.take(f"{np.prod(shape)}{kind}"), np.int64).reshape(shape)

    def layer(self, rows, columns):
        return Layer(self.table("h", rows), self.table("h", rows), self.table("b", rows, columns))

    def trunk(self, width, dilations):
        first = self.layer(width, 96)
        return Trunk(first, [(d, self.table("h", 3, width), self.layer(width, width)) for d in dilations])
