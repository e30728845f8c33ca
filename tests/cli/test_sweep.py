"""These run on features drawn from known mixtures, so that no bundled UBM's accuracy matters."""

import base64
import csv
import json
import os
import shutil
import sys
import tracemalloc
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from pycodec import Gmm, Ubm
from pycodec.evaluate import sweep as sweeps
from pycodec.evaluate.sweep_sets import open_set
from pycodec.parallel import Workers
from pycodec.pipeline.recording import Recording

SPEAKERS, GAUSSIANS, DIMENSIONS = 6, 32, 8


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("sweep"), np.random.default_rng(0)
    means = random.normal(0, 3, (GAUSSIANS, DIMENSIONS))
    Ubm.from_gmm(Gmm(np.full(GAUSSIANS, 1 / GAUSSIANS), means, np.ones_like(means))).save(root / "x.ubm")
    for speaker in range(SPEAKERS):
        own = means + random.normal(0, 0.1, means.shape)
        for take in range(4):
            frames = own[random.integers(GAUSSIANS, size=400)] + random.normal(size=(400, DIMENSIONS))
            listed = f"set/test/s{speaker}-{take}.npy" if take else f"set/enroll/s{speaker}.npy"
            for path in root / listed, root / f"people/s{speaker}/{take}.npy":
                path.parent.mkdir(parents=True, exist_ok=True)
                np.save(path, frames.astype(np.float32))
    pairs = [(m, s, take) for m in range(SPEAKERS) for s in range(SPEAKERS) for take in (1, 2, 3)]
    lines = [f"s{m} s{s}-{take} {'non' * (m != s)}target\n" for m, s, take in pairs]
    (root / "set/trials.txt").write_text("".join(lines))
    return root


@pytest.fixture
def here(world, tmp_path, monkeypatch):
    shutil.copytree(world, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def sweep(cli, here):
    return lambda folder, *options: cli("sweep", folder, "--ubm", "x.ubm", "-j", 1, *options)


@pytest.fixture
def no_matplotlib(monkeypatch):
    for name in "matplotlib", "matplotlib.style", "matplotlib.figure":
        monkeypatch.setitem(sys.modules, name, None)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_it_gives_what_enroll_score_and_eval_give(sweep, cli, here):
    rows = sweep("set", "--bytes", 128, "--bits", 1, "--json").json["settings"]
    scores, common = [], ("--ubm", "x.ubm", "-j", 1, "--force")
    for row, codec in zip(rows, (["--float"], ["--bytes", 128], ["--bits", 1]), strict=True):
        cli("enroll", "--each", "set/enroll", "-o", "models", *codec, *common)
        cli(
            "score",
            "--models",
            "models",
            "--audio",
            "set/test",
            "--trials",
            "set/trials.txt",
            "-o",
            "s",
            *common,
        )
        facts = cli("eval", "s", "--trials", "set/trials.txt", "--ubm", "x.ubm", "--json").json
        for name in "eer", "min_dcf", "cllr", "false_accept", "false_reject", "intervals":
            assert row[name] == facts[name]
        scores.append(np.loadtxt("s", usecols=2))
        assert row["bytes"] == np.mean([path.stat().st_size for path in (here / "models").iterdir()])
        assert row["correlation"] == pytest.approx(np.corrcoef(scores[0], scores[-1])[0, 1])
    assert 0 < rows[2]["eer"] < 40


def test_the_grid(sweep):
    def labels(*options):
        return [row["setting"] for row in sweep("set", "--json", *options).json["settings"]]

    assert {"float", "255 bytes", "512 bytes", "1 bit", "3 bits, max 12"} < set(labels())
    chosen = labels("--bits", 2, 2, "--max-components", 4, "all", "--bits", 1)
    assert chosen == ["float", "2 bits, max 4", "1 bit, max 4", "2 bits", "1 bit"]


def test_results_do_not_depend_on_the_cores(sweep):
    assert sweep("people", "--bits", 2, "--json").json == sweep("people", "--bits", 2, "--json", "-j", 2).json


def test_each_recording_is_read_once(sweep, monkeypatch):
    read, original = [], Recording._stored
    monkeypatch.setattr(Recording, "_stored", lambda self: read.append(str(self)) or original(self))
    assert sweep("set", "--bits", 1, 2).status == 0
    assert len(read) == len(set(read)) == 4 * SPEAKERS


def test_memory_does_not_grow_with_the_tests(here, monkeypatch):
    monkeypatch.setattr(sweeps, "_MOST_SEGMENTS_A_CHUNK", 4)
    monkeypatch.setattr(sweeps, "summarize", lambda *_, **__: None)  # its fixed tables would hide the frames
    frames, peaks = np.tile(np.load("set/test/s0-1.npy"), (10, 1)), []
    np.save("long.npy", frames)
    for count in 10, 10, 110:
        for at in range(count):
            (here / f"set/test/t{at}.npy").unlink(missing_ok=True)
            os.link("long.npy", f"set/test/t{at}.npy")
        (here / "list").write_text("".join(f"s0 t{at} {at % 2}\n" for at in range(count)))
        trial_set = open_set("set", pytest.fail, here / "list")
        tracemalloc.start()
        sweeps.sweep(Ubm.load("x.ubm"), trial_set, [], Workers(), pytest.fail)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 10 * frames.nbytes


def test_bad_files_are_named_and_listed_trials_count_as_rejections(sweep, here):
    (here / "set/test/s1-1.npy").write_bytes(b"\x93NUMPY broken")
    (here / "set/test/s2-1.npy").unlink()
    (here / "set/enroll/s3.npy").unlink()
    outcome = sweep("set", "--bits", 3, "--json")
    assert (outcome.status, len(outcome.json["errors"])) == (2, 3)
    assert all(name in outcome.err for name in ("s1-1.npy", "'s2-1'", "the model 's3'"))
    assert (outcome.json["trials"], outcome.json["missing"]) == (108, 18 + 2 * 5)


def test_a_bad_file_costs_drawn_trials_only_its_own(sweep, here):
    drawn = open_set("people", pytest.fail)
    for source in drawn.tests[0], drawn.enrolments[1][0]:
        np.save(source.path, np.zeros((400, 3), np.float32))
    outcome = sweep("people", "--bits", 3, "--json")
    assert (outcome.status, len(outcome.json["errors"])) == (2, 2)
    assert [outcome.json[name] for name in ("trials", "missing", "left_out")] == [66, 0, 6]


def test_too_little_speech_is_a_rejection_and_no_fault(sweep):
    np.save("set/test/s0-1.npy", np.load("set/test/s0-1.npy")[:5])
    outcome = sweep("set", "--bits", 3)
    assert outcome.status == 0
    assert "s0-1.npy: too little speech" in outcome.err
    assert "6 without a score" in outcome.out


def test_the_files_agree_and_names_stay_text(sweep, here):
    pytest.importorskip("matplotlib")
    name = "=1+1 <b>$\\x$ &amp; 声"
    (here / "set").rename(name)
    np.save(f"{name}/test/<i>.npy", np.zeros((1, DIMENSIONS), np.float32))
    with (here / name / "trials.txt").open("a") as trials:
        trials.write("s0 <i> target\n")
    printed = sweep(name, "--bytes", 128, "--bits", 2, "-o", "out", "--json").json
    assert json.loads((here / "out/sweep.json").read_text()) == printed
    rows = list(csv.DictReader((here / "out/sweep.csv").read_text().splitlines()))
    assert [float(row["eer"]) for row in rows] == [row["eer"] for row in printed["settings"]]
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row.values())
    page = Page(here / "out/report.html")
    assert (
        name in page.text and "<i>.npy" in page.text and f"{printed['settings'][2]['eer']:.2f}" in page.text
    )
    assert not page.tags & {"b", "i", "script", "link"}
    assert len(page.links) == 1 + 2 + 3  # sizes, a DET plot for each codec, and the scores of each setting
    for link in page.links:
        picture = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(picture).tag.endswith("svg")


def test_only_the_plots_need_matplotlib(sweep, here, no_matplotlib):
    outcome = sweep("set", "--bits", 2, "-o", "out")
    assert outcome.status == 0 and "2 bits" in outcome.out and "'plot' extra" in outcome.err
    assert all("2 bits" in (here / "out" / name).read_text() for name in ("sweep.csv", "sweep.json"))
    page = Page(here / "out/report.html")
    assert "2 bits" in page.text and not page.links


def test_two_speakers_give_a_report_without_intervals(sweep, here):
    for speaker in range(2, SPEAKERS):
        shutil.rmtree(here / f"people/s{speaker}")
    outcome = sweep("people", "--bits", 2, "-o", "out")
    assert outcome.status == 0 and "Intervals need at least" in outcome.out
    assert json.loads((here / "out/sweep.json").read_text())["settings"][0]["eer_low"] is None


def test_outputs_are_replaced_only_with_force(sweep, here, no_matplotlib):
    (here / "out").mkdir()
    (here / "out/report.html").write_text("mine")
    outcome = sweep("set", "--bits", 2, "-o", "out")
    assert outcome.status == 2 and "--force" in outcome.err
    assert [path.read_text() for path in (here / "out").iterdir()] == ["mine"]
    assert sweep("set", "--bits", 2, "-o", "out", "--force").status == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent"], "No such file"),
        (["set/trials.txt"], "is a file"),
        (["set/test"], "one of them with two recordings"),
        (["people", "--trials", "set/trials.txt"], "none of the trials could be scored"),
        (["people", "--impostors", 0], "at least one impostor"),
        (["set", "--bits", 17], "bits must be"),
        (["set", "--bytes", 5], "at least"),
        (["set", "--max-components", 5], "go with a number of bits"),
        (["set", "--false-accept", 2], "false-accept rate"),
    ],
)
def test_refusals_name_the_cause(sweep, words, cause):
    outcome = sweep(*words)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_trial_set_without_its_list_is_not_taken_for_two_speakers(sweep, here):
    (here / "set/trials.txt").rename("list")
    assert "--trials" in sweep("set").err
    assert sweep("set", "--trials", "list", "--bits", 1, "--json").json["targets"] == 18
