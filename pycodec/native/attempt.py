"""One stream of PCM against one voiceprint, with a score after every chunk."""

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import Q16
from pycodec.native.status import check
from pycodec.native.stream import check_speech
from pycodec.native.ubm import CoreUbm

_PCM = ffi.typeof("int16_t[]")


class CoreAttempt:
    """`speaker` is a voiceprint file."""

    def __init__(self, ubm: CoreUbm, speaker: bytes) -> None:
        self._ubm = ubm
        self._view = ffi.new("gmmc_attempt *")
        self._frames = 0
        check(lib.gmmc_attempt_start(self._view, ubm.tables(), speaker, len(speaker)), "speaker")

    def hear(self, pcm: NDArray[np.int16]) -> None:
        samples = ffi.from_buffer(_PCM, pcm)
        self._frames = lib.gmmc_attempt_hear(self._view, samples, len(samples))

    def running(self) -> tuple[float, float, int] | None:
        """The score, the LLR and the frames so far; or None if it is too soon to act on them."""
        if not self._frames:
            return None
        view = self._view
        return view.score_q16 / Q16, view.llr_q16 / Q16, self._frames

    def final(self) -> tuple[float, float, int]:
        """The same at the end of the audio. It raises unless that was enough real speech."""
        view = self._view
        check_speech(self._ubm, ffi.addressof(view.frontend), ffi.NULL)
        return view.score_q16 / Q16, view.llr_q16 / Q16, view.frontend.speech
