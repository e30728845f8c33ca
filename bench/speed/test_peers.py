"""The headline jobs, on one thread at M=2048 and D=38, beside numpy, scikit-learn and Kaldi."""

import json
import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest

import pycodec
from pycodec.interop.models import write_model
from pycodec.model import em
from pycodec.model.statistics import Statistics

TEST_FRAMES, ENROLMENT_FRAMES = 3000, 12000
SCORING = {
    "score 1 speaker": (1, False),
    "score 1 speaker, every Gaussian": (1, True),
    "score 11 speakers": (11, False),
    "score 1,000 speakers": (1000, False),
}
MAP, EM, CODEC = "MAP on 12,000 frames", "EM pass on 12,000 frames", "Lloyd-Max encode + decode"
FRONT_ENDS = ("front end, 2 min, telephone2003", "front end, 2 min, bundled UBM")


def parameters(gmm):
    return gmm.weights, gmm.means, gmm.variances


def products(ubm, frames):
    """A multiply and an add for x and for x squared, in every dimension of every Gaussian."""
    return 4 * frames * ubm.means.size


@pytest.fixture(scope="module")
def files(ubm, features):
    starts = np.linspace(0, len(features) - 4000, 1000).astype(int)
    models = (pycodec.adapt(ubm, features[start : start + 4000]) for start in starts)
    return [pycodec.encode(model, ubm, bits=3, max_components=768) for model in models]


@pytest.fixture(scope="module")
def samples(read_pcm):
    return read_pcm(120, 8000)


@pytest.mark.parametrize("job", SCORING)
def test_score(race, job, kernel, ubm, files, features, note):
    count, exhaustive = SCORING[job]
    scorer, frames = (
        pycodec.Scorer(ubm, files[:count], exhaustive=exhaustive, threads=1),
        features[:TEST_FRAMES],
    )
    race(job, kernel, lambda: scorer.llr(frames), exhaustive and products(ubm, TEST_FRAMES))
    if count == 1000:
        note(f"{job}, {kernel}: {scorer.nbytes / 1e6:.1f} MB")


@pytest.mark.parametrize("job", SCORING)
def test_score_numpy(race, job, baseline, ubm, files, features, note):
    files, frames = files[: SCORING[job][0]], features[:TEST_FRAMES]
    projected = baseline.project(*parameters(ubm))
    bank = baseline.speaker_bank(
        projected, [baseline.project(*parameters(pycodec.decode(data, ubm))) for data in files]
    )
    llrs = race(job, "numpy", lambda: baseline.top5_llr(frames, projected, bank))
    gap = np.abs(llrs - pycodec.Scorer(ubm, files, exhaustive=SCORING[job][1]).llr(frames)).max()
    note(f"{job}, numpy: {bank.nbytes / 1e6:.1f} MB; the LLRs differ by at most {gap:.4f}")


def test_map(race, kernel, ubm, features):
    race(
        MAP, kernel, lambda: pycodec.adapt(ubm, features[:ENROLMENT_FRAMES]), products(ubm, ENROLMENT_FRAMES)
    )


def test_map_numpy(race, baseline, ubm, features, note):
    frames, projected = features[:ENROLMENT_FRAMES], baseline.project(*parameters(ubm))
    means = race(MAP, "numpy", lambda: baseline.adapt(frames, projected, ubm.means))
    error = np.linalg.norm(pycodec.adapt(ubm, frames).means - means) / np.linalg.norm(means - ubm.means)
    note(f"{MAP}: the shifts differ from numpy's by {error:.2%}")


def em_pass(ubm, frames):
    heard = Statistics.of(ubm.units.records(ubm), ubm.dimensions, ubm.units.quantise(frames), squares=True)
    return heard, em.maximise(heard, ubm.units, 1e-6 * ubm.variances[0], np.random.default_rng(0))


def test_em(race, kernel, ubm, features, note):
    frames = features[:ENROLMENT_FRAMES]
    heard, _ = race(EM, kernel, lambda: em_pass(ubm, frames), products(ubm, ENROLMENT_FRAMES))
    gap = heard.log_likelihood(ubm.units) - ubm.log_likelihood(frames).mean()
    note(f"{EM}, {kernel}: the log-likelihood a frame is {gap:+.4f} from float64's")


def test_em_numpy(race, baseline, ubm, features):
    frames, rows = features[:ENROLMENT_FRAMES], 1 + 2 * ubm.dimensions
    race(EM, "numpy", lambda: baseline.moments(frames, baseline.project(*parameters(ubm)), rows))


@pytest.mark.parametrize("job", ["score 1 speaker", MAP, EM])
def test_scikit_learn(race, job, ubm, features):
    pytest.importorskip("sklearn")
    from pycodec.interop.sklearn import to_sklearn

    mixture, test, frames = to_sklearn(ubm), features[:TEST_FRAMES], features[:ENROLMENT_FRAMES]
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        setattr(mixture, name, getattr(mixture, name).astype(np.float32))
    works = {
        "score 1 speaker": lambda: mixture.score(test) - mixture.score(test),
        MAP: lambda: mixture.predict_proba(frames).T @ frames,
        EM: lambda: mixture.predict_proba(frames).T @ np.hstack([frames, frames * frames]),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        race(job, "scikit-learn", works[job], rounds=3)


@pytest.mark.parametrize("job", FRONT_ENDS)
def test_front_end(race, job, kernel, ubm, samples):
    chosen = ubm if job == FRONT_ENDS[0] else pycodec.Ubm.default()
    race(job, kernel, lambda: chosen.features(samples, 8000))


def test_codec(race, ubm, features):
    model = pycodec.adapt(ubm, features[:ENROLMENT_FRAMES])
    race(
        CODEC, "pycodec", lambda: pycodec.decode(pycodec.encode(model, ubm, bits=3, max_components=768), ubm)
    )


def test_kaldi(timed_elsewhere, ubm, features, samples, tmp_path):
    """Kaldi is given less to do: selection without scoring, statistics without an update, and bare MFCCs."""
    if "KALDI_PREFIX" not in os.environ:
        pytest.skip("set KALDI_PREFIX to a conda environment that has kalpy")
    write_model(tmp_path / "ubm.dubm", ubm)
    np.save(tmp_path / "features.npy", features[:ENROLMENT_FRAMES])
    np.save(tmp_path / "samples.npy", samples.astype(np.float32))
    command = [
        Path(os.environ["KALDI_PREFIX"], "bin/python"),
        Path(__file__).with_name("kaldi_times.py"),
        tmp_path,
    ]
    times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    jobs = {"select": SCORING, "map": [MAP], "em": [EM], "mfcc": FRONT_ENDS, "save_and_load": [CODEC]}
    for name, seconds in times.items():
        for job in jobs[name]:
            timed_elsewhere(job, "Kaldi", seconds)
