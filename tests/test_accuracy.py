"""The published error rates, through the commands, on real speech."""

import shutil

import numpy as np
import pytest

import pycodec
from pycodec.evaluate.scores import join_scores
from pycodec.evaluate.trials import read_trials
from tests.audio.recordings import VERSION1

HARDLY_AUDIBLE = "sc8ea6dec6-e"
# In per cent: the EER, false rejects at the default threshold, and tests refused as not speech.
BOUNDS = {
    "long": (3.4, 24, 0),
    "short": (7.8, 72, 1),
    "voxforge": (6.8, 72, 0),
    "studio": (9.8, 35, 0),
    "phrase": (2.3, 11, 0),
    "words": (8.5, 42, 3),
}


def evaluated(cli, folder, out, *codec, ubm=(), scoring=()):
    """Speakers who could not enrol are counted, and their trials left out."""
    out.mkdir()
    cli("enroll", "--each", folder / "enroll", *codec, *ubm, "-o", out / "models")
    enrolled = {path.stem for path in (out / "models").iterdir()}
    lines = (folder / "trials.txt").read_text().splitlines(keepends=True)
    (out / "trials.txt").write_text("".join(line for line in lines if line.split()[0] in enrolled))
    trials = ["--trials", out / "trials.txt", *ubm]
    scored = cli(
        "score",
        "--models",
        out / "models",
        "--audio",
        folder / "test",
        *trials,
        *scoring,
        "-o",
        out / "scores",
        "--json",
    )
    listed = read_trials(out / "trials.txt")
    largest = max(path.stat().st_size for path in (out / "models").iterdir())
    scores = join_scores(out / "scores", listed).scores
    facts = {"status": scored.status, "bytes": largest, "scores": scores, "impostors": scores[~listed.labels]}
    facts["unenrolled"] = {line.split()[0] for line in lines} - enrolled
    facts["refused_share"] = 100 * len(scored.json["refused"]) / len(listed.segments)
    return cli("eval", out / "scores", *trials, "--json").json | facts


@pytest.mark.parametrize("name", BOUNDS)
def test_the_bundled_ubm(cli, shared, tmp_path, name):
    eer, rejects, refused = BOUNDS[name]
    strict = pycodec.Ubm.default().threshold(0.001)
    for size in 512, 255:
        found = evaluated(cli, shared / "speech" / name, tmp_path / str(size), "--bytes", size)
        assert found["status"] == 0 and found["bytes"] <= size
        assert found["eer"] <= eer and found["refused_share"] <= refused
        assert found["false_accept"] <= 2 and found["false_reject"] <= rejects
        assert found["unenrolled"] <= {HARDLY_AUDIBLE}
        assert np.mean(found["impostors"] >= strict) <= 0.003


@pytest.mark.parametrize("name", ["studio", "phrase"])
def test_version_1_speakers_keep_out_impostors_on_their_microphone(cli, shared, tmp_path, name):
    found = evaluated(cli, shared / "speech" / name, tmp_path / "old", ubm=["--ubm", VERSION1])
    assert found["false_accept"] <= 2 and found["false_reject"] <= 50
    assert found["refused_share"] <= 50


def test_shortlists_cost_little(cli, shared, tmp_path):
    folder, options = shared / "speech/short", {"ubm": ["--ubm", VERSION1]}
    listed = evaluated(cli, folder, tmp_path / "listed", "--no-compensation", **options)
    every = evaluated(
        cli, folder, tmp_path / "every", "--no-compensation", **options, scoring=["--exhaustive"]
    )
    assert listed["eer"] <= every["eer"] + 0.2


def test_a_users_own_ubm_keeps_out_impostors_on_other_microphones(cli, shared, tmp_path):
    speakers = sorted((shared / "speech/background").iterdir())[::4]
    recordings = [path for speaker in speakers for path in speaker.iterdir()]
    for path in recordings:
        copy = tmp_path / "speech" / path.parent.name / path.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    assert cli("train", tmp_path / "speech", "-o", tmp_path / "own.ubm").status == 0
    for name in "studio", "phrase":
        found = evaluated(cli, shared / "speech" / name, tmp_path / name, ubm=["--ubm", tmp_path / "own.ubm"])
        assert found["false_accept"] <= 2 and found["false_reject"] < 90
        assert found["status"] == 0 and found["refused_share"] <= 3 and not found["unenrolled"]


def test_the_2003_system(cli, shared, tmp_path):
    speech, ubm = shared / "speech", ["--ubm", tmp_path / "t.ubm"]
    assert cli("train", speech / "background", "--preset", "telephone2003", "-o", ubm[1]).status == 0
    assert pycodec.Ubm.load(ubm[1]).means.shape == (2048, 38)
    codecs = {
        "float": ["--float"],
        "paper": ["--bits", 3, "--max-components", 768],
        "compact": ["--bytes", 3800],
    }
    exact, paper, compact = (
        evaluated(cli, speech / "long", tmp_path / name, *codec, ubm=ubm) for name, codec in codecs.items()
    )
    for found in exact, paper, compact:
        assert found["status"] == 0 and found["refused_share"] <= 1 and not found["unenrolled"]
    # A plain float implementation of the paper gives 10.6.
    assert paper["bytes"] <= 11504 and paper["eer"] <= min(10.6, exact["eer"] + 0.5)
    likeness = np.corrcoef([exact["scores"], paper["scores"], compact["scores"]])[0]
    # 0.987 is what the paper's setting, three times the size, gives with the lenient detector.
    assert likeness[1] >= 0.99 and likeness[2] >= 0.987
