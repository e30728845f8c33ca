"""A few steps of the networks' training, on the demo voice at several speeds."""

import numpy as np
import pytest

import pycodec
from pycodec.corpus.listing import find_utterances
from pycodec.errors import PycodecError
from pycodec.format.sections import NETWORK_SECTIONS
from pycodec.support.workers import open_workers
from tests.audio import sounds
from tests.audio.recordings import ENROLMENT, pcm, save

torch = pytest.importorskip("torch")
from pycodec.training.networks import export, fitting, gate, voice  # noqa: E402
from pycodec.training.networks.pool import log_bands, open_pool  # noqa: E402
from pycodec.training.networks.teacher import Teacher, open_targets  # noqa: E402
from pycodec.training.networks.whitening import sample_vectors, whitening  # noqa: E402


def test_trained_networks_fill_the_bundled_sections(tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "_MADE_UP_SOUNDS", 20)
    for speaker, take in np.ndindex(16, 2):
        samples = pcm(ENROLMENT, 6200 + 250 * speaker)[40000 * take :][:40000]
        save(tmp_path / f"speech/s{speaker}/{take}.wav", samples)
    noises = [log_bands(1000 * sounds.noise(np.random.default_rng(0), 10), sounds.RATE)]
    with open_workers(1) as workers:
        utterances = find_utterances([tmp_path / "speech"])
        pool = open_pool(tmp_path, utterances, workers)
        targets = open_targets(tmp_path, Teacher(), utterances, workers)
    finder = gate.train(pool, noises, 30, tmp_path / "gate.pt")
    network = voice.train(pool, noises, targets, 30, tmp_path / "voice.pt")
    sections = export.sections(finder, network, *whitening(sample_vectors(network, pool)))
    bundled = pycodec.Ubm.default().sections
    assert {tag: len(data) for tag, data in sections.items()} == {
        tag: len(bundled[tag]) for tag in NETWORK_SECTIONS
    }


def fit_line(checkpoint, steps, stop_at=None):
    """Returns the slope that was learnt, and the batches drawn."""
    line = torch.nn.Linear(1, 1)
    drawn = []

    def loss():
        if len(drawn) == stop_at:
            raise KeyboardInterrupt
        drawn.append(torch.randn(32, 1))
        return (line(drawn[-1]) - 2 * drawn[-1]).square().mean()

    fitting.fit(line, loss, steps, 0.05, checkpoint)
    return line.weight.item(), len(drawn)


def test_an_interrupted_run_resumes_from_its_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_STEPS_A_CHECKPOINT", 100)
    with pytest.raises(KeyboardInterrupt):
        fit_line(tmp_path / "line.pt", 600, stop_at=450)
    slope, batches = fit_line(tmp_path / "line.pt", 600)
    assert batches == 200 and slope == pytest.approx(2, abs=0.1)
    with pytest.raises(PycodecError, match="600 steps, not 700"):
        fit_line(tmp_path / "line.pt", 700)
