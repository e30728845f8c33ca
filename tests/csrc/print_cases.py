"""As cases.py, for voiceprints: version 2 UBMs, their speakers, and the host's results."""

import zlib
from dataclasses import replace
from functools import cache

import numpy as np

import pycodec
from pycodec import Ubm, native
from pycodec.errors import TooLittleSpeechError
from pycodec.format import layouts
from pycodec.format.header import is_normalised
from pycodec.pipeline.scorer import Tally
from pycodec.pipeline.speech_stream import Block
from tests.codec.models import edited
from tests.codec.random_networks import extreme_ubm, seeded_ubm
from tests.csrc.cases import Case, harsh
from tests.csrc.speech import ENROLMENT, TEST, pcm_of

UBMS = {
    "default": Ubm.default,
    "seeded": seeded_ubm,
    "fewest": lambda: seeded_ubm(components=5, directions=0, seed=1),
    "extreme": lambda: extreme_ubm(seeded_ubm(), seed=1),
    "more extreme": lambda: extreme_ubm(seeded_ubm(), seed=4, share=0.7),
}
SMALL = "-DGMMC_SMALL=1"
_FILE_BYTES = 300
_SPREAD_AT = 15


def heard_by_the_host(ubm, pcm):
    """The speech, and the status that the checks give it."""
    stream = native.CoreStream(ubm.core, pooling=True)
    frames = stream.feed(pcm)
    block = Block(frames, stream.select(frames), stream.take_pool())
    try:
        stream.check()
    except TooLittleSpeechError as error:
        return block, error.status
    return block, 0


def voiceprint_of(ubm, *blocks):
    statistics = native.VoiceStatistics(ubm.core)
    for block in blocks:
        statistics.add(*block)
    return statistics.voiceprint()


def voiceprint_files(ubm, pcm):
    """Every number of bits, with and without a vector, and the widest spread that a file can claim."""
    block, _ = heard_by_the_host(ubm, pcm)
    whole, shifts_alone = voiceprint_of(ubm, block), voiceprint_of(ubm, block._replace(pool=None))
    files = [whole.file(bits, ubm.components - bits % 4) for bits in range(1, 9)]
    return [*files, shifts_alone.file(2, 3), whole.file(4, 0), edited(files[-1], _SPREAD_AT, b"\xff\xff")]


def _words(values):
    return [int(value * native.Q16) % 2**32 for value in values]


class PrintCase(Case):
    def small(self):
        """What a small build makes of the same files."""
        return replace(self, ubm=self.ubm.without_voice_network())

    def with_a_plain_speaker(self):
        """A verifier then works out every frame, and not only every second one."""
        plain = pycodec.enroll(ENROLMENT, self.ubm, compensate=False, bits=3)
        return replace(self, speakers=[plain, *self.speakers])

    def on_host(self):
        """What programs/voiceprints.c prints, on the kernel that PYCODEC_KERNEL names."""
        block, status = heard_by_the_host(self.ubm, self.pcm)
        assert len(block.frames) > 100
        heard, tally = voiceprint_of(self.ubm, block), Tally(pycodec.Scorer(self.ubm, self.speakers))
        tally.add(block)
        scores = tally.scores()
        assert len(set(scores.llr)) > len(self.speakers) // 2
        each = 0.01 / len(self.speakers)
        thresholds = [self.ubm.threshold(each, normalised=is_normalised(data)) for data in self.speakers]
        return {
            "status": [status],
            "best": _words([scores.score[np.argmax(scores.score - thresholds)]]),
            "count": [len(block.frames)],
            "shifts": [zlib.crc32(heard.shifts_q6)],
            "vector": [zlib.crc32(heard.vector)],
            "file": [zlib.crc32(heard.file(*heard.plan(_FILE_BYTES))[: -layouts.CHECKSUM_BYTES])],
            "llr": _words(scores.llr),
            "score": _words(scores.score),
        }


@cache
def print_case(name):
    ubm, pcm = UBMS[name](), pcm_of(TEST)[:32000]
    speakers = voiceprint_files(ubm, pcm_of(ENROLMENT)[:64000])
    return PrintCase(ubm, pcm if name in ("default", "fewest") else harsh(pcm), speakers)
