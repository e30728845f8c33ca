import runpy
import sys
from pathlib import Path

import pytest

import pycodec


def test_the_version(cli):
    outcome = cli("--version")
    assert (outcome.status, outcome.out) == (0, f"pycodec {pycodec.__version__}\n")


def test_windows_is_told_which_platforms_work(cli, monkeypatch):
    pytest.importorskip("setuptools.command.build_py")
    monkeypatch.chdir(Path(__file__).resolve().parents[2])
    monkeypatch.setattr(sys, "platform", "win32")
    outcome = cli("demo")
    assert outcome.status == 2 and "Linux and macOS" in outcome.err
    with pytest.raises(SystemExit, match="Linux and macOS"):
        runpy.run_path("setup.py")
