"""Stored features pass no speech detector, but silence and tones still show in how little they vary."""

import numpy as np

from pycodec.errors import TooLittleSpeechError
from pycodec.native import MIN_FRAMES, IntegerFrames, Selections

_ENOUGH_FRAMES = 100
_ENOUGH_GAUSSIANS = 8


class Variety:
    """Counts distinct frames and distinct best Gaussians. The bounds are looser than the core's for audio."""

    def __init__(self, components: int) -> None:
        self._components = components
        self._count = 0
        self._frames: set[bytes] = set()
        self._visited = np.zeros(components, bool)

    def add(self, frames: IntegerFrames, chosen: Selections) -> None:
        """`chosen` may be for a sample of the frames."""
        self._count += len(frames)
        self._visited[chosen[:, 0]] = True
        for frame in frames:
            if len(self._frames) == _ENOUGH_FRAMES:
                break
            self._frames.add(frame.tobytes())

    def check(self) -> None:
        if self._count < MIN_FRAMES:
            raise TooLittleSpeechError(f"too little speech: {self._count} frames, {MIN_FRAMES} needed")
        gaussians = min(_ENOUGH_GAUSSIANS, self._components // 16, self._count // 16)
        if len(self._frames) < min(_ENOUGH_FRAMES, self._count // 2) or self._visited.sum() < gaussians:
            raise TooLittleSpeechError("not speech: the features repeat themselves or hardly vary")
