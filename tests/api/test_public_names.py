import builtins
import pickle
import re
from pathlib import Path

import pytest

import pycodec
from tests.audio.recordings import ENROLMENT, GENUINE, pcm, save

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = """\
import pycodec
data: bytes = pycodec.enroll("a.wav", "x.ubm", size=255)
pycodec.verify(data, "b.wav", pycodec.train("speakers", rate=16000, rasta=True))
pycodec.verfy(data, "b.wav")
pycodec.enroll("a.wav", sise=255)
pycodec.Enroller(8000, size="small")
"""


def test_a_type_checker_finds_misspelt_names_and_keywords(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.chdir(ROOT)
    (tmp_path / "program.py").write_text(PROGRAM)
    report, _, _ = mypy.run(["--strict", str(tmp_path / "program.py")])
    errors = re.findall(r"program.py:(\d+): error: .*\[(.*)\]$", report, re.MULTILINE)
    assert errors == [("4", "attr-defined"), ("5", "call-arg"), ("6", "arg-type")], report


def test_every_exported_name_is_found():
    assert sorted(pycodec.__all__) == sorted(pycodec._HOMES)
    for name in pycodec.__all__:
        assert getattr(pycodec, name).__name__ == name


def test_every_error_that_the_manual_names_is_exported():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    named = set(re.findall(r"\b[A-Z]\w+Error\b", manual))
    assert "TooLittleSpeechError" in named
    assert named - set(dir(builtins)) <= set(pycodec.__all__)


def test_a_ubm_may_be_given_by_its_path(tmp_path):
    other = pycodec.Ubm.default().with_sections(FMAP=bytes(4 * pycodec.Ubm.default().means.size))
    path = str(tmp_path / "x.ubm")
    other.save(path)
    data = pycodec.enroll(GENUINE, path)
    assert pycodec.verify(data, GENUINE, path) == pycodec.verify(data, GENUINE, other)
    with pycodec.Bank(tmp_path / "a.bank", path, create=True) as bank:
        bank.add({"alice": data})
        assert pycodec.identify(bank, GENUINE, path).name == "alice"
    with pytest.raises(pycodec.WrongUbmError):
        pycodec.verify(data, GENUINE)


def test_a_ubm_keeps_its_methods_through_pickle():
    assert isinstance(pickle.loads(pickle.dumps(pycodec.Ubm.default())), pycodec.Ubm)


def test_train_takes_the_front_end_options_of_the_command(tmp_path):
    wide = save(tmp_path / "wide.wav", pcm(ENROLMENT), 16000)
    ubm = pycodec.train(wide, components=4, rate=16000, rasta=True, normalise="none", detect=False, jobs=1)
    assert isinstance(ubm, pycodec.Ubm)
    assert ubm.frontend == pycodec.FrontEnd(16000, high_hz=7800, rasta=True, normalise=0, detect=False)
    with pytest.raises(pycodec.PycodecError, match="normalise must be one of"):
        pycodec.train(ENROLMENT, normalise="median")
