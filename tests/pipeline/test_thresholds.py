"""Decisions need a calibration or a threshold, and every verb uses the same one."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

import pycodec
from pycodec import native
from pycodec.device.image import Image
from pycodec.device.on_card import card_ubm
from pycodec.format.sections import Tag
from pycodec.model.calibration import STANDARD_THRESHOLDS, Calibration
from pycodec.training.calibrating import Kind, with_calibration
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, model


def imported():
    rng = np.random.default_rng(0)
    gmm = pycodec.Gmm(np.full(32, 1 / 32), rng.normal(0, 3, (32, 13)), rng.uniform(0.5, 2, (32, 13)))
    return pycodec.Ubm.from_gmm(gmm)


def with_tables(ubm, plain, normalised):
    halves = [replace(Calibration.unfitted(), thresholds=table).to_bytes() for table in (plain, normalised)]
    return ubm.with_section(Tag.CALIBRATION, b"".join(halves))


def as_released():
    tail = np.array([-NormalDist().inv_cdf(min(0.5**step, 0.75)) for step in range(33)])
    return with_tables(imported(), 0.15 * tail, 1.5 * tail)


def speech(ubm, speaker, take):
    means = ubm.means + np.random.default_rng(speaker).normal(0, 0.5, ubm.means.shape)
    rng = np.random.default_rng([speaker, take])
    drawn = rng.integers(ubm.components, size=1500)
    return rng.normal(means[drawn], ubm.deviations[drawn])


@pytest.fixture(params=[imported, as_released])
def uncalibrated(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ubm = request.param()
    ubm.save("u.ubm")
    (tmp_path / "models").mkdir()
    for speaker in 1, 2:
        (tmp_path / f"models/s{speaker}.spk").write_bytes(pycodec.enroll(speech(ubm, speaker, 0), ubm))
    np.save("one.npy", speech(ubm, 1, 1))
    return ubm


def test_an_uncalibrated_ubm_decides_only_with_a_threshold(uncalibrated, cli):
    with pytest.raises(pycodec.UncalibratedError):
        pycodec.verify("models/s1.spk", "one.npy", uncalibrated)
    with pytest.raises(pycodec.UncalibratedError):
        uncalibrated.threshold()
    refused = cli("verify", "models/s1.spk", "one.npy", "--ubm", "u.ubm")
    assert refused.status == 2 and "calibrate" in refused.err and "--threshold" in refused.err
    assert cli("verify", "models/s1.spk", "one.npy", "--ubm", "u.ubm", "--threshold", 0).status == 0
    assert cli("verify", "models/s2.spk", "one.npy", "--ubm", "u.ubm", "--threshold", 0).status == 1
    assert cli("info", "u.ubm", "--json").json["threshold"] is None


def test_an_uncalibrated_ubm_ranks_but_names_nobody(uncalibrated, cli):
    ranked = cli("identify", "models", "one.npy", "--ubm", "u.ubm", "--json")
    assert ranked.status == 1 and "--threshold" in ranked.err
    assert [one["name"] for one in ranked.json["candidates"]] == ["s1", "s2"]
    identifier = pycodec.Identifier("models", uncalibrated)
    assert identifier.identify("one.npy").only_ranked
    assert identifier.identify("one.npy", threshold=0).name == "s1"
    assert cli("identify", "models", "one.npy", "--ubm", "u.ubm", "--threshold", 0).status == 0


@pytest.mark.parametrize("one_in", [2, 100, 2**31])
def test_a_device_gets_no_guess(uncalibrated, cli, tmp_path, one_in):
    assert "accept nobody" in cli("image", "models", "--ubm", "u.ubm", "-o", "shut.bin").err
    assert not cli("image", "models", "--ubm", "u.ubm", "-o", "open.bin", "--threshold", 0.25).err
    shut, opened = (Image.from_bytes((tmp_path / name).read_bytes()).ubm for name in ("shut.bin", "open.bin"))
    for data, wanted in (shut, 16384), (card_ubm(uncalibrated), 16384), (opened, 0.25):
        assert native.CoreUbm(data).threshold(False, one_in) == wanted


def test_a_threshold_takes_the_place_of_a_rate(cli):
    score = pycodec.verify(model(), IMPOSTOR).score
    assert pycodec.verify(model(), IMPOSTOR, threshold=score)
    assert not pycodec.verify(model(), IMPOSTOR, threshold=score + 1e-6)
    assert pycodec.identify({"a": model()}, IMPOSTOR, threshold=score).name == "a"
    for bad in {"threshold": np.nan}, {"threshold": -np.inf}, {"threshold": 1, "false_accept": 0.01}:
        with pytest.raises(pycodec.PycodecError, match="threshold"):
            pycodec.Verifier(model(), 8000, **bad)


@pytest.mark.parametrize("options", [[], ["--no-compensation"]])
def test_eval_reports_at_the_threshold_of_verify(cli, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    with_tables(pycodec.Ubm.default(), STANDARD_THRESHOLDS + 2, STANDARD_THRESHOLDS).save("old.ubm")
    (tmp_path / "trials.txt").write_text(f"a {GENUINE.stem} target\na {IMPOSTOR.stem} nontarget\n")
    shared = "--ubm", "old.ubm", "--json"
    cli("enroll", ENROLMENT, "-o", "a.spk", *options, *shared)
    cli(
        "score",
        "--models",
        ".",
        "--audio",
        GENUINE.parent,
        "--trials",
        "trials.txt",
        "-o",
        "s",
        "-j1",
        *shared,
    )
    reported = cli("eval", "s", "--trials", "trials.txt", *shared).json["threshold"]
    assert reported == cli("verify", "a.spk", GENUINE, *shared).json["threshold"]


def test_a_speaker_of_a_recalibrated_ubm_does_not_fall_back_on_the_bundled_one(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = pycodec.Ubm.default().with_section(Tag.OWN_CALIBRATION, bytes(4))
    mine.save("mine.ubm")
    data = pycodec.enroll(ENROLMENT, mine)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/a.spk").write_bytes(model())
    (tmp_path / "models/b.spk").write_bytes(data)
    for words in (
        ["verify", "models/b.spk", GENUINE],
        ["identify", "models", GENUINE],
        ["image", "models", "-o", "a.bin"],
    ):
        forgotten = cli(*words)
        assert forgotten.status == 2 and "b.spk" in forgotten.err and "--ubm" in forgotten.err
        assert cli(*words, "--ubm", "mine.ubm").status != 2
    with pytest.raises(pycodec.WrongUbmError, match="recalibrated"):
        pycodec.Identifier({"a": model(), "b": data})
    assert (
        pycodec.verify(data, GENUINE, mine).score == pycodec.verify(pycodec.enroll(ENROLMENT), GENUINE).score
    )


def test_a_ubm_of_too_few_speakers_waits_for_a_calibration():
    ubm = pycodec.train([ENROLMENT, IMPOSTOR], components=8, jobs=1)
    assert ubm.makes_voiceprints
    for compensate in True, False:
        data = pycodec.enroll(ENROLMENT, ubm, compensate=compensate)
        with pytest.raises(pycodec.UncalibratedError):
            pycodec.verify(data, GENUINE, ubm)
        assert pycodec.verify(data, GENUINE, ubm, threshold=-100)
    # Trials of features say nothing of the voice network, so it must not keep its unfitted scores.
    fitted = replace(Calibration.unfitted(), thresholds=STANDARD_THRESHOLDS).stricter(100)
    ubm = with_calibration(ubm, Kind.SHIFTS, fitted)
    assert pycodec.verify(pycodec.enroll(ENROLMENT, ubm), ENROLMENT, ubm).score < -90
