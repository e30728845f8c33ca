"""`train` on audio gives a version 2 UBM, on the bundled networks."""

import subprocess
import sys

import numpy as np
import pytest

import pycodec
from pycodec.codec.speaker import describe
from pycodec.format.sections import NETWORK_SECTIONS
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, pcm, save

# An entry of None makes any import of torch fail, installed or not.
WITHOUT_TORCH = (
    "import sys; sys.modules['torch'] = None; from pycodec.cli import main; sys.exit(main(sys.argv[1:]))"
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Played at another speed, the demo voice stands in for another person."""
    folder = tmp_path_factory.mktemp("trained")
    for speaker, take in np.ndindex(8, 3):
        samples = pcm(ENROLMENT, 6200 + 500 * speaker)[40000 * take :][:40000]
        save(folder / f"speech/s{speaker}/{take}.wav", samples)
    words = "train", "speech", "--components", "16", "-j", "1", "-o", "own.ubm"
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *words], cwd=folder, check=True)
    return pycodec.Ubm.load(folder / "own.ubm")


def test_it_has_the_bundled_networks_and_its_own_gaussians(trained):
    bundled = pycodec.Ubm.default()
    assert (trained.version, trained.components) == (2, 16) and trained.id != bundled.id
    assert all(trained.sections[tag] == bundled.sections[tag] for tag in NETWORK_SECTIONS)


def test_its_voiceprints_tell_the_demo_voices_apart(trained):
    data = pycodec.enroll(ENROLMENT, trained)
    assert describe(data)["version"] == 2
    owner, other = (pycodec.verify(data, clip, trained, threshold=0) for clip in (GENUINE, IMPOSTOR))
    assert owner.score > other.score and owner.llr > other.llr
