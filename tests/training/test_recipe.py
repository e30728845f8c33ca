"""Training on made-up features, in which the speaker and the channel are known."""

import numpy as np
import pytest

import pycodec
from pycodec.evaluate.metrics import eer

COMPONENTS, DIMENSIONS = 16, 12
_RANDOM = np.random.default_rng(0)
CENTRES = _RANDOM.normal(0, 4, (COMPONENTS, DIMENSIONS))
CHANNELS = _RANDOM.normal(0, 0.3, (3, COMPONENTS, DIMENSIONS))


def recording(speaker, take, count=1500):
    voice = np.random.default_rng(speaker).normal(0, 0.12, CENTRES.shape)
    random = np.random.default_rng([speaker, take])
    means = CENTRES + voice + np.tensordot(random.normal(size=3), CHANNELS, 1)
    return random.normal(means[random.integers(COMPONENTS, size=count)]).astype(np.float32)


def corpus(folder, speakers, takes):
    for speaker in speakers:
        (folder / f"s{speaker}").mkdir(parents=True)
        for take in takes:
            np.save(folder / f"s{speaker}/{speaker}-{take}.npy", recording(speaker, take))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return corpus(tmp_path_factory.mktemp("corpus"), range(1, 101), range(3))


@pytest.fixture(scope="module")
def ubm(folder):
    return pycodec.train(folder, components=COMPONENTS, jobs=1)


def fresh_scores(ubm, **options):
    speakers = range(200, 240)
    scorer = pycodec.Scorer(ubm, [pycodec.enroll(recording(one, 0), ubm, **options) for one in speakers])
    scores = np.array([scorer.scores(recording(one, 1, 400)).score for one in speakers])
    return scores.ravel(), np.eye(len(speakers), dtype=bool).ravel()


def test_compensation_removes_the_channel(ubm):
    assert eer(*fresh_scores(ubm)) < 5 and eer(*fresh_scores(ubm, compensate=False)) > 20


def test_the_threshold_holds_for_new_speakers(ubm):
    scores, is_target = fresh_scores(ubm)
    assert (scores[~is_target] >= ubm.threshold()).mean() <= 0.02
    assert (scores[is_target] >= ubm.threshold()).mean() >= 0.8
    assert ubm.threshold(0.001) > ubm.threshold() > ubm.threshold(0.1)


def test_the_file_does_not_depend_on_the_workers(ubm, folder):
    assert pycodec.train(folder, components=COMPONENTS, jobs=2).data == ubm.data


def test_a_papers_preset_is_plain_and_raw(folder):
    ubm = pycodec.train(folder, "limited-data", components=COMPONENTS, jobs=1)
    frames = recording(200, 0)
    data = pycodec.enroll(frames, ubm, bits=4)
    assert np.allclose(
        pycodec.decode(data, ubm).means,
        pycodec.decode(pycodec.encode(pycodec.adapt(ubm, frames), ubm, bits=4), ubm).means,
    )
    decision = pycodec.verify(data, recording(200, 1), ubm)
    assert decision.score == decision.llr


def test_a_few_speakers_give_a_ubm_and_a_warning_of_what_it_lacks(cli, tmp_path):
    done = cli(
        "train", corpus(tmp_path / "few", [1, 2], [0]), "--components", 8, "-o", tmp_path / "a.ubm", "-j", 1
    )
    assert done.status == 0 and "too few speakers to calibrate" in done.out
    assert len(pycodec.enroll(recording(3, 0), pycodec.Ubm.load(tmp_path / "a.ubm"))) <= 512


def test_calibrate_bounds_the_false_accepts_and_keeps_models_valid(cli, ubm, tmp_path):
    speakers, old, new = range(300, 330), tmp_path / "old.ubm", tmp_path / "new.ubm"
    ubm.save(old)
    lines = [f"s{a} {b}-1 {'target' if a == b else 'nontarget'}\n" for a in speakers for b in speakers]
    (tmp_path / "trials").write_text("".join(lines))
    assert (
        cli(
            "enroll",
            "--each",
            corpus(tmp_path / "e", speakers, [0]),
            "--ubm",
            old,
            "-o",
            tmp_path / "m",
            "-j",
            1,
        ).status
        == 0
    )
    trials = [
        "--models",
        tmp_path / "m",
        "--audio",
        corpus(tmp_path / "t", speakers, [1]),
        "--trials",
        tmp_path / "trials",
        "-j",
        1,
    ]
    assert cli("calibrate", *trials, "--ubm", old, "-o", new).status == 0
    assert pycodec.Ubm.load(new).sections["CALB"] != ubm.sections["CALB"]
    assert cli("score", *trials, "--ubm", new, "-o", tmp_path / "scores").status == 0
    found = cli(
        "eval",
        tmp_path / "scores",
        "--trials",
        tmp_path / "trials",
        "--ubm",
        new,
        "--false-accept",
        "12.5%",
        "--json",
    ).json
    assert 1 < found["false_accept"] <= 12.5
