"""The paper's codec."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pycodec import Gmm, PycodecError, Scorer, decode, encode
from pycodec.codec.speaker import describe
from pycodec.model.assembly import assemble
from tests.codec.models import frames_of, moved, random_gmm
from tests.reference import files, models

HEADERS_AND_CRC = 23


def ubm_of(components, dimensions, seed=0):
    return assemble(random_gmm(components, dimensions, seed))


def stream_size(components, rows, columns, bits):
    return -(-components // 8) + 7 * columns + -(-rows * columns * bits // 8) if rows else 0


def changed_rows(values, ubm_values):
    return ~np.isclose(values, ubm_values, rtol=1e-12, atol=0).reshape(len(values), -1).all(1)


@given(
    mask=st.lists(st.booleans(), min_size=1, max_size=70),
    dimensions=st.sampled_from([1, 2, 3, 5, 8, 13, 38, 128]),
    seed=st.integers(0, 99),
)
@pytest.mark.parametrize("bits", [1, 2, 3, 5, 8, 11, 16])
def test_each_masked_mean_goes_to_its_nearest_level(mask, dimensions, bits, seed):
    ubm, mask = ubm_of(len(mask), dimensions, seed), np.array(mask)
    model = moved(ubm, seed, mask=mask)
    data = encode(model, ubm, bits=bits, epsilon=0)
    decoded = decode(data, ubm)
    assert len(data) == HEADERS_AND_CRC + stream_size(len(mask), mask.sum(), dimensions, bits)
    assert (decoded.weights == ubm.weights).all() and (decoded.variances == ubm.variances).all()
    assert (decoded.means[~mask] == ubm.means[~mask]).all()
    if mask.any():
        deltas, levels = (model.means - ubm.means)[mask], np.array(files.levels(0, bits)) / 2**20
        normalised = (deltas - deltas.mean(0)) / np.maximum(deltas.std(0), 1e-300)
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, normalised)]
        error = (decoded.means - ubm.means)[mask] - (deltas.mean(0) + nearest * deltas.std(0))
        assert (np.abs(error) < 0.02 * ubm.units.sizes).all()


@given(
    components=st.integers(1, 40),
    dimensions=st.integers(1, 12),
    bits=st.integers(1, 16),
    route=st.sampled_from(["adapted", "direct", "proxy"]),
    cap=st.none() | st.integers(1, 40),
)
def test_any_model_decodes_as_the_spec_says(components, dimensions, bits, route, cap):
    ubm = ubm_of(components, dimensions)
    model = moved(ubm, everything=True) if route == "adapted" else random_gmm(17, dimensions, 1)
    data = encode(model, ubm, bits=bits, route=route, max_components=None if route == "direct" else cap)
    plain, decoded = files.read_ubm(ubm.data), decode(data, ubm)
    weights, means, variances = models.mixture(files.read_speaker(data, plain), plain)
    np.testing.assert_allclose(decoded.weights, weights, 2e-6)
    np.testing.assert_allclose(decoded.means, means, 0, 1e-6)
    np.testing.assert_allclose(decoded.variances, variances, 2e-6)
    assert decoded.weights.sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("route", ["adapted", "direct", "proxy"])
def test_error_falls_with_every_bit(route):
    ubm = ubm_of(200, 10)
    model = moved(ubm, everything=True) if route == "adapted" else random_gmm(150, 10, 1)
    errors = []
    for bits in range(1, 17):
        decoded = decode(encode(model, ubm, bits=bits, route=route), ubm)
        logs = [np.log(getattr(decoded, name) / getattr(model, name)) for name in ("weights", "variances")]
        errors.append([np.sqrt(np.square(part).mean()) for part in (decoded.means - model.means, *logs)])
    assert (np.diff(errors, axis=0) < 0).all() and max(errors[-1]) < 1e-4


def test_the_papers_sizes():
    ubm = ubm_of(2048, 38)
    everything = encode(moved(ubm, everything=True), ubm, bits=5)
    assert describe(everything)["coded"] == ["weights", "means", "variances"]
    assert 2048 * 77 * 5 / 8 < len(everything) <= 100_240
    assert 768 * 38 * 3 / 8 < len(encode(moved(ubm), ubm, bits=3, max_components=768)) <= 11_504


def test_epsilon_and_a_cap_keep_the_gaussians_that_moved_most():
    ubm = ubm_of(50, 4)
    model = moved(ubm)
    lengths = np.linalg.norm(model.means - ubm.means, axis=1)
    epsilon = np.sort(lengths)[29:31].mean()
    by_epsilon = encode(model, ubm, bits=4, epsilon=epsilon)
    assert (changed_rows(decode(by_epsilon, ubm).means, ubm.means) == (lengths > epsilon)).all()
    assert encode(model, ubm, bits=4, max_components=20) == by_epsilon
    assert encode(model, ubm, bits=4, max_components=30, epsilon=epsilon) == by_epsilon
    assert encode(model, ubm, bits=4, max_components=999) == encode(model, ubm, bits=4)


def test_a_cap_holds_for_each_stream():
    ubm = ubm_of(50, 4)
    decoded = decode(encode(moved(ubm, everything=True), ubm, bits=4, max_components=7), ubm)
    for name in "weights", "means", "variances":
        assert changed_rows(getattr(decoded, name), getattr(ubm, name)).sum() == 7


def test_a_stream_that_is_all_zero_costs_one_bit():
    ubm = ubm_of(50, 4)
    model = moved(ubm, everything=True)
    for data in encode(ubm, ubm, bits=4), encode(model, ubm, bits=4, epsilon=1e3):
        assert len(data) == HEADERS_AND_CRC and describe(data)["coded"] == []
        assert Scorer(ubm, [data]).llr(frames_of(ubm, 50)) == 0
    variances = encode(Gmm(ubm.weights, ubm.means, model.variances), ubm, bits=4)
    assert describe(variances)["coded"] == ["variances"]
    assert len(variances) == HEADERS_AND_CRC + stream_size(50, 50, 4, 4)


def test_a_model_that_was_not_adapted_is_flagged():
    ubm = ubm_of(32, 8)
    shuffled = Gmm(ubm.weights[::-1], ubm.means[::-1], ubm.variances[::-1])
    for model in shuffled, random_gmm(32, 8, 1), random_gmm(5, 8, 1):
        assert describe(encode(model, ubm))["route"] == "direct"
    with pytest.raises(PycodecError, match="the proxy route"):
        encode(shuffled, ubm, bits=4, max_components=8)
    # Each Gaussian finds its twin, so little but the pairing is left to code.
    by_proxy = encode(shuffled, ubm, bits=4, route="proxy")
    assert len(by_proxy) == HEADERS_AND_CRC + 2 * 32
    np.testing.assert_allclose(decode(by_proxy, ubm).means, shuffled.means)


@pytest.mark.parametrize("thinning", [{"max_components": 8}, {"epsilon": 3}])
def test_thinning_a_proxy_model_does_not_raise_everyones_score(thinning):
    """Many Gaussians share a partner here, and would each take its whole weight."""
    ubm = ubm_of(4, 6)
    data = encode(random_gmm(64, 6, 1), ubm, bits=6, route="proxy", **thinning)
    assert decode(data, ubm).weights.sum() == pytest.approx(1, abs=1e-4)
    assert Scorer(ubm, [data]).llr(frames_of(ubm, 500)) < 0


@pytest.mark.parametrize(
    "options",
    [
        {"bits": 0},
        {"bits": 17},
        {"bits": 3, "size": 512},
        {"max_components": 4},
        {"bits": 3, "max_components": 0},
        {"bits": 3, "epsilon": -1},
        {"bits": 3, "epsilon": float("nan")},
        {"size": 127},
        {"route": "scenic"},
    ],
)
def test_bad_settings_are_refused(options):
    ubm = ubm_of(4, 2)
    with pytest.raises(PycodecError):
        encode(moved(ubm), ubm, **{"bits": 3} | options if "route" in options else options)
