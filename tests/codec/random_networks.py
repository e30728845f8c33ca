"""Version 2 UBMs whose networks are seeded random numbers. They hear something, but know no voices."""

import struct
from functools import cache

import numpy as np

from pycodec import Ubm, native
from pycodec.model import em
from pycodec.model.assembly import assemble_for_voiceprints
from pycodec.model.calibration import Calibration
from pycodec.model.frontend import BandFrontEnd
from tests.audio.recordings import ENROLMENT, pcm
from tests.codec.models import random_gmm
from tests.reference import hearing

SURENESS_Q7 = 1024
_WEIGHT_DEVIATION = 40
_SPEECH_SHARE = 0.75


class Usual:
    """Draws tables that keep every value in the middle of its range."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def table(self, dtype, count, mean, deviation):
        limits = np.iinfo(dtype)
        values = self.random.normal(mean, deviation, count).round()
        return values.clip(limits.min, limits.max).astype(dtype).tobytes()

    def layer(self, rows, columns, amplification=1.0):
        gain = amplification * 2**17 / (_WEIGHT_DEVIATION * columns**0.5)
        gains, biases = self.table("<i2", rows, gain, gain / 8), self.table("<i2", rows, 0, 30)
        return gains + biases + self.table("i1", rows * columns, 0, _WEIGHT_DEVIATION)

    def trunk(self, width, blocks):
        first = self.layer(width, 96)
        rest = [self.table("<i2", 3 * width, 0, 1800) + self.layer(width, width) for _ in range(blocks)]
        return first + b"".join(rest)

    def networks(self):
        bands = [self.table("<i2", 48, 0, 60), self.layer(22, 48), self.layer(10, 48)]
        voice = [
            self.trunk(96, 4),
            self.layer(1, 96, 0.5),
            self.layer(192, 96, 0.5),
            self.table("<u2", 384, 1000, 200),
            self.table("<i2", 384, 256, 30),
            self.layer(96, 384),
        ]
        return {
            "BAND": BandFrontEnd().spectrum_tables() + b"".join(bands),
            "GATE": struct.pack("<i", SURENESS_Q7) + self.trunk(32, 3) + self.layer(1, 32, 3),
            "VOIC": b"".join(voice),
        }

    def compensation(self, components, directions):
        parts = [struct.pack("<HH", 3, directions), self.table("i1", components * 32, 0, 20)]
        for _ in range(directions):
            # About the gain that takes half of the direction away.
            parts.append(self.table("<i4", 1, 2**39 / (components * 32 * 1500), 100))
            parts.append(self.random.bytes(32 + components * 16))
        return b"".join(parts)

    def scoring(self):
        means = np.outer([6, 0, -2, 4, 5, -3], [1, -0.1, -0.1, -0.1])
        return self.table("<i4", means.shape, means * 65536, 6000)


class Extreme(Usual):
    """Puts a share of the tables at the ends of their ranges, where chance would never put them."""

    def __init__(self, seed, share):
        super().__init__(seed)
        self._share = share

    def table(self, dtype, count, mean, deviation):
        if self.random.random() >= self._share:
            return super().table(dtype, count, mean, deviation)
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        choices = [low, high, self.random.choice([low, high], count), self.random.integers(low, high, count)]
        return np.full(count, choices[self.random.integers(len(choices))], dtype).tobytes()


def with_verdict_bias(gate, bias):
    """The verdict is the section's last layer: a gain, a bias and 32 weights."""
    return gate[:-34] + struct.pack("<h", bias) + gate[-32:]


def _speech():
    return pcm(ENROLMENT)[:48000]


def _opened_for_speech(networks):
    """Moves the gate's verdict, so that it passes most of the demo voice."""
    gate = with_verdict_bias(networks["GATE"], 0)
    bands = hearing.bands_of(hearing.read_bands(networks["BAND"]), _speech())
    bias = -np.quantile(hearing.verdicts_of(hearing.read_gate(gate), bands), 1 - _SPEECH_SHARE)
    return networks | {"GATE": with_verdict_bias(gate, int(bias))}


def _calibration():
    slopes, offsets = np.array([[2.5, -1, -0.5, 0.25], [-1.5, 0.75, 0.5, -0.25]])
    halves = [Calibration(slopes[None] / n, offsets * n, np.sqrt(np.arange(33)) - n / 2) for n in (1, 2)]
    return b"".join(half.to_bytes() for half in halves)


@cache
def seeded_ubm(components=9, directions=3, seed=0):
    tables = Usual(seed)
    networks = _opened_for_speech(tables.networks())
    deaf = assemble_for_voiceprints(random_gmm(components, 32), networks)
    features = deaf.units.features(native.CoreStream(deaf.core).feed(_speech()))
    ubm = Ubm(assemble_for_voiceprints(em.fit(features, components), networks).data)
    compensation = tables.compensation(components, directions)
    return ubm.with_sections(COMP=compensation, SCOR=tables.scoring(), CALB=_calibration())


def extreme_ubm(ubm, seed, share=0.4):
    """Its gate passes nearly everything, so that the later stages are reached."""
    tables = Extreme(seed, share)
    networks = tables.networks()
    networks["GATE"] = with_verdict_bias(networks["GATE"], 32767)
    directions = int(tables.random.choice([0, 1, 32]))
    compensation = tables.compensation(ubm.components, directions)
    relevance = struct.pack("<H", tables.random.choice([1, 3, 65535]))
    return ubm.with_sections(**networks, COMP=relevance + compensation[2:], SCOR=tables.scoring())
