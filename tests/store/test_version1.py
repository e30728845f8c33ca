"""What was stored with the version 1 UBM opens with no option, though the default is now of version 2."""

import json
from pathlib import Path

import numpy as np
import pytest

import pycodec
from tests.audio.recordings import GENUINE, IMPOSTOR, model, pcm
from tests.codec.vectors import FOLDER

STORED = FOLDER / "speech/ljspeech.spk"
LLR = json.loads((FOLDER / "speech/expected.json").read_text())[GENUINE.name]["llr_q16"] / 65536
# Four seconds are too little for a version 1 speaker at the default rate.
LENIENT = 0.1


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert cli("bank", "add", "old.bank", STORED).status == 0
    assert cli("image", STORED, "-o", "old.bin").status == 0


def test_the_default_is_another_ubm(version1):
    assert (version1.version, pycodec.Ubm.default().version) == (1, 2)
    with pytest.raises(pycodec.WrongUbmError):
        pycodec.verify(STORED, GENUINE, pycodec.Ubm.default())


def test_python_needs_no_ubm(version1):
    verifier = pycodec.Verifier(STORED, 8000)
    verifier.feed(pcm())
    assert verifier.finish() == pycodec.verify(STORED, GENUINE)
    assert verifier.finish().llr == LLR
    assert pycodec.verify(STORED, GENUINE, false_accept=LENIENT)
    assert not pycodec.verify(STORED.read_bytes(), IMPOSTOR, false_accept=LENIENT)
    assert np.array_equal(pycodec.decode(STORED.read_bytes()).variances, version1.variances)
    assert pycodec.identify("old.bank", GENUINE).candidates[0].llr == LLR
    assert [pycodec.Ubm.load(path).id for path in ("old.bank", "old.bin", STORED)] == [version1.id] * 3


@pytest.mark.parametrize("speakers", [STORED, "old.bank"])
def test_the_command_needs_no_ubm(cli, speakers):
    verified = cli("verify", speakers, GENUINE, "--false-accept", LENIENT, "--json")
    assert (verified.status, verified.json["llr"]) == (0, LLR)
    assert cli("identify", speakers, GENUINE, "--false-accept", LENIENT, "--json").json["name"] == "ljspeech"
    assert cli("verify", speakers, IMPOSTOR, "--false-accept", LENIENT).status == 1
    assert cli("info", speakers).status == 0


def test_an_old_image_takes_a_new_speaker_only_once_enrolled_for_it(cli):
    assert cli("info", "old.bin", "--json").json["speakers"] == {"ljspeech": STORED.stat().st_size}
    Path("new.spk").write_bytes(model())
    refused = cli("bank", "add", "old.bank", "new.spk")
    assert refused.status == 2 and "--ubm old.bank" in refused.err
    assert cli("enroll", IMPOSTOR, "--ubm", "old.bin", "-o", "new.spk", "--force").status == 0
    assert cli("bank", "add", "old.bank", "new.spk").status == 0
    assert cli("identify", "old.bank", IMPOSTOR, "--json").json["name"] == "new"
