"""Speech and streams for these tests. The speech is the bundled synthetic clips."""

from functools import cache

import numpy as np

import pycodec
from tests.audio.recordings import CLIPS
from tests.lock.core import RATE, pcm_of

UBM = pycodec.Ubm.default()


def said(name, seconds=2.5, rate=RATE):
    """Without the silence at its start."""
    start = int(np.argmax(np.abs(pcm_of(CLIPS / f"{name}.wav")) > 500)) * rate // RATE
    return pcm_of(CLIPS / f"{name}.wav", rate)[start:][: round(seconds * rate)]


def linda(seconds=2.5, rate=RATE):
    return said("ljspeech-test1", seconds, rate)


def cori(seconds=2.5, rate=RATE):
    return said("cori-test1", seconds, rate)


@cache
def speakers():
    """Enrolled from the very speech that the tests play, so that no UBM is too weak to know them."""
    return {"linda": pycodec.enroll((linda(4), RATE)), "cori": pycodec.enroll((cori(4), RATE))}


def slam():
    return np.random.default_rng(1).normal(0, 12000, RATE // 2) * np.exp(-np.arange(RATE // 2) / 300)


def beep():
    return 8000 * np.sin(2 * np.pi * 1000 * np.arange(RATE // 3) / RATE)


def stream(*parts, rate=RATE, hiss=4):
    """A number among the parts is so many seconds of quiet."""
    joined = np.concatenate([np.zeros(round(part * rate)) if np.isscalar(part) else part for part in parts])
    noisy = joined + np.random.default_rng(0).normal(0, hiss, len(joined))
    return noisy.round().clip(-32768, 32767).astype(np.int16)
