"""The frozen UBM and speaker files in formats/vectors."""

import json
from functools import cache
from pathlib import Path

from pycodec import Ubm

FOLDER = Path(__file__).resolve().parents[2] / "formats/vectors"
VOICEPRINTS = FOLDER / "voiceprints"


@cache
def expected():
    return json.loads((FOLDER / "expected.json").read_text())


def names(pattern):
    return [name for name in expected() if Path(name).match(pattern)]


def read(name):
    return (FOLDER / name).read_bytes()


@cache
def ubm_of(speaker):
    return Ubm.load(FOLDER / expected()[speaker]["ubm"])
