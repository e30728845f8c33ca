"""A stored speaker is only as stable as the front end and the UBM that it was made with."""

import json
import zlib

import pytest

import pycodec
from pycodec.cli.demo import CLIPS
from pycodec.pipeline.recording import Recording
from tests.codec.vectors import FOLDER

SPEECH = FOLDER / "speech"
EXPECTED = json.loads((SPEECH / "expected.json").read_text())


@pytest.mark.parametrize("clip", EXPECTED)
def test_the_version_1_ubm_gives_the_same_frames_and_llr(version1, clip):
    frames = Recording(version1, CLIPS / clip).read().frames
    assert [len(frames), zlib.crc32(frames.astype("<i2").tobytes())] == EXPECTED[clip]["frames_and_crc"]
    assert pycodec.verify(SPEECH / "ljspeech.spk", CLIPS / clip).llr * 65536 == EXPECTED[clip]["llr_q16"]
