"""Whole processes: start-up, and two cores against one."""

import os
import shutil
import subprocess
import sys
import wave
from itertools import product
from pathlib import Path

import pytest

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

PYCODEC = Path(sys.executable).with_name("pycodec")
VERIFY = "pycodec verify, 5 s"
# Each said under 1.5 s that the telephone2003 detector passes, so neither can enrol.
TOO_BRIEF = "ls403", "ls5561"


def run(*words):
    assert subprocess.run(words, capture_output=True).returncode in (0, 1)


def test_verify(race, speech, tmp_path):
    path = min((speech / "long/enroll").iterdir())
    (tmp_path / "a.spk").write_bytes(pycodec.enroll(path))
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(PcmReader(AudioFile(str(path)), 16000).read()[:80000].tobytes())
    race(VERIFY, "pycodec", lambda: run(PYCODEC, "verify", tmp_path / "a.spk", tmp_path / "a.wav"), rounds=25)


def test_import_numpy(race):
    race(VERIFY, "import numpy", lambda: run(sys.executable, "-c", "import numpy"), rounds=25)


@pytest.fixture(scope="module")
def batches(speech, ubm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("batches")
    ubm.save(folder / "t.ubm")
    shutil.copytree(speech / "background", folder / "speakers", ignore=shutil.ignore_patterns(*TOO_BRIEF))
    common = ["--ubm", folder / "t.ubm", "--force"]
    enrol = [
        "enroll",
        "--each",
        speech / "long/enroll",
        folder / "speakers",
        "--bits",
        "3",
        "--max-components",
        "768",
    ]
    trials = ["--audio", speech / "long/test", "--trials", speech / "long/trials.txt"]
    pairs = product(sorted((speech / "long/enroll").iterdir()), sorted((speech / "background").glob("*/*")))
    (folder / "more.txt").write_text("".join(f"{model.stem} {test.stem}\n" for model, test in pairs))
    more = ["--audio", speech / "background", "--trials", folder / "more.txt"]
    score = ["score", "--models", folder / "models", *common, "-o", folder / "scores.txt"]
    commands = {
        "enroll": [*enrol, *common, "-o", folder / "models"],
        "score 16,000 trials": [*score, *trials],
        "score 90,000 trials": [*score, *more],
        "train": [
            "train",
            speech / "background",
            "--preset",
            "telephone2003",
            "--force",
            "-o",
            folder / "new.ubm",
        ],
    }
    run(PYCODEC, *commands["enroll"])
    return commands


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")
@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("verb", ["enroll", "score 16,000 trials", "score 90,000 trials", "train"])
def test_cores(race, batches, verb, jobs):
    contender, rounds = "pycodec" if jobs == "2" else "one core", 1 if verb == "train" else 3
    race(
        f"pycodec {verb}, two cores",
        contender,
        lambda: run(PYCODEC, *batches[verb], "--jobs", jobs),
        rounds=rounds,
    )
