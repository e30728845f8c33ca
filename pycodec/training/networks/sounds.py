"""Made-up sounds that are not speech, for the gate to learn from."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from pycodec.model.bands import RATE
from pycodec.model.gmm import Floats

_TIME = np.arange(int(2.5 * RATE)) / RATE
_HERTZ = np.maximum(np.fft.rfftfreq(len(_TIME), 1 / RATE), 20)


def _between(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _noise(random: Generator) -> Floats:
    response = _HERTZ ** random.uniform(-1.5, 1)
    if random.random() < 0.5:
        response /= np.hypot(1, (_HERTZ - _between(random, 100, 2500)) / random.uniform(10, 200))
    wave: Floats = np.fft.irfft(np.fft.rfft(random.standard_normal(len(_TIME))) * response)
    return wave / float(wave.std())


def _harmonics(random: Generator, hertz: Floats) -> Floats:
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    fall = random.uniform(0.3, 2)
    wave = np.sin(phase)
    for order in range(2, random.choice([2, 4, 13, 26]), 1):
        wave += np.sin((order * phase).astype(np.float32)) / order**fall * (order * hertz < RATE / 2)
    return wave


def _tone(random: Generator) -> Floats:
    wave = _harmonics(random, np.full(len(_TIME), _between(random, 50, 3500)))
    return np.sign(wave) if random.random() < 0.15 else wave


def _melody(random: Generator) -> Floats:
    notes = _between(random, 80, 700) * 2 ** (random.integers(0, 24, 100) / 12)
    return _harmonics(random, notes[(_TIME / random.uniform(0.08, 0.6)).astype(int)])


def _siren(random: Generator) -> Floats:
    swing = np.sin(2 * np.pi * _between(random, 0.3, 8) * _TIME + random.uniform(0, 7))
    return _harmonics(random, _between(random, 80, 1200) * np.exp(swing * random.uniform(0.02, 0.5)))


def _sweep(random: Generator) -> Floats:
    ramp = _TIME / _between(random, 0.1, 10) * random.choice([-1, 1]) % 1
    return _harmonics(random, _between(random, 60, 400) * random.uniform(1.5, 12) ** ramp)


def _clicks(random: Generator) -> Floats:
    return (random.random(len(_TIME)) < _between(random, 2, 150) / RATE) + 1e-4 * _noise(random)


def _strikes(random: Generator) -> Floats:
    """Chimes, knocks and slams: partials and noise that die away."""
    partials = _between(random, 40, 1500) * random.uniform(1, 5, random.integers(1, 6))
    ring = np.sin(2 * np.pi * np.minimum(partials, RATE / 2)[:, None] * _TIME).sum(0)
    ages = _TIME % random.uniform(0.1, 1.5)
    wave: Floats = ring + _noise(random) * _between(random, 0.01, 10)
    return wave * np.exp(-ages / _between(random, 0.01, 0.6))


def _loop(random: Generator) -> Floats:
    return np.resize(_noise(random)[: int(RATE * _between(random, 0.01, 0.5))], len(_TIME))


_SOURCES: tuple[Callable[[Generator], Floats], ...] = (
    *(_noise, _noise, _tone, _tone, _melody, _melody, _siren, _siren),
    *(_sweep, _clicks, _strikes, _strikes, _loop),
)


def _envelope(random: Generator) -> Floats:
    steady = np.ones(len(_TIME))
    beating = 0.5 + 0.5 * np.sin(2 * np.pi * random.uniform(1, 7) * _TIME)
    bursts = np.searchsorted(np.cumsum(random.uniform(0.05, 0.7, 60)), _TIME) % 2
    envelopes: list[Floats] = [steady, beating, bursts.astype(np.float64)]
    return envelopes[random.integers(len(envelopes))]


def sound(seed: int) -> Floats:
    """One source or two of a kind, in the range of 16-bit samples."""
    random = np.random.default_rng(seed)
    source = _SOURCES[seed % len(_SOURCES)]
    wave = source(random) + source(random) if random.random() < 0.3 else source(random)
    wave = wave / wave.std() * _envelope(random) + _noise(random) * _between(random, 3e-4, 1)
    samples: Floats = wave * (30000 / np.abs(wave).max())
    return samples
