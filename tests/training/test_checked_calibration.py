"""`calibrate` tries its fit on speakers that it did not see, and keeps it only if it is no worse."""

import numpy as np
import pytest

import pycodec
from pycodec.evaluate.metrics import ErrorRates
from pycodec.training.checked_calibration import _folds
from tests.pipeline.test_thresholds import imported

ARGUMENTS = ["calibrate", "--models", "models", "--audio", "test", "--trials", "trials.txt", "-j", "1"]


def speech(ubm, speaker, take, frames):
    means = ubm.means + np.random.default_rng(speaker).normal(0, 0.12, ubm.means.shape)
    rng = np.random.default_rng([speaker, take])
    drawn = rng.integers(ubm.components, size=frames)
    return rng.normal(means[drawn], ubm.deviations[drawn])


@pytest.fixture
def trial_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ubm = imported()
    ubm.save("raw.ubm")

    def make(speakers, takes, frames=200):
        lines = []
        for folder in "models", "test":
            (tmp_path / folder).mkdir(exist_ok=True)
        for speaker in speakers:
            data = pycodec.enroll(speech(ubm, speaker, 0, 3000), ubm)
            (tmp_path / f"models/m{speaker}.spk").write_bytes(data)
            for take in range(1, takes + 1):
                np.save(f"test/t{speaker}-{take}.npy", speech(ubm, speaker, take, frames))
                label = {True: "target", False: "nontarget"}
                lines += [f"m{one} t{speaker}-{take} {label[one == speaker]}\n" for one in speakers]
        (tmp_path / "trials.txt").write_text("".join(lines))

    return make


def test_no_trial_is_scored_by_a_fit_that_saw_its_speakers():
    first, second = np.indices((9, 9)).reshape(2, -1)
    times_scored = np.zeros(81, int)
    for fitted_on, scored in _folds(first, second):
        times_scored += scored
        assert fitted_on.any()
        assert {*first[fitted_on], *second[fitted_on]}.isdisjoint([*first[scored], *second[scored]])
    assert (times_scored == 1).all()


def test_calibration_holds_for_other_speakers(trial_set, cli):
    trial_set(range(12), 6)
    done = cli(*ARGUMENTS, "--ubm", "raw.ubm", "-o", "mine.ubm", "--json")
    assert done.status == 0 and done.json["by_speaker"] and done.json["speakers"] == 12
    assert done.json["before"] == {"false_accept": 0, "false_reject": 100}
    assert done.json["after"]["false_reject"] < 50
    reports = []
    refitted = pycodec.calibrate("models", "test", "trials.txt", "raw.ubm", report=reports.append)
    assert refitted.data == pycodec.Ubm.load("mine.ubm").data and refitted.id == imported().id
    assert reports[0].after._asdict() == done.json["after"]

    trial_set(range(20, 40), 5)
    cli("score", *ARGUMENTS[1:], "--ubm", "mine.ubm", "-o", "scores.txt")
    measured = cli("eval", "scores.txt", "--trials", "trials.txt", "--ubm", "mine.ubm", "--json").json
    assert measured["false_accept"] <= 2 and measured["false_reject"] < 50


def test_a_worse_fit_is_refused(trial_set, cli, tmp_path):
    trial_set(range(40), 5, frames=60)
    pycodec.calibrate("models", "test", "trials.txt", "raw.ubm").save("good.ubm")
    trial_set(range(50, 54), 30, frames=60)
    done = cli(*ARGUMENTS, "--ubm", "good.ubm", "-o", "poor.ubm")
    assert done.status == 2 and "worse" in done.err and "before" in done.out and "after" in done.out
    assert not (tmp_path / "poor.ubm").exists()
    with pytest.raises(pycodec.PycodecError, match="worse"):
        pycodec.calibrate("models", "test", "trials.txt", "good.ubm")


def test_a_household_is_checked_by_recording(trial_set, cli):
    trial_set(range(3), 20)
    assert "by recording" in cli(*ARGUMENTS, "--ubm", "raw.ubm", "-o", "mine.ubm").out


@pytest.mark.parametrize(
    ("before", "after", "is_worse"),
    [
        ((1, 60), (0, 98), True),
        ((20, 3), (1, 40), False),
        ((20, 3), (25, 1), True),
        ((0, 60), (1.5, 20), False),
        ((0, 100), (6, 0), True),
    ],
)
def test_false_accepts_come_first(before, after, is_worse):
    report = pycodec.CalibrationReport(11, 100, 5, True, ErrorRates(*before), ErrorRates(*after))
    assert report.is_worse == is_worse
