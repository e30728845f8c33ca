"""The limited-data paper's smallest case: a GMM trained on 4 s of speech and nothing else."""

from pathlib import Path

import numpy as np
import pytest

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

CLIPS = Path(pycodec.__file__).parent / "data/clips"


@pytest.mark.parametrize("gaussians", [16, 32, 64])
def test_four_seconds_are_trained_encoded_and_scored(cli, tmp_path, gaussians):
    ubm, speech = pycodec.Ubm.default(), tmp_path / "four.npy"
    np.save(speech, ubm.features(CLIPS / "ljspeech-enroll.wav")[:400])
    llrs = []
    for at, codec in enumerate((["--float"], [], ["--bits", 8], ["--bits", 8, "--route", "proxy"])):
        model = tmp_path / f"{at}.spk"
        assert (
            cli("enroll", speech, "--alone", gaussians, "-o", model, *codec, "--json").json["speech_seconds"]
            == 4
        )
        assert pycodec.decode(model.read_bytes()).components == gaussians
        tests = [CLIPS / f"{who}-test{number}.wav" for who in ("ljspeech", "cori") for number in (1, 2)]
        llrs.append([cli("verify", model, test, "--json").json["llr"] for test in tests])
        assert np.mean(llrs[-1][:2]) > np.mean(llrs[-1][2:])
    assert np.allclose(llrs[2:], llrs[0], rtol=0.02, atol=0.1)


def test_four_seconds_of_audio_are_enough():
    pcm = PcmReader(AudioFile(str(CLIPS / "ljspeech-enroll.wav"), span=(0, 4)), 8000).read()
    model = pycodec.enroll((pcm, 8000), alone=64)
    heard, other = (pycodec.verify(model, audio).llr for audio in ((pcm, 8000), CLIPS / "cori-test1.wav"))
    assert heard > 0 > other
