"""UBMs, speakers and samples that between them reach every path of the core, and the host's results."""

import zlib
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from pycodec import Ubm, encode, native
from pycodec.codec.speaker import levels_needed
from pycodec.errors import TooLittleSpeechError
from pycodec.model import em, priors
from pycodec.model.adaptation import adapt, shifted
from pycodec.model.assembly import assemble
from pycodec.model.frontend import FrontEnd
from pycodec.model.gmm import Gmm
from tests.audio.recordings import version1_ubm
from tests.csrc.speech import ENROLMENT, TEST, pcm_of

# Their sizes leave every remainder that the kernels' unrolled loops can meet.
FRONT_ENDS = {
    "wideband": FrontEnd(rate=16000, high_hz=7600, filters=32, cepstra=24, deltas=24),
    "rasta": FrontEnd(
        low_hz=300, high_hz=3300, window_ms=20, filters=22, deltas=8, prosody=False, rasta=True
    ),
    "prominent": FrontEnd(deltas=19, prosody=False, rasta=True, normalise=0, prominent=True),
    "variance": FrontEnd(filters=26, cepstra=20, deltas=16, normalise=2),
    "extremes": FrontEnd(filters=6, cepstra=3, deltas=0, prosody=False, normalise=0, detect=False),
    "tiny": FrontEnd(filters=10, cepstra=5, deltas=2, prosody=False),
}
CEPSTRAL_NAMES = ["version1", *FRONT_ENDS]
# The default UBM makes voiceprints, but here its speakers are plain ones.
NAMES = [*CEPSTRAL_NAMES, "default"]
WIDE = ("-DGMMC_MAX_WINDOW=512", "-DGMMC_MAX_DIMENSIONS=128")


@dataclass(frozen=True)
class Case:
    ubm: Ubm
    pcm: np.ndarray
    speakers: list[bytes]

    def parts(self):
        levels = b"".join(dict.fromkeys(map(levels_needed, self.speakers)))
        return [self.ubm.device_bytes(), levels, self.pcm.astype("<i2").tobytes(), *self.speakers]

    def scores(self, frames, speakers):
        roster = native.Roster(self.ubm.core, speakers, range(len(speakers)))
        totals = np.zeros(len(speakers), np.int64)
        roster.add(totals, frames, self.ubm.core.select(frames), None)
        assert len(set(totals) - {0}) >= len(totals) - 1
        rows = totals, *roster.results(totals, len(frames)) * native.Q16
        words = [[int(value) % 2**32 for value in row] for row in rows]
        return dict(zip(("total", "llr", "score"), words, strict=True))

    def on_host(self):
        """What programs/core.c prints, from the batch path on the kernel that PYCODEC_KERNEL names."""
        core, stream = self.ubm.core, native.CoreStream(self.ubm.core)
        frames = stream.feed(self.pcm)
        assert len(frames) > 100
        values = {
            "frames": [zlib.crc32(frames)],
            "selections": [zlib.crc32(stream.select(frames))],
            "exhaustive": [zlib.crc32(core.select(frames, exhaustive=True))],
            "status": [0],
        }
        try:
            stream.check()
        except TooLittleSpeechError as error:
            values["status"] = [error.status]
        return values | self.scores(frames, self.speakers)


def _trained(frontend, speech, components):
    wide = Gmm([1.0], np.zeros((1, frontend.dimensions)), np.full((1, frontend.dimensions), 100.0))
    gmm = em.fit(Ubm(assemble(wide, frontend).data).features(speech, frontend.rate), components)
    if not frontend.detect:
        # Needles, which make distances saturate.
        narrowing = np.geomspace(1e-2, 1e-5, components)[:, None]
        gmm = Gmm(gmm.weights, gmm.means, gmm.variances * narrowing)
    ubm = Ubm(assemble(gmm, frontend).data)
    return ubm.with_sections(PRIO=priors.derived_priors(ubm))


def harsh(pcm):
    """Speech, then the same clipped, barely there and silent, then full-scale noise and a full-scale tone."""
    noise = np.random.default_rng(0).choice([-32768, 32767], 4000)
    pieces = pcm, pcm * 300.0, pcm // 2000, np.zeros(900), noise, np.tile([32767, -32768], 1000)
    return np.concatenate([piece[:12000] for piece in pieces]).clip(-32768, 32767).astype(np.int16)


@cache
def case(name):
    rate = FRONT_ENDS.get(name, FrontEnd()).rate
    speech, pcm = pcm_of(ENROLMENT, rate), pcm_of(TEST, rate)[: 4 * rate]
    if name in FRONT_ENDS:
        ubm = _trained(FRONT_ENDS[name], speech, 3 if name == "tiny" else 70)
    else:
        ubm = version1_ubm() if name == "version1" else Ubm.default()
    frames = ubm.features(speech, rate)[::2]
    model, alone = adapt(ubm, frames), em.fit(frames, 8)
    # Shifts from tiny to far past the 8-bit range, and past the limit on a shift.
    random, shifts = np.random.default_rng(1), np.zeros(ubm.means.shape)
    columns = random.integers(ubm.dimensions, size=ubm.components)
    shifts[range(ubm.components), columns] = random.laplace(size=ubm.components) * 8
    distant = shifted(ubm, shifts)
    adapted = partial(encode, ubm=ubm, route="adapted")
    speakers = [
        adapted(model, size=512),
        adapted(model, size=128),
        adapted(distant, size=1024),
        adapted(model, bits=3, max_components=ubm.components // 2),
        adapted(distant, bits=7, max_components=ubm.components // 2),
        adapted(adapt(ubm, frames, weights=True, variances=True), bits=4),
        encode(alone, ubm, bits=5, route="direct"),
        encode(alone, ubm, bits=6, route="proxy"),
    ]
    # A verifier keeps shifts for its first speaker only, so each kind takes a turn there.
    turn = NAMES.index(name)
    speakers = speakers[turn:] + speakers[:turn]
    return Case(ubm, harsh(pcm) if name == "extremes" else pcm, speakers)
