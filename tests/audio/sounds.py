"""Sounds that are not speech, as float samples at 8 kHz."""

import numpy as np

RATE = 8000


def _time(seconds):
    return np.arange(int(seconds * RATE)) / RATE


def _filtered(samples, response):
    hertz = np.maximum(np.fft.rfftfreq(len(samples), 1 / RATE), 20)
    shaped = np.fft.irfft(np.fft.rfft(samples) * response(hertz), len(samples))
    return shaped / shaped.std()


def noise(random, seconds):
    slope = random.uniform(-1.5, 1)
    return _filtered(random.standard_normal(int(seconds * RATE)), lambda hertz: hertz**slope)


def resonant_noise(random, seconds):
    centre, width = np.exp(random.uniform(np.log(100), np.log(2500))), random.uniform(10, 200)
    return _filtered(noise(random, seconds), lambda hertz: 1 / np.hypot(1, (hertz - centre) / width))


def _harmonics(random, hertz, count):
    phase, fall = 2 * np.pi * np.cumsum(hertz) / RATE, random.uniform(0.3, 2)
    wave = sum(np.sin(n * phase) / n**fall * (n * hertz < RATE / 2) for n in range(1, count + 1))
    return wave / wave.std()


def _steady(seconds, hertz):
    return np.full(len(_time(seconds)), hertz)


def tone(random, seconds):
    return _harmonics(random, _steady(seconds, np.exp(random.uniform(np.log(60), np.log(3500)))), 1)


def two_tones(random, seconds):
    return tone(random, seconds) + tone(random, seconds)


def hum(random, seconds):
    return _harmonics(random, _steady(seconds, random.choice([50, 60, 100, 120])), 25)


def buzzer(random, seconds):
    return _harmonics(random, _steady(seconds, random.uniform(80, 420)), 25)


def melody(random, seconds):
    notes = 110 * 2 ** (random.integers(0, 24, 1000) / 12)
    return _harmonics(random, notes[(_time(seconds) / random.uniform(0.12, 0.6)).astype(int)], 12)


def siren(random, seconds):
    swing = np.sin(2 * np.pi * random.uniform(0.3, 6) * _time(seconds)) * random.uniform(0.02, 0.5)
    return _harmonics(random, random.uniform(100, 900) * np.exp(swing), random.choice([1, 15]))


def clicks(random, seconds):
    return 20.0 * (random.random(len(_time(seconds))) < random.uniform(2, 150) / RATE)


def sweep(random, seconds):
    low, high = np.log(random.uniform([60, 400], [300, 3800]))
    ramp = _time(seconds) / np.exp(random.uniform(np.log(0.1), np.log(10))) * random.choice([-1, 1]) % 1
    return _harmonics(random, np.exp(low + (high - low) * ramp), 1)


def dtmf(random, seconds):
    key, phase = np.divmod(_time(seconds) / random.uniform(0.08, 0.4), 1)
    rows = random.choice([697, 770, 852, 941], 1000), random.choice([1209, 1336, 1477], 1000)
    return sum(_harmonics(random, hertz[key.astype(int)], 1) for hertz in rows) * (phase < 0.6)


def square(random, seconds):
    return np.sign(tone(random, seconds))


def looped(random, samples, seconds):
    """From 50 ms to 1 s of `samples`, over and over."""
    length = int(RATE * np.exp(random.uniform(np.log(0.05), 0)))
    piece = samples[random.integers(len(samples) - length) :][:length]
    return np.resize(piece, int(seconds * RATE)) / (piece.std() + 1e-9)


def noise_loop(random, seconds):
    return looped(random, noise(random, 2), seconds)


SOURCES = (noise, resonant_noise, tone, two_tones, hum, buzzer, clicks, sweep, dtmf, square, noise_loop)
MUSIC = (melody, siren)


def _envelope(random, seconds, kind):
    time = _time(seconds)
    if kind == "beating":
        return 0.5 + 0.5 * np.sin(2 * np.pi * random.uniform(1, 6) * time)
    if kind == "bursts":
        return np.searchsorted(np.cumsum(random.uniform(0.08, 0.7, 2000)), time) % 2
    return np.ones(len(time))


ENVELOPES = ("steady", "beating", "bursts")


def sound(source, envelope, seed, seconds=10):
    """At a random level, over a random floor of noise."""
    random = np.random.default_rng(seed)
    samples = source(random, seconds) * _envelope(random, seconds, envelope)
    samples += noise(random, seconds) * 10 ** (-random.uniform(0, 70) / 20)
    return samples / np.abs(samples).max() * 10 ** (-random.uniform(0, 50) / 20)
