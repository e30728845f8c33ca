"""Scores for foreign features, against the same top-5 sum in float64."""

import numpy as np
import pytest

from pycodec import Gmm, Scorer, Ubm, adapt, decode, encode, verify
from pycodec.device.image import Image
from pycodec.errors import PycodecError
from pycodec.interop.features import list_features
from pycodec.interop.models import read_model
from pycodec.model.gmm import log_sum


def float_llr(model, ubm, frames):
    background = ubm.joint_log_densities(frames)
    best = np.argsort(-background, 1)[:, :5]
    terms = (np.take_along_axis(joint, best, 1) for joint in (model.joint_log_densities(frames), background))
    return np.subtract(*map(log_sum, terms)).mean()


def check_scores(ubm, model, frames):
    for codec in {"bits": 10}, {"size": 2048}:
        data = encode(model, ubm, **codec)
        expected = pytest.approx(float_llr(decode(data, ubm), ubm, frames), rel=0.01, abs=0.003)
        assert Scorer(ubm, [data]).llr(frames)[0] == expected
        assert verify(data, frames, ubm, threshold=0).llr == expected
        assert expected.expected == pytest.approx(float_llr(model, ubm, frames), rel=0.15, abs=0.01)


def case(dimensions, offset=0.0, scale=1.0, apart=1.0, first=(0, 1, 1)):
    """`first` moves, widens and weights the first Gaussian."""
    random, shape = np.random.default_rng(0), (32, dimensions)
    weights, means, sigmas = np.ones(32), random.normal(0, apart, shape), random.lognormal(0, 0.3, shape)
    means[0], sigmas[0], weights[0] = means[0] + first[0], sigmas[0] * first[1], first[2]
    weights, means, sigmas = weights / weights.sum(), means * scale + offset, sigmas * scale
    moved, picks = means + sigmas * random.normal(0, 0.3, shape), random.choice(32, 500, p=weights)
    moved[weights < 1e-6] = means[weights < 1e-6]
    frames = moved[picks] + sigmas[picks] * random.normal(size=(500, dimensions))
    return Ubm.from_gmm(Gmm(weights, means, sigmas**2)), Gmm(weights, moved, sigmas**2), frames


CASES = {f"{size} dimensions": {"dimensions": size} for size in (1, 2, 13, 39, 127, 128)} | {
    "c0 near 100": {"dimensions": 20, "offset": np.eye(20)[0] * 100, "scale": np.linspace(20, 1, 20)},
    "tiny": {"dimensions": 20, "scale": 1e-9},
    "huge": {"dimensions": 20, "scale": 1e9},
    "far from zero": {"dimensions": 20, "offset": 1e5},
    "mixed scales": {"dimensions": 128, "offset": 500, "scale": np.geomspace(0.1, 1e5, 128)},
    "well apart": {"dimensions": 20, "apart": 50},
    "a dead Gaussian far away": {"dimensions": 39, "first": (1000, 1, 1e-9)},
    "a dead, wide Gaussian": {"dimensions": 39, "first": (0, 1000, 0)},
}


@pytest.mark.parametrize("name", CASES)
def test_integer_scores_match_float64(name):
    ubm, model, frames = case(**CASES[name])
    assert ubm.fits_integers
    check_scores(ubm, model, frames)


@pytest.mark.parametrize("settings", [{"apart": 1000}, {"first": (0, 0.01, 4)}, {"first": (0, 100, 1)}])
def test_gaussians_too_narrow_for_integers_are_scored_in_floats(settings):
    ubm, model, frames = case(39, **settings)
    assert not ubm.fits_integers
    data = encode(model, ubm, size=2048)
    with pytest.raises(PycodecError, match="does not run on a device"):
        Image.plan(ubm, {"alice": data})
    assert verify(data, frames, ubm, threshold=0).llr == pytest.approx(
        float_llr(decode(data, ubm), ubm, frames), rel=0.01
    )


@pytest.mark.parametrize("toolkit", ["kaldi/ubm.dubm", "alize/ubm.gmm", "sphinx"])
def test_the_toolkits_own_models(peers, toolkit):
    ubm, truth = Ubm.load(peers / toolkit), np.load(peers / toolkit.split("/")[0] / "truth.npz")
    check_scores(ubm, Gmm(ubm.weights, truth["spk_means"], ubm.variances), truth["frames"])


def test_a_kaldi_ubm_on_unnormalised_mfccs(kaldi, clips, tmp_path):
    (tmp_path / "wav.scp").write_text(
        "".join(f"{path.stem} {path}\n" for path in sorted(clips.glob("*.wav")))
    )
    plain, deltas = (f"ark:{tmp_path}/{name}.ark" for name in ("plain", "deltas"))
    settings = "--use-energy=false", "--num-ceps=20", "--sample-frequency=8000", "--allow-downsample"
    kaldi("compute-mfcc-feats", *settings, f"scp:{tmp_path}/wav.scp", plain)
    kaldi("add-deltas", plain, deltas)
    kaldi("gmm-global-init-from-feats", "--num-gauss=32", "--num-iters=6", deltas, tmp_path / "ubm.dubm")
    ubm = Ubm.from_gmm(read_model(tmp_path / "ubm.dubm"))
    features = {one.name: one.read() for one in list_features(tmp_path / "deltas.ark")}
    assert ubm.dimensions == 60 and ubm.means[:, 0].max() > 80 and ubm.fits_integers
    for test in "cori-test2", "ljspeech-test1":
        check_scores(ubm, adapt(ubm, features["cori-test1"]), features[test])
