"""The demo's sound, all of it synthetic: Flite's voices, the bundled clips, and made-up noises."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

RATE = 16000
CLIPS = Path(pycodec.__file__).parent / "data/clips"
PASSPHRASE = "my voice is the key that opens the garden door"
_random = np.random.default_rng(0)


def clip(path):
    samples = PcmReader(AudioFile(str(CLIPS / path)), RATE).read()
    return samples * (12000 / np.abs(samples).max())


def passphrase(voice, pace=1.0):
    """The pace makes each saying differ."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "said.wav")
        stretch = f"duration_stretch={1 / pace}"
        subprocess.run(
            ["flite", "-voice", voice, "--setf", stretch, "-t", PASSPHRASE, "-o", path], check=True
        )
        return clip(path)


def quiet(seconds):
    return np.zeros(round(seconds * RATE))


def slam():
    time = np.arange(RATE // 2) / RATE
    return _random.normal(0, 12000, len(time)) * np.exp(-time / 0.04)


def beep():
    return 8000 * np.sin(2 * np.pi * 1000 * np.arange(RATE // 3) / RATE)


def recorded(samples):
    """As the microphone gives it: 16-bit, with a little hiss."""
    return (samples + _random.normal(0, 8, len(samples))).clip(-32768, 32767).astype("<i2").tobytes()
