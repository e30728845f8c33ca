"""The core's listener: endless PCM to one decision for each utterance."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pycodec._gmmc import ffi, lib
from pycodec.errors import naming
from pycodec.native.arrays import Q16, pointer
from pycodec.native.status import check
from pycodec.native.ubm import CoreUbm

DEVICE_RATES = 8000, 16000, 32000, 48000
MOST_LISTENED_FOR = 0xFFFF
_CLOCK_CYCLE = 1 << 32


class CoreUtterance(NamedTuple):
    """Times are in hundredths of a second. `score` is None during a pause."""

    start: int
    end: int
    speaker: int
    score: float | None
    accepted: bool


class CoreListener:
    """`files` are voiceprint files, at least one, and `names` label them in errors."""

    def __init__(
        self, ubm: CoreUbm, rate: int, files: Sequence[bytes], names: Sequence[object], one_in: int
    ) -> None:
        self._ubm = ubm
        self._view = ffi.new("gmmc_listener *")
        self._hop = rate // 100
        self._now = 0  # the core's clock, without its wrapping
        speakers = self._open(files, names)
        one_in = min(one_in, 2**32 - 1)
        check(lib.gmmc_listener_start(self._view, ubm.view, rate, speakers, len(files), one_in), "speaker")

    def _open(self, files: Sequence[bytes], names: Sequence[object]) -> Any:
        speakers = ffi.new("gmmc_speaker[]", len(files))
        for at, data in enumerate(files):
            status = lib.gmmc_lloyd_open(speakers + at, self._ubm.view, data, len(data), ffi.NULL)
            if status != lib.GMMC_OK:
                with naming(names[at]):
                    check(status, "speaker")
        # The core views both in place.
        self._held = speakers, list(files)
        return speakers

    def replace(self, ubm: CoreUbm, files: Sequence[bytes], names: Sequence[object]) -> None:
        """`ubm` may differ from the first in its calibration alone."""
        if ubm.view.id != self._ubm.view.id:
            raise TypeError("expected the same UBM")
        self._ubm = ubm
        self._view.verifier.frontend.ubm = ubm.view
        self._view.verifier.ubm = ubm.view
        check(lib.gmmc_listener_replace(self._view, self._open(files, names), len(files)), "speaker")

    def limit(self, most_failures: int, pause_seconds: int) -> None:
        lib.gmmc_listener_limit(self._view, most_failures, pause_seconds, 0)

    @property
    def awake(self) -> bool:
        return bool(self._view.awake)

    def spare_samples(self) -> int:
        """It will judge nothing in this many more samples."""
        return int(lib.gmmc_listener_spare_hops(self._view)) * self._hop

    def feed(self, pcm: NDArray[np.int16]) -> list[CoreUtterance]:
        samples = pointer("int16_t", pcm, np.int16, (len(pcm),))
        rest = ffi.new("const int16_t **", samples)
        count = ffi.new("size_t *", len(pcm))
        found = ffi.new("gmmc_utterance *")
        utterances = []
        while lib.gmmc_listener_next(self._view, rest, count, found):
            utterances.append(self._read(found))
        self._follow_clock()
        return utterances

    def flush(self) -> list[CoreUtterance]:
        found = ffi.new("gmmc_utterance *")
        return [self._read(found)] if lib.gmmc_listener_flush(self._view, found) else []

    def _follow_clock(self) -> None:
        self._now += (self._view.now - self._now) % _CLOCK_CYCLE

    def _read(self, found: Any) -> CoreUtterance:
        self._follow_clock()
        start, end = (self._now - (self._now - time) % _CLOCK_CYCLE for time in (found.start, found.end))
        if found.status == lib.GMMC_PAUSED:
            return CoreUtterance(start, end, 0, None, False)
        check(found.status, "speaker")
        decision = found.decision
        return CoreUtterance(start, end, decision.speaker, decision.score_q16 / Q16, bool(decision.accepted))
