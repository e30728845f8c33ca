"""The bands of a version 2 UBM, and the shapes of its networks, as formats/VOICEPRINT.md defines them."""

import numpy as np

from pycodec.model.gmm import Floats

RATE = 8000
BANDS = 48
LOW_HZ = 60
HIGH_HZ = 3900
WARP_HZ = 1500
# No band counts as weaker than 2^-18 of its window's power, so a missing band cannot swamp the rest.
FLOOR_BITS = 18
LIMIT_BITS = 16
# The running mean starts as if it had already heard this many typical frames.
PRIOR_FRAMES = 20

CEPSTRA = 22
DELTAS = 10
# Frames, and the values in the networks, are Q7.
UNIT = 1 / 128

GATE_WIDTH = 32
GATE_DILATIONS = (1, 2, 4)
# The gate's verdict is on the step this many before the newest.
GATE_LAG = 4
VOICE_WIDTH = 96
VOICE_DILATIONS = (1, 2, 3, 1)
POOLED = 192
VECTOR = 96
LEAST_VARIANCE = 1e-3


def warped(hertz: Floats) -> Floats:
    return np.log1p(hertz / WARP_HZ)


def warped_edges() -> Floats:
    """Band n rises from edge n, peaks at the next, and ends at the one after."""
    low, high = warped(np.array([LOW_HZ, HIGH_HZ], float))
    return np.linspace(low, high, BANDS + 2, dtype=np.float64)


def centres_hz() -> Floats:
    return WARP_HZ * np.expm1(warped_edges()[1:-1])


def emphasis(hertz: Floats, rate: int = RATE) -> Floats:
    """The power gain of the first difference that framing takes."""
    gains: Floats = (2 * np.sin(np.pi * hertz / rate)) ** 2
    return gains
