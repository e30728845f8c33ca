import pickle
import re
from pathlib import Path

import pycodec
from pycodec.cli.remedies import ADVICE, explain
from pycodec.errors import Remedy


def test_every_remedy_has_its_advice():
    assert set(ADVICE) == set(Remedy)


def test_the_command_adds_the_flag_to_an_error_from_a_worker():
    error = pickle.loads(pickle.dumps(pycodec.WrongUbmError("another UBM", remedy=Remedy.NAME_THE_UBM)))
    assert str(error) == "another UBM"
    assert explain(error) == "another UBM; pass that one with --ubm"


def test_the_library_spells_no_flag():
    package = Path(pycodec.__file__).parent
    commands = {*package.glob("cli/*.py"), *package.rglob("__main__.py")}
    library = set(package.rglob("*.py")) - commands
    flags = {flag for path in library for flag in re.findall(r"--[a-z]+", path.read_text())}
    assert flags == {"--interpreter"}  # which is gdb's
