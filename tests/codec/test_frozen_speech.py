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
def test_the_bundled_ubm_gives_the_same_frames_and_llr(clip):
    frames, _ = Recording(pycodec.Ubm.default(), CLIPS / clip).read()
    assert [len(frames), zlib.crc32(frames.astype("<i2").tobytes())] == EXPECTED[clip]["frames_and_crc"]
    assert pycodec.verify(SPEECH / "ljspeech.spk", CLIPS / clip).llr * 65536 == EXPECTED[clip]["llr_q16"]
