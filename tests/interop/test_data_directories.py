"""Kaldi data directories, through the command."""

import shutil
from pathlib import Path

import pytest

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.corpus.listing import find_utterances

LISTS = {
    "wav.scp": "rec1 audio/long one.wav\nrec2 audio/short.wav\n",
    "segments": "a-1 rec1 0 6.5\na-2 rec1 8 14\nb-1 rec2 0.0 -1\n",
    "utt2spk": "a-1 alice\na-2 alice\nb-1 bob\n",
}
ENROL = "enroll", "--each", "data", "-j", 1, "-o", "models"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch, clips):
    monkeypatch.chdir(tmp_path)
    for name in "data", "audio":
        Path(name).mkdir()
    shutil.copy(clips / "ljspeech-enroll.wav", "audio/long one.wav")
    shutil.copy(clips / "cori-test1.wav", "audio/short.wav")
    for name, text in LISTS.items():
        Path("data", name).write_text(text)


def assert_enrolled():
    spans = [AudioFile("audio/long one.wav", span=span) for span in ((0, 6.5), (8, 14))]
    assert {path.name: path.read_bytes() for path in Path("models").iterdir()} == {
        "alice.spk": pycodec.enroll(spans),
        "bob.spk": pycodec.enroll("audio/short.wav"),
    }


def test_enrol_score_and_train(cli):
    assert cli(*ENROL).status == 0
    assert_enrolled()
    Path("trials").write_text("alice a-2\nalice b-1\n")
    assert cli("score", "--models", "models", "--audio", "data", "--trials", "trials", "-o", "s").status == 0
    own, other = (float(line.split()[2]) for line in Path("s").read_text().splitlines())
    assert own > other
    assert cli("train", "data", "--components", 2, "-j", 1, "-o", "x.ubm", "--json").json["speakers"] == 2


def test_commands_run_only_when_allowed(cli):
    Path("data/wav.scp").write_text(
        "rec1 cat 'audio/long one.wav' |\nrec2 touch ran; cat audio/short.wav |\n"
    )
    for words in ENROL, ("train", "data", "-o", "x.ubm"):
        assert "line 1 is a shell command; pass --run-commands" in cli(*words).err
    assert not Path("ran").exists()
    assert cli(*ENROL, "--run-commands").status == 0 and Path("ran").exists()
    assert_enrolled()


@pytest.mark.parametrize("place", ["audio/missing.wav", "false |"])
def test_one_bad_recording_spoils_only_its_speaker(cli, place):
    Path("data/wav.scp").write_text(f"rec1 {place}\nrec2 audio/short.wav\n")
    done = cli(*ENROL, "--run-commands")
    assert done.status == 2 and place.split()[0] in done.err
    assert [path.name for path in Path("models").iterdir()] == ["bob.spk"]


@pytest.mark.parametrize("form", ["\ufeff{}", "{}\n\n", "# a note\n{}"])
@pytest.mark.parametrize("separator", ["\t", ",", ";", "   "])
def test_lists_as_people_save_them(form, separator):
    clean = find_utterances(["data"])
    for name, text in LISTS.items():
        text = text.replace(" ", separator).replace(f"long{separator}one", "long one")
        Path("data", name).write_bytes(form.format(text).replace("\n", "\r\n").encode())
    assert find_utterances(["data"]) == clean


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("segments", "c-1 rec9 0 1", "segments: line 4: the recording 'rec9'"),
        ("segments", "c-1 rec1 3 2", "segments: line 4: a segment cannot run"),
        ("segments", "c-1 rec1 0 1", "utt2spk: gives no speaker for 'c-1'"),
        ("utt2spk", "a-1 bob", "utt2spk: line 4: 'a-1' is also on line 1"),
        ("utt2spk", "c-1 alice mon", "utt2spk: line 4: expected 'utterance speaker'"),
        ("wav.scp", "rec3", "wav.scp: line 3"),
    ],
)
def test_a_bad_line_is_named(cli, name, line, cause):
    Path("data", name).write_text(f"{LISTS[name]}{line}\n")
    done = cli(*ENROL)
    assert done.status == 2 and cause in done.err


def test_a_header_places_the_columns():
    clean = find_utterances(["data"])
    Path("data/wav.scp").write_text("path\trecording\naudio/long one.wav\trec1\naudio/short.wav\trec2\n")
    assert find_utterances(["data"]) == clean
