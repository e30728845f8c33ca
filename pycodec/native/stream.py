"""The front end: PCM to speech frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import (
    MIN_FRAMES,
    WORD_FRAMES,
    IntegerFrames,
    Pool,
    Selections,
    empty_frames,
    frames_pointer,
    pointer,
)
from pycodec.native.gaussians import select_gaussians
from pycodec.native.status import check
from pycodec.native.ubm import CoreUbm


class CoreStream:
    """The front end's state for one recording."""

    def __init__(self, ubm: CoreUbm, pooling: bool = False) -> None:
        self._ubm = ubm
        self._frontend = ffi.new("gmmc_frontend *")
        self._variety = ffi.new("gmmc_variety *")
        check(lib.gmmc_frontend_start(self._frontend, ubm.view), "UBM")
        self._hop: int = lib.gmmc_sample_rate(ubm.view) // 100
        self._pooling = pooling and bool(ubm.view.voice)
        if self._pooling:
            self._frontend.state.learnt.pooling = True

    def feed(self, pcm: NDArray[np.int16]) -> IntegerFrames:
        frames = empty_frames(len(pcm) // self._hop + 2, self._ubm.dimensions)
        samples = pointer("int16_t", pcm, np.int16, (len(pcm),))
        target = frames_pointer(frames, self._ubm.dimensions)
        count = lib.gmmc_frontend_batch(self._ubm.tables(), self._frontend, samples, len(pcm), target)
        # A view would keep the room for every frame, however little of the audio was speech.
        return frames[:count] if 2 * count > len(frames) else frames[:count].copy()

    def take_pool(self) -> Pool | None:
        """What the voice network has gathered since the last call."""
        if not self._pooling:
            return None
        gathered = np.frombuffer(ffi.buffer(ffi.addressof(self._frontend.state.learnt.voice.pool)), np.uint64)
        pool = gathered.copy()
        gathered[:] = 0
        return pool

    def select(self, frames: IntegerFrames, exhaustive: bool = False) -> Selections:
        """The frames' best Gaussians, which `check` takes into account."""
        return select_gaussians(self._ubm.view, frames, exhaustive, self._variety)

    def is_other_sound(self) -> bool:
        """Whether the checks that need no selection already show that this is not speech."""
        ample = ffi.new("gmmc_variety *", {"count": 0xFFFF})
        return bool(lib.gmmc_check_speech(self._ubm.view, self._frontend, ample) == lib.GMMC_NOT_SPEECH)

    def heard_enough(self) -> bool:
        return bool(lib.gmmc_heard_enough(self._frontend))

    def check(self) -> None:
        """Raises unless the frames so far, which must have been through `select`, are enough real speech."""
        check_speech(self._ubm, self._frontend, self._variety)


def check_speech(ubm: CoreUbm, frontend: Any, variety: Any) -> None:
    needed = WORD_FRAMES if ubm.view.bands else MIN_FRAMES
    found = f"{frontend.speech / 100:.2f} s found, {needed / 100} s needed"
    check(lib.gmmc_check_speech(ubm.view, frontend, variety), found)
