import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from pycodec.cli import main

# As the command does, before numpy loads: BLAS threads would compete with the workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Real speech and other toolkits' files, which are kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "speech").is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return folder


@pytest.fixture(scope="session")
def version1():
    """The bundled UBM of format version 1."""
    from tests.audio.recordings import version1_ubm

    return version1_ubm()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
