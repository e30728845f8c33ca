"""The device's enroller, verifier and card, called in this process."""

import numpy as np
from pycodec._gmmc import ffi, lib

from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.native import Q16

RATE = 8000


def pcm_of(path, rate=RATE):
    return PcmReader(AudioFile(str(path)), rate).read()


def samples(pcm):
    return ffi.from_buffer("int16_t[]", np.ascontiguousarray(pcm, np.int16)), len(pcm)


def opened(ubm, data):
    """The speaker views `data`, so keep that alive."""
    speaker = ffi.new("gmmc_speaker *")
    assert lib.gmmc_lloyd_open(speaker, ubm.core.view, data, len(data), ffi.NULL) == lib.GMMC_OK
    return speaker


class DeviceEnroller:
    def __init__(self, ubm, rate=RATE):
        self.ubm = ubm
        self.view = ffi.new("gmmc_enroller *")
        self.status = lib.gmmc_enroller_start(self.view, ubm.core.view, rate)

    def feed(self, pcm):
        lib.gmmc_enroller_feed(self.view, *samples(pcm))

    def take(self, pcm):
        self.feed(pcm)
        return lib.gmmc_enroller_end_take(self.view)

    def finish(self, room=512, update=None):
        """The status, and the file."""
        file = ffi.new("uint8_t[]", room)
        size = ffi.new("size_t *")
        if update:
            status = lib.gmmc_enroller_update(self.view, opened(self.ubm, update), file, room, size)
        else:
            status = lib.gmmc_enroller_finish(self.view, file, room, size)
        return status, bytes(ffi.buffer(file, size[0]))


def device_verify(ubm, data, pcm, rate, chunk=10**9):
    """The status, and the decision."""
    verifier = ffi.new("gmmc_verifier *")
    decision = ffi.new("gmmc_decision *")
    speaker = opened(ubm, data)
    started = lib.gmmc_verifier_start_at(verifier, ubm.core.view, rate, speaker, ffi.NULL, 1)
    for start in range(0, len(pcm), chunk):
        lib.gmmc_verifier_feed(verifier, *samples(pcm[start : start + chunk]))
    decided = lib.gmmc_verifier_decide(verifier, 100, decision)
    return started or decided, decision


def card_score(ubm, holder, attempt):
    return lib.gmmc_card_score_q16(opened(ubm, holder), opened(ubm, attempt)) / Q16


class CoreCard:
    """csrc/core/card.c, as a link. `stored` is every value that its counter was given."""

    def __init__(self, ubm, holder, tries=3, t0=False):
        self.t0 = t0
        self.stored = [tries]
        self.writes_left = 10**9
        self.commands = []
        self._held = (
            holder,
            opened(ubm, holder),
            ffi.callback("uint8_t(void *)", lambda _: self.stored[-1]),
            ffi.callback("int(void *, uint8_t)", self._store),
        )
        _, speaker, load, store = self._held
        self.view = ffi.new("gmmc_card *", [speaker, 100, tries, load, store])

    def _store(self, _, tries):
        if not self.writes_left:
            return 1
        self.writes_left -= 1
        self.stored.append(tries)
        return 0

    def reset(self):
        self.view.matched = 0

    def __call__(self, apdu):
        self.commands.append(apdu)
        return lib.gmmc_card_command(self.view, apdu, len(apdu)).to_bytes(2, "big")
