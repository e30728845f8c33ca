"""Each argument of a command is spoilt in turn. Any exception that escapes fails the test."""

import os
import shutil
import sys
import warnings
from pathlib import Path

import pytest

from pycodec.store.ubms import BUNDLED_UBMS
from tests.cli.workspace import fill

COMMANDS = [
    "verify models/ann.spk test/t0.wav --ubm a.ubm --false-accept 0.01 --channel 1 --name ann",
    "enroll enroll/ann.wav -o new.spk --bytes 255 --relevance 16 --ubm a.ubm",
    "enroll enroll/ann.wav -o new.spk --bits 3 --max-components 8 --epsilon 0.01",
    "enroll enroll/ann.wav -o new.spk --bits 3 --alone 4",
    "enroll --each enroll -o new --jobs=1",
    "train enroll -o new.ubm --components 2 --seed 0 --checkpoint new.npz --jobs=1",
    "train enroll -o new.ubm --components=2 --simulate=1 --feature-mapping 2 --jobs=1",
    "encode models/ann.spk -o new.spk --bits 3 --epsilon 0.01",
    "decode models/ann.spk -o new.npz --name ann",
    "convert a.ubm -o new.ubm --priors-from models",
    "info models/ann.spk",
    "score --models models --audio test --trials trials.txt -o new.txt --jobs=1",
    "calibrate --models models --audio test --trials trials.txt -o new.ubm --jobs=1",
    "eval scores.txt --trials trials.txt --p-target 0.01 --c-miss 1 --c-fa 1 --ubm a.ubm",
    "eval scores.txt --trials trials.txt --threshold 0 --utt2spk utt2spk",
    "sweep . --trials trials.txt --bytes 255 --seed 0 --impostors 1 --false-accept 0.01 --jobs=1",
    "bank add new.bank models/ann.spk --name ann",
    "bank remove a.bank ann",
    "bank list a.bank",
    "identify a.bank test/t0.wav --false-accept 0.01 --top 1",
    "image models -o new.hex --address 0 --sector 1024 --room 4096 --table 3 --capacity 1000000",
    "image models -o new.h --symbol name",
    "image models -o new.uf2 --address 0 --family 0x1",
    "sdk new",
]
NUMBERS = ["", "0", "-1", "0.5", "nan", "inf", "1e-320", "1e300", "9" * 30, "9" * 400]
PATHS = [
    *("", "missing", "missing/a", "empty", "junk", "hollow", "loop", "junk/a", "x" * 300),
    *(os.fsdecode(b"\xff"), "a.ubm", "a.bank", "models/bo.spk", "test/t1.wav", "trials.txt", "enroll"),
]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    fill(folder)
    shutil.copy(BUNDLED_UBMS[0], folder / "a.ubm")
    (folder / "empty").touch()
    (folder / "junk").write_bytes(bytes(range(256)))
    (folder / "hollow").mkdir()
    (folder / "loop").symlink_to("loop")
    (folder / "scores.txt").write_text("ann t0 1\nbo t0 0\nann t1 0\nbo t1 1\n")
    (folder / "utt2spk").write_text("t0 ann\nt1 bo\n")
    return folder


def spoilt(words):
    for at in range(2 if words[0] == "bank" else 1, len(words)):
        if not words[at].startswith("-"):
            for value in NUMBERS if words[at][0].isdigit() else PATHS:
                yield [*words[:at], value, *words[at + 1 :]]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_bad_argument_raises(filled, tmp_path, monkeypatch, cli, command):
    monkeypatch.chdir(shutil.copytree(filled, tmp_path / "here", symlinks=True))
    assert cli("bank", "add", "a.bank", "models").status == 0
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # as they are in a process of its own
    kept, escaped = set(Path().iterdir()), []
    for words in spoilt(command.split()):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                outcome = cli(*words)
            assert outcome.status in (0, 1) or (outcome.status == 2 and "error" in outcome.err)
        except Exception as error:
            escaped.append(f"{ascii(words)[:150]}: {error!r:.150}")
        for path in set(Path().iterdir()) - kept:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert not escaped, "\n".join(escaped)
