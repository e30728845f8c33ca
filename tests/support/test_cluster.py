"""A real Dask scheduler and worker processes, on loopback, whose working folder is not the command's."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pycodec
from pycodec.errors import PycodecError
from pycodec.model.em import Trainer
from pycodec.parallel import open_workers
from pycodec.support import cluster as cluster_module

distributed = pytest.importorskip("distributed")

CLIPS = Path(pycodec.__file__).parent / "data/clips"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workers"))
        with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
            yield cluster.scheduler_address


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch, address):
    """Twelve recordings, by relative paths and commands."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(CLIPS, "audio", ignore=shutil.ignore_patterns("passphrase"))
    places = [
        form.format(path) for form in ("{}", "cat {} |") for path in sorted(Path("audio").glob("*.wav"))
    ]
    Path("data").mkdir()
    Path("data/wav.scp").write_text("".join(f"r{n} {places[n % len(places)]}\n" for n in range(12)))
    Path("trials").write_text("".join(f"r{model} r{test}\n" for model in range(3) for test in range(12)))


def outputs(cli, verb, name, *workers):
    words = {
        "train": "train data --components 8",
        "enroll": "enroll --each data",
        "score": "score --models models --audio data --trials trials",
    }[verb]
    done = cli(*words.split(), "--run-commands", "-o", name, *workers)
    assert done.status == 0, done.err
    return [
        path.read_bytes() for path in (sorted(Path(name).iterdir()) if verb == "enroll" else [Path(name)])
    ]


@pytest.mark.parametrize("verb", ["train", "enroll", "score"])
def test_results_do_not_depend_on_the_workers_even_if_one_is_killed(cli, address, verb):
    if verb == "score":
        outputs(cli, "enroll", "models", "-j", 1)
    alone = outputs(cli, verb, "alone", "-j", 1)
    assert outputs(cli, verb, "three", "-j", 3) == alone
    # The first worker to reach the eighth recording is killed outright. The shell's parent is that worker.
    listing = Path("data/wav.scp")
    fatal = "r7 if mkdir killed; then kill -9 $PPID; fi; "
    listing.write_text(listing.read_text().replace("r7 ", fatal))
    assert outputs(cli, verb, "cluster", "--scheduler", address) == alone
    assert Path("killed").exists()


def test_statistics_of_many_chunks_of_features(cli, address):
    Path("features").mkdir()
    for seed in range(9):
        np.save(f"features/{seed}.npy", np.random.default_rng(seed).normal(seed % 3, 1, (12_000, 4)))
    for name, workers in ("alone", ("-j", 1)), ("cluster", ("--scheduler", address)):
        assert cli("train", "features", "--components", 4, "-o", name, *workers).status == 0
    assert Path("alone").read_bytes() == Path("cluster").read_bytes()


def test_a_bad_file_on_a_worker_is_named_and_the_rest_are_finished(cli, address):
    Path("audio/bad.wav").write_text("not audio")
    done = cli("enroll", "--each", "audio", "-o", "models", "--scheduler", address)
    assert done.status == 2 and "bad.wav" in done.err and len(list(Path("models").iterdir())) == 5


KILLED_AT_THE_FIFTH_PASS = """
import os, sys
from pycodec.cli import main
from pycodec.model.em import Trainer

step = Trainer.step
Trainer.step = lambda *given: step(*given) if given[2] < 4 else os.kill(os.getpid(), 9)
main(sys.argv[1:])
"""


def test_training_resumes_after_a_kill(cli, address, monkeypatch):
    whole = outputs(cli, "train", "whole", "-j", 1)
    words = "train", "data", "--components=8", "--run-commands", "-o", "resumed", "--checkpoint=saved", "-j2"
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_FIFTH_PASS, *words], capture_output=True)
    assert killed.returncode == -signal.SIGKILL and not Path("resumed").exists()
    assert "other speech or settings" in cli(*words, "--seed", 1).err
    passes, step = [], Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda *given: passes.append(given[2]) or step(*given))
    assert outputs(cli, "train", "resumed", "--checkpoint", "saved", "--scheduler", address) == whole
    assert passes[0] == 4 and not Path("saved").exists()


def test_a_scheduler_that_is_not_there(cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        done = cli("enroll", "--each", "audio", "-o", "models", "--scheduler", address)
    assert done.status == 2 and f"{address}: cannot reach" in done.err


def test_a_scheduler_that_stops(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:

        def tasks():
            yield from range(2)
            cluster.close()

        with (
            pytest.raises(PycodecError, match="scheduler"),
            open_workers(1, cluster.scheduler_address) as workers,
        ):
            list(workers.stream(abs, tasks()))


def test_a_scheduler_that_drops_a_fetch(address, monkeypatch):
    async def dropped(*_, **__):
        raise distributed.comm.CommClosedError

    monkeypatch.setattr(distributed.Client, "_gather_remote", dropped)
    with pytest.raises(PycodecError, match="scheduler"), open_workers(1, address) as workers:
        list(workers.map(abs, [1, 2]))


def test_a_local_worker_that_dies_is_an_error():
    with pytest.raises(PycodecError, match="worker process died"), open_workers(2, processes=True) as workers:
        list(workers.map(os._exit, [1, 1]))
