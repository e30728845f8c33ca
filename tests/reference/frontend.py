"""Samples to frames, as formats/FRONTEND.md describes."""

from types import SimpleNamespace as Fields

import numpy as np

from .arithmetic import exp2_minus_q16, log2_q16
from .detector import Detector, Signs, slope
from .files import Reader
from .spectrum import each, filter_bank, framing, level, power_spectrum, sat, top

HEADER = "rate low_hz high_hz warp_hz window_ms filters cepstra deltas prosody rasta normalise detect"


def read_section(section):
    file = Reader(section)
    s = Fields(**dict(zip(HEADER.split(), file.take("4H8B"), strict=True)))

    def table(*shape):
        return np.array(file.take(f"{np.prod(shape)}h"), np.int64).reshape(shape)

    def interleaved(rows, columns):
        return table((rows + 3) // 4, columns // 2, 4, 2).swapaxes(1, 2).reshape(-1, columns)[:rows]

    s.points = 256 if s.rate == 8000 else 512
    s.twiddles = table(3 * s.points // 4, 2)
    s.dct = interleaved(s.cepstra, s.filters)
    s.combs = interleaved(48, 40)
    s.windows = table(2 if s.window_ms < 32 else 1, s.points)
    s.rises = table(s.points // 2)
    s.edges = table(s.filters + 2)
    s.tilts = table(s.filters)
    s.starts = table(2, s.cepstra)
    s.ranges = table(2, s.cepstra + s.deltas + (3 if s.prosody else 0))
    return s


def rough(v):
    u = v >> 1 | 1
    return 32 * (top(u) + 1) + (u << 5 >> top(u) & 31)


def pitch_salience(power, combs):
    """For one window: the salience of each pitch, and whether there is a second peak."""
    low = power[3:43]
    block = low.reshape(10, 4).sum(axis=1)
    floor = (low[0] | np.bitwise_or.reduce(block)) >> 13
    peak = block >> (1 + np.arange(10) // 2)
    high = np.flatnonzero(peak > peak.max() >> 4)
    return combs @ each(rough, low + floor), len(high) > 1 and high[-1] - high[0] > 1


def measures(s, samples):
    """Yields each window's cepstrum, energy, salience and second peak."""
    windows, shifts = framing(samples, s.points)
    powers = [power_spectrum(windows, shifts, table, s.twiddles) for table in s.windows]
    filters = filter_bank(powers[-1], s.edges, s.rises)
    cepstra = level(filters) @ s.dct.T
    energies = level((filters >> s.tilts).sum(axis=1)) + 512 * shifts
    for cepstrum, energy, power in zip(cepstra, energies, powers[0], strict=True):
        yield cepstrum, energy, *pitch_salience(power, s.combs)


class Normaliser:
    def __init__(self, starts):
        self.weight = 20
        self.mean = 64 * starts[0]
        self.variance = starts[1] ** 2 >> 4

    def centred(self, f):
        self.weight = min(self.weight + 1, 150)
        self.mean += (f - (self.mean >> 6)) * (65536 // self.weight) >> 10
        return f - (self.mean >> 6)

    def scaled(self, f):
        g = np.clip(f, -16383, 16383)
        self.variance += ((g**2 >> 4) - self.variance >> 6) * (65536 // self.weight) >> 10
        return g * each(lambda v: exp2_minus_q16(log2_q16(max(v, 16)) >> 5), self.variance) >> 10


def run(section, samples, version=1):
    """The frames, and what the speech checks need: the signs and the mismatches."""
    s = read_section(section)
    detector, signs, normaliser = Detector(), Signs(), Normaliser(s.starts)
    leaky = np.zeros(s.cepstra, np.int64)
    rows, frames = [], []
    only_prominent = version == 3 and s.detect == 2
    for window in measures(s, samples):
        rows = [*rows[-4:], detector.step(*window)]
        if len(rows) < 5:
            continue
        r2 = rows[2]
        f = r2.cep
        if s.rasta:
            leaky += 410 * slope(rows, "cep") - 5 * leaky >> 8
            f = sat(leaky >> 4, 15)
        if s.detect:
            signs.repeated += int(r2.repeats)
            if r2.repeats or not ((r2.loud and detector.hangover) or (only_prominent and r2.clear)):
                continue
            signs.count_motion(rows)
        if s.normalise:
            f = normaliser.centred(f)
        if s.normalise == 2:
            f = normaliser.scaled(f)
        elif s.cepstra >= 19:
            signs.count_ripple(f, s.filters, s.normalise == 1 or s.rasta)
        if only_prominent and not r2.prominent:
            continue
        f = np.r_[f, slope(rows, "cep")[: s.deltas] >> 1]
        if s.prosody:
            f = np.r_[f, slope(rows, "energy") >> 1, r2.pitch, r2.voicing]
        signs.speech += 1
        frames.append(np.clip(sat(f - s.ranges[0], 16) * s.ranges[1] >> 8, -16383, 16383).tolist())
    return frames, signs, detector.mismatch.tolist()
