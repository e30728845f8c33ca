"""The synthetic demo clips, as samples at any rate and as files of any kind."""

from functools import cache
from pathlib import Path

import av
import numpy as np

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

CLIPS = Path(pycodec.__file__).parent / "data/clips"
ENROLMENT, GENUINE, IMPOSTOR = (
    CLIPS / f"{name}.wav" for name in ("ljspeech-enroll", "ljspeech-test1", "cori-test1")
)
VERSION1 = CLIPS.parent / "version1.ubm"


@cache
def version1_ubm():
    return pycodec.Ubm.load(VERSION1)


@cache
def pcm(path=GENUINE, rate=8000):
    samples = PcmReader(AudioFile(str(path)), rate).read()
    samples.flags.writeable = False
    return samples


@cache
def model():
    """It has heard GENUINE itself. So a test of something other than accuracy can count on an accept."""
    return pycodec.enroll([GENUINE, CLIPS / "ljspeech-test2.wav"])


@cache
def version1_model():
    return pycodec.enroll(ENROLMENT, version1_ubm())


@cache
def reference():
    return pycodec.verify(model(), GENUINE)


def save(path, samples, rate=8000, codec="pcm_s16le", format=None):
    """`samples` are int16, as [samples] or [2, samples]."""
    planes = np.atleast_2d(samples)
    layout = ("mono", "stereo")[len(planes) - 1]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format=format) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        for start in range(0, planes.shape[1], 4096):
            frame = av.AudioFrame.from_ndarray(planes[:, start : start + 4096].copy(), "s16p", layout)
            frame.rate = rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
