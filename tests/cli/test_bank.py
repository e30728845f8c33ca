import os
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import pytest

import pycodec
from tests.audio.recordings import model
from tests.device.image_vectors import small_speaker, small_ubm

CLIPS = Path(pycodec.__file__).parent / "data/clips"
VOICE, STRANGER = CLIPS / "ljspeech-test1.wav", CLIPS / "cori-test1.wav"


@pytest.fixture(scope="module")
def files():
    return {"linda": model(), "Zoë": pycodec.enroll(STRANGER)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, cli, files):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    for name, data in files.items():
        Path(f"models/{name}.spk").write_bytes(data)
    assert cli("bank", "add", "b.bank", "models", "--json").json == {"added": 2, "speakers": 2, "errors": []}


def test_add_replace_list_and_remove(cli, files):
    assert cli("bank", "list", "b.bank").out == "Zoë\nlinda\n"
    again = "bank", "add", "b.bank", "models/Zoë.spk", "--name", "linda"
    assert cli(*again).status == 2 and "--force" in cli(*again).err
    assert cli(*again, "--force").status == 0
    assert files["linda"][-24:] not in Path("b.bank").read_bytes()
    removed = cli("bank", "remove", "b.bank", "Zoe\u0308", "nobody")
    assert removed.status == 2 and "'nobody'" in removed.err and "1 removed" in removed.out
    listed = cli("bank", "list", "b.bank", "--json").json["speakers"]
    assert listed == [{"name": "linda", "bytes": len(files["Zoë"])}]


def test_bad_files_are_named_and_the_rest_are_added(cli):
    Path("models/A cut.spk").write_bytes(Path("models/linda.spk").read_bytes()[:-1])
    Path("models/other.spk").write_bytes(small_speaker(small_ubm(), 0, bits=3))
    done = cli("bank", "add", "new.bank", "missing.spk", "models", "--json")
    assert done.status == 2 and done.json["added"] == 2
    assert all(word in done.err for word in ("missing.spk", "A cut", "other"))


def test_no_bank_is_made_for_the_wrong_ubm(cli):
    Path("other.spk").write_bytes(small_speaker(small_ubm(), 0, bits=3))
    assert "--ubm" in cli("bank", "add", "new.bank", "other.spk").err
    assert not Path("new.bank").exists()
    small_ubm().save("small.ubm")
    assert cli("bank", "add", "new.bank", "other.spk", "--ubm", "small.ubm").status == 0
    assert cli("bank", "list", "new.bank").out == "other\n"
    assert "b.bank (other): this speaker was made" in cli("bank", "add", "b.bank", "new.bank").err
    refused = cli("identify", "new.bank", VOICE, "--ubm", "b.bank")
    assert "new.bank: this bank is for another UBM" in refused.err


def test_a_bank_is_copied_by_adding_it(cli, files):
    assert cli("bank", "add", "copy", "b.bank").status == 0
    with pycodec.Bank("copy") as copy:
        assert dict(copy) == files
    assert "itself" in cli("bank", "add", "copy", "copy").err


def test_verbs_treat_a_bank_as_they_treat_files(cli):
    Path("audio").mkdir()
    shutil.copy(VOICE, "audio/call.wav")
    Path("trials").write_text("linda call\nZoë.spk call\n")
    for name, source in ("bank", "b.bank"), ("files", "models"):
        scoring = "--audio", "audio", "--trials", "trials", "-j", 1
        assert cli("score", "--models", source, *scoring, "-o", f"{name}.txt").status == 0
        assert cli("decode", source, "--name", "linda", "-o", f"{name}.dubm").status == 0
        assert cli("encode", source, "--bytes", 200, "-o", f"small-{name}").status == 0
        assert cli("image", source, "-o", f"{name}.bin").status == 0
    for suffix in "txt", "dubm", "bin":
        assert Path(f"bank.{suffix}").read_bytes() == Path(f"files.{suffix}").read_bytes()
    assert Path("small-bank/Zoë.spk").read_bytes() == Path("small-files/Zoë.spk").read_bytes()
    assert cli("verify", "b.bank", VOICE, "--name", "linda") == cli("verify", "models/linda.spk", VOICE)
    assert "--name" in cli("verify", "b.bank", VOICE).err
    assert cli("info", "b.bank", "--json").json["speakers"] == 2
    assert list(cli("info", "bank.bin", "--json").json["speakers"]) == ["Zoë", "linda"]


def test_identify_names_a_speaker_or_nobody(cli):
    found = cli("identify", "b.bank", VOICE, "--json")
    assert found.status == 0 and found.json["name"] == "linda"
    assert [one["name"] for one in found.json["candidates"]] == ["linda", "Zoë"]
    cli("bank", "remove", "b.bank", "Zoë")
    unknown = cli("identify", "b.bank", STRANGER)
    assert unknown.status == 1 and unknown.out.startswith("unknown")
    cli("bank", "remove", "b.bank", "linda")
    assert cli("identify", "b.bank", VOICE).status == 1
    assert "no speakers" in cli("verify", "b.bank", VOICE).err


def test_silence_identifies_nobody(cli):
    with wave.open("silence.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(80000))
    done = cli("identify", "b.bank", "silence.wav")
    assert done.status == 2 and "speech" in done.err and not done.out


@pytest.mark.parametrize("content", [None, b"", b"some text" * 50])
def test_what_is_no_bank_is_named_and_left_alone(cli, content):
    if content is not None:
        Path("x.bank").write_bytes(content)
    for words in "bank list x.bank", "bank remove x.bank a", "info x.bank", "identify x.bank a.wav":
        done = cli(*words.split())
        assert done.status == 2 and "x.bank: " in done.err
    assert (Path("x.bank").read_bytes() if Path("x.bank").exists() else None) == content


def test_names_on_a_terminal_without_their_script():
    words = [sys.executable, "-m", "pycodec", "bank", "list", "b.bank"]
    listed = subprocess.check_output(words, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert listed == b"Zo\\xeb\nlinda\n"
