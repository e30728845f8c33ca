"""Speakers, banks and images find their own UBM, after another has become the default."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import pycodec
from pycodec.format import layouts
from pycodec.format.sections import Tag
from pycodec.store import ubms
from tests.audio.recordings import CLIPS, ENROLMENT, pcm
from tests.device.image_vectors import small_speaker, small_ubm

VOICE, STRANGER = CLIPS / "ljspeech-test1.wav", CLIPS / "cori-test1.wav"
OLD = pycodec.Ubm.load(ubms.BUNDLED_UBMS[-1])
NEW = small_ubm(7)


def stricter(ubm):
    """The same UBM, with every threshold higher by one."""
    terms = 2 * layouts.CALIBRATION_TERMS
    values = np.frombuffer(ubm.sections[Tag.CALIBRATION], "<i4").reshape(-1, terms + layouts.THRESHOLD_STEPS)
    raised = values + np.where(np.arange(values.shape[1]) < terms, 0, 1 << 16).astype("<i4")
    return ubm.with_section(Tag.CALIBRATION, raised.tobytes())


@pytest.fixture(scope="module")
def files():
    return {"linda": pycodec.enroll(ENROLMENT, OLD), "zoe": pycodec.enroll(STRANGER, OLD, bits=3)}


@pytest.fixture(autouse=True)
def new_default(tmp_path, monkeypatch, files):
    monkeypatch.chdir(tmp_path)
    NEW.save("new.ubm")
    OLD.save("old.ubm")
    monkeypatch.setattr(ubms, "BUNDLED_UBMS", [tmp_path / "new.ubm", *ubms.BUNDLED_UBMS])
    Path("models").mkdir()
    for name, data in files.items():
        Path(f"models/{name}.spk").write_bytes(data)
    with pycodec.Bank("old staff.bank", create=True) as bank:
        bank.add(files)


def test_python_finds_the_ubm_and_loads_no_other(files):
    ubms._load_bundled.cache_clear()
    for name, data in files.items():
        expected = pycodec.verify(data, VOICE, OLD)
        assert pycodec.verify(data, VOICE) == pycodec.verify(f"models/{name}.spk", VOICE) == expected
        assert np.array_equal(pycodec.decode(data).means, pycodec.decode(data, OLD).means)
    verifier = pycodec.Verifier(files["linda"], 8000)
    verifier.feed(pcm(ENROLMENT)[:40000])
    assert verifier.finish()
    expected = pycodec.identify(files, VOICE, OLD)
    with pycodec.Bank("old staff.bank") as bank:
        assert bank.describe()["version"] == 1
        for speakers in files, "models", bank.path, bank:
            assert pycodec.identify(speakers, VOICE) == expected
            assert pycodec.Identifier(speakers).identify(VOICE) == expected
    assert ubms._load_bundled.cache_info().currsize == 1


def test_a_decoded_model_is_encoded_for_its_own_ubm(files):
    model = pycodec.decode(files["linda"])
    assert pycodec.encode(model) == pycodec.encode(model, OLD)


@pytest.mark.parametrize(
    "command",
    [
        "verify SPEAKERS audio/call.wav --name linda --false-accept 0.1",
        "identify SPEAKERS audio/call.wav --false-accept 0.2",
        "decode SPEAKERS --name zoe -o out.dubm",
        "encode SPEAKERS --bytes 200 -o out",
        "score --models SPEAKERS --audio audio --trials trials -j 1 -o out.txt",
        "image SPEAKERS -o out.bin",
        "bank add out.bank SPEAKERS",
    ],
)
@pytest.mark.parametrize("speakers", ["models", "old staff.bank"])
def test_verbs_need_no_ubm(cli, command, speakers):
    Path("audio").mkdir()
    shutil.copy(VOICE, "audio/call.wav")
    Path("trials").write_text("linda call\nzoe call\n")
    words = [speakers if word == "SPEAKERS" else word for word in command.split()]
    words += ["--force"] * ("out" in command)
    found = cli(*words)
    assert found.status == 0 and found == cli(*words, "--ubm", "old.ubm")


def test_a_bank_image_or_speaker_stands_for_its_ubm(cli, files):
    assert cli("image", "models", "-o", "old.hex", "--address", 0).status == 0
    with pycodec.Bank("old staff.bank") as bank:
        for model in "old staff.bank", "models/linda.spk", "models/zoe.spk", files["zoe"], bank:
            assert ubms.as_ubm(model).data == OLD.data
    # An image's UBM scores as the device does.
    assert ubms.as_ubm("old.hex").data == OLD.without(Tag.SCORING).data
    Path("own.spk").write_bytes(small_speaker(small_ubm(1), 0, bits=3))
    assert (
        "own.spk: this speaker was made with a UBM that is not"
        in cli("info", "old.ubm", "--ubm", "own.spk").err
    )


@pytest.mark.parametrize(
    "command",
    [
        ["bank", "add", "old staff.bank", "models/new.spk"],
        ["identify", "models", VOICE],
        ["image", "models", "-o", "out.bin"],
        ["image", "old staff.bank", "models/new.spk", "-o", "out.bin"],
        ["encode", "models", "-o", "out"],
    ],
)
def test_a_mixture_is_refused_with_a_command_that_mends_it(cli, command):
    Path("models/new.spk").write_bytes(small_speaker(NEW, 0, size=128))
    refused = cli(*command)
    assert refused.status == 2 and "new" in refused.err.partition("another UBM")[0]
    advised = shlex.split(refused.err.partition("again: pycodec ")[2])
    filled = {"AUDIO": STRANGER, "NEW.spk": "models/new.spk"}
    assert cli(*(filled.get(word, word) for word in advised), "--force").status == 0
    shutil.rmtree("out", ignore_errors=True)
    assert cli(*command).status in (0, 1)


def test_enrolling_into_a_bank_uses_its_ubm(cli, files):
    into_bank = "enroll", ENROLMENT, "-o", "old staff.bank"
    refused = cli(*into_bank, "--force")
    assert refused.status == 2 and "--name" in refused.err and "--force" not in refused.err
    assert "--force" in cli(*into_bank, "--name", "zoe").err
    assert cli(*into_bank, "--name", "ann").status == 0
    assert cli(*into_bank, "--each", "-j", 1).status == 0
    with pycodec.Bank("old staff.bank") as bank:
        assert dict(bank) == files | dict.fromkeys(["ann", ENROLMENT.stem], files["linda"])


def test_a_calibration_stays_with_a_bank_its_copies_and_its_images(cli, files):
    strict = stricter(OLD)
    strict.save("strict.ubm")
    expected = pycodec.identify(files, VOICE, strict)
    assert expected != pycodec.identify(files, VOICE)
    with pycodec.Bank("old staff.bank", strict) as bank:
        assert pycodec.identify(bank, VOICE) == pycodec.Identifier(bank).identify(VOICE) == expected

    following = pycodec.Identifier("old staff.bank")
    assert cli("bank", "set-ubm", "old staff.bank", "--ubm", "strict.ubm").status == 0
    assert following.identify(VOICE) == expected
    cli("bank", "add", "made.bank", "models", "--ubm", "strict.ubm")
    cli("bank", "add", "copy.bank", "made.bank")
    cli("bank", "backup", "made.bank", "-o", "backup.bank")
    cli("image", "made.bank", "-o", "made.bin")
    cli("convert", "made.bank", "-o", "back.ubm")
    for path in "old staff.bank", "made.bank", "copy.bank", "backup.bank", "back.ubm":
        assert pycodec.Ubm.load(path).data == strict.data
    assert pycodec.Ubm.load("made.bin").data == strict.without(Tag.SCORING).data
    verified = cli("verify", "copy.bank", VOICE, "--name", "linda", "--json")
    assert verified.json["threshold"] == pycodec.verify(files["linda"], VOICE, strict).threshold

    assert "set-ubm" in cli("bank", "add", "made.bank", "models", "--ubm", "old.ubm", "--force").err
    assert pycodec.Ubm.load("made.bank").data == strict.data
    assert cli("bank", "set-ubm", "made.bank", "--ubm", "new.ubm").status == 2
    assert cli("bank", "set-ubm", "made.bank", "--ubm", "old.ubm", "--json").json["version"] == 1
