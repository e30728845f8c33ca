"""One talker's recordings: real ones where ../shared is present, else the synthetic demo clips."""

import numpy as np

from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from tests.csrc.targets import ROOT

FORMS, CLIPS = ROOT.parent / "shared/audio-forms", ROOT / "pycodec/data/clips"
IS_REAL = FORMS.is_dir()
ENROLMENT = FORMS / "enroll.flac" if IS_REAL else CLIPS / "ljspeech-enroll.wav"
TEST = FORMS / "reference.wav" if IS_REAL else CLIPS / "ljspeech-test1.wav"


def pcm_of(path, rate=8000):
    pcm = PcmReader(AudioFile(str(path)), rate).read()
    if IS_REAL or rate == 8000:
        return pcm
    # The clips hold nothing above 4 kHz, which a wideband front end refuses. Rectifying adds harmonics.
    return (pcm // 2 + np.abs(pcm // 2)).astype(np.int16)
