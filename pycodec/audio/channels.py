"""Rooms, noise and microphones simulated on training audio, so that training sees each voice many ways."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

REVERB_SECONDS = (0.03, 0.4)
SIGNAL_TO_NOISE_DB = (6.0, 40.0)
RIPPLE_DB = 4.0
TELEPHONE_SHARE = 0.5
_PEAK = 20000
# Sizes that are multiples of this transform quickly.
_FFT_GRAIN = 8192
_REVERB_DECAY = 1000.0  # 60 dB
_REVERB_LEVEL_DB = (-18, 0)


def _room(rate: int, size: int, random: np.random.Generator) -> NDArray[np.complex128]:
    seconds = random.uniform(*REVERB_SECONDS)
    taps = np.arange(int(seconds * rate))
    response = random.standard_normal(len(taps)) * _REVERB_DECAY ** (-taps / len(taps))
    response *= 10 ** (random.uniform(*_REVERB_LEVEL_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.fft.rfft(response, size)


def _ripple(hertz: Floats, decibels: float, random: np.random.Generator) -> Floats:
    knots = np.linspace(0, np.sqrt(hertz[-1]), random.integers(4, 12))
    gains: Floats = 10 ** (np.interp(np.sqrt(hertz), knots, random.normal(0, decibels, len(knots))) / 20)
    return gains


def _microphone(hertz: Floats, random: np.random.Generator) -> Floats:
    telephone = random.random() < TELEPHONE_SHARE
    low = random.uniform(150, 400) if telephone else random.uniform(30, 150)
    high = random.uniform(3000, 3800) if telephone else random.uniform(3500, 10000)
    order = random.integers(1, 5)
    bass_loss = 1 + (low / hertz) ** (2 * order)
    treble_loss = 1 + (hertz / high) ** 12
    response: Floats = _ripple(hertz, RIPPLE_DB, random) / np.sqrt(bass_loss * treble_loss)
    return response


def simulate_channel(samples: NDArray[np.int16], rate: int, random: np.random.Generator) -> NDArray[np.int16]:
    """`samples` as a random microphone would pick them up in a random, noisy room."""
    size = math.ceil((len(samples) + rate) / _FFT_GRAIN) * _FFT_GRAIN
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / rate), 1.0)
    speech = np.fft.rfft(samples - samples.mean(), size) * _room(rate, size, random)
    noise = random.standard_normal(2 * len(hertz)).view(np.complex128)
    noise *= _ripple(hertz, RIPPLE_DB, random) * np.maximum(hertz, 100) ** -random.uniform(0, 1)
    signal_to_noise = 10 ** (random.uniform(*SIGNAL_TO_NOISE_DB) / 20)
    noise *= np.linalg.norm(speech) / np.linalg.norm(noise) / signal_to_noise
    heard = np.fft.irfft((speech + noise) * _microphone(hertz, random), size)[: len(samples)]
    pcm: NDArray[np.int16] = np.rint(heard * (_PEAK / max(np.abs(heard).max(), 1e-9))).astype(np.int16)
    return pcm
