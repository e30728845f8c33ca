"""Awkward speaker names stay themselves from enrolment to every output."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pycodec
from pycodec.support.limits import MAX_NAME_BYTES
from pycodec.support.names import name_of_stem, named_path
from tests.cli.workspace import fill

NAMES = [
    "Zoë O'Neil",
    "李明",
    "مريم",
    'say "hi", then; go',
    "=1+1",
    "<b>&amp;",
    "#1",
    "-o",
    "a\\b",
    "a%2Fb",
    "Dr. No",
    "x'); DROP TABLE speakers;--",
    "$HOME `id` %s ??=",
    "target",
    "007",
    "é" * (MAX_NAME_BYTES // 2),
]


def test_names_survive_every_verb(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert fill(tmp_path, NAMES) == 0
    assert cli("bank", "add", "a.bank", "models").status == 0
    assert sorted(cli("bank", "list", "a.bank").out.splitlines()) == sorted(NAMES)
    for models in "models", "a.bank":
        words = "--models", models, "--audio", "test", "--trials", "trials.txt", "-j", 1
        assert cli("score", *words, "-o", f"{models}.txt", "--json").json["scored"] == 2 * len(NAMES)
        assert cli("image", models, "-o", f"{models}.bin").status == 0
        stored = pycodec.native.CoreImage(Path(f"{models}.bin").read_bytes()).speakers
        assert sorted(name.decode() for name, _ in stored) == sorted(NAMES)
        for name in NAMES:
            assert cli("verify", models, "test/t0.wav", f"--name={name}").status in (0, 1)
    assert Path("models.txt").read_bytes() == Path("a.bank.txt").read_bytes()
    evaluated = cli("eval", "models.txt", "--trials", "trials.txt", "--json")
    assert (evaluated.json["trials"], evaluated.json["eer"], evaluated.err) == (2 * len(NAMES), 0, "")

    Path("enroll/<b>&amp;.wav").write_bytes(b"")
    swept = cli("sweep", ".", "--bytes", 255, "-j", 1, "-o", "report", "--json")
    assert len(swept.json["errors"]) == 1
    page = Path("report/report.html").read_text("utf-8")
    assert "&lt;b&gt;&amp;amp;" in page and "<b>&amp;" not in page


@pytest.mark.parametrize("name", ["x" * (MAX_NAME_BYTES + 1), "two\nlines", os.fsdecode(b"caf\xe9")])
def test_a_name_that_cannot_be_kept_fails_alone(tmp_path, cli, name):
    fill(tmp_path)
    (tmp_path / "enroll/bo.wav").rename(tmp_path / f"enroll/{name}.wav")
    outcome = cli("enroll", "--each", tmp_path / "enroll", "-o", tmp_path / "new", "-j", 1)
    assert outcome.status == 2 and "the name" in outcome.err
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["ann.spk"]


@given(st.lists(st.sampled_from(["/", "\\", ".", "..", "%", "2F", "2E", "5C", "25", "a"]), min_size=1))
def test_a_name_stays_in_its_folder_and_can_be_read_back(parts):
    path = named_path("out", name := "".join(parts), ".spk")
    assert path.parent == Path("out") and not path.name.startswith(".")
    assert name_of_stem(path.name.removesuffix(".spk")) == name
