"""Integer scoring, against the spec's reference and against floating point."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from pycodec import Gmm, Scorer, Ubm, adapt, decode, encode, native
from pycodec.codec.speaker import describe
from pycodec.errors import AudioError, PycodecError, TooLittleSpeechError
from tests.codec.models import every_kind, frames_of, moved, random_ubm, shortlists
from tests.csrc.speech import ENROLMENT, TEST
from tests.reference import files, scoring


@cache
def ubm_of(components, dimensions):
    ubm = random_ubm(components, dimensions)
    return ubm.with_sections(SLCT=shortlists(ubm, 5, 16)) if components == 33 else ubm


def joint(gmm, frames):
    constants = np.log(gmm.weights) - np.log(gmm.variances).sum(1) / 2
    return np.array([constants - ((x - gmm.means) ** 2 / gmm.variances).sum(1) / 2 for x in frames])


def float_llrs(ubm, speakers, frames):
    background = joint(ubm, frames)
    for data in speakers:
        own = joint(decode(data, ubm), frames)
        sums = [
            logsumexp(np.take_along_axis(terms, np.argsort(-ranked)[:, :5], 1), 1)
            for terms, ranked in [
                (own, background if describe(data)["route"] == "adapted" else own),
                (background, background),
            ]
        ]
        yield (sums[0] - sums[1]).mean()


def integer_kinds(ubm, seed=0, size=0.3):
    return [data for kind, data in every_kind(ubm, seed, size).items() if not kind.startswith("float")]


@given(
    components=st.sampled_from([1, 2, 4, 5, 6, 17, 33]),
    dimensions=st.sampled_from([1, 2, 3, 4, 9, 19]),
    size=st.sampled_from([0.02, 0.3, 2, 6]),
    seed=st.integers(0, 99),
)
def test_scores_are_the_references_bit_for_bit(components, dimensions, size, seed):
    ubm = ubm_of(components, dimensions)
    plain, speakers = files.read_ubm(ubm.data), integer_kinds(ubm, seed, size)
    frames = frames_of(ubm, 8, seed) * np.c_[[1, 1, 1, 1, 1, 2, -4, 1000]]
    integers = ubm.units.quantise(frames)[:, :dimensions].tolist()
    scores = Scorer(ubm, speakers).scores(frames)
    for data, llr, score in zip(speakers, scores.llr, scores.score, strict=True):
        speaker = files.read_speaker(data, plain)
        expected = scoring.llr(scoring.total(speaker, plain, integers), 8)
        assert (llr * 65536, score * 65536) == (expected, scoring.score(speaker, plain, expected, 8))


@pytest.mark.parametrize("shape", [(1, 1), (3, 13), (64, 2), (256, 38), (32, 128)])
def test_every_kind_of_model_scores_close_to_float64(shape):
    ubm = ubm_of(*shape)
    speakers = list(every_kind(ubm).values())
    for talker in moved(ubm), moved(ubm, 1):
        frames = frames_of(talker, 400)
        expected = list(float_llrs(ubm, speakers, frames))
        np.testing.assert_allclose(Scorer(ubm, speakers).llr(frames), expected, 0, 0.005)


@pytest.mark.parametrize("total", [0.2, 3])
def test_a_ubms_weights_need_not_sum_to_one(total):
    whole = ubm_of(16, 4)
    scaled = Ubm.from_gmm(Gmm(whole.weights * total, whole.means, whole.variances))
    llrs = [Scorer(ubm, every_kind(ubm).values()).llr(frames_of(whole, 200)) for ubm in (whole, scaled)]
    np.testing.assert_allclose(*llrs, 0, 0.005)


def test_speech_scores_close_to_float64():
    ubm = Ubm.default()
    enrolment, frames = ubm.features(ENROLMENT), ubm.features(TEST)[:500]
    means, whole = adapt(ubm, enrolment), adapt(ubm, enrolment, weights=True, variances=True)
    speakers = [encode(means, size=255), encode(means, size=2048), encode(means, bits=3)]
    speakers += [encode(whole, bits=5, route=route) for route in ("adapted", "direct", "proxy")]
    expected = list(float_llrs(ubm, speakers, frames))
    np.testing.assert_allclose(Scorer(ubm, speakers, exhaustive=True).llr(frames), expected, 0, 0.005)


@pytest.mark.parametrize("shape", [(1, 1), (4, 3), (33, 19), (130, 38), (20, 128)])
def test_all_kernels_agree_however_speakers_are_grouped(monkeypatch, shape):
    ubm = ubm_of(*shape)
    speakers = [data for seed in range(7) for data in integer_kinds(ubm, seed, 0.1 + seed / 2)]
    frames = frames_of(ubm, 131) * np.geomspace(1, 30, 131)[:, None] ** (np.arange(131)[:, None] % 2)
    monkeypatch.setenv("PYCODEC_KERNEL", list(native.kernels())[-1])
    alone = [Scorer(ubm, [data]).llr(frames)[0] for data in speakers]
    assert len(set(alone)) > 10
    for kernel in native.kernels():
        monkeypatch.setenv("PYCODEC_KERNEL", kernel)
        assert Scorer(ubm, speakers).llr(frames).tolist() == alone


def test_the_number_of_threads_does_not_matter():
    ubm = ubm_of(256, 4)
    for speakers, count in (integer_kinds(ubm), 17_000), (integer_kinds(ubm)[:2] * 260, 300):
        one, three = (Scorer(ubm, speakers, threads=n).llr(frames_of(ubm, count)) for n in (1, 3))
        assert (one == three).all()


def test_a_scorer_and_a_ubm_can_be_shared_between_threads():
    def work(ubm, scorer, seed):
        frames = frames_of(moved(ubm, seed), 600, seed)
        data = encode(adapt(ubm, frames), ubm, **({"bits": 4} if seed % 2 else {"size": 300}))
        return data, decode(data, ubm).means.tolist(), scorer.llr(frames).tolist()

    speakers = every_kind(ubm_of(64, 12)).values()
    # Two copies, so that the threads also race to fill what the UBM computes on first use.
    first, second = ((ubm, Scorer(ubm, speakers)) for ubm in (Ubm(ubm_of(64, 12).data) for _ in range(2)))
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda seed: work(*first, seed), range(32)))
    assert together == [work(*second, seed) for seed in range(32)]
    assert pickle.loads(pickle.dumps(first[0])).data == first[0].data


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["compact", "float-means"])
def test_bad_frames_give_no_score(kind):
    ubm = ubm_of(4, 3)
    scorer = Scorer(ubm, [every_kind(ubm)[kind]])
    for frames in np.full((9, 3), np.nan), np.full((9, 3), np.inf), np.zeros((9, 4)), np.zeros(3):
        with pytest.raises(AudioError):
            scorer.llr(frames)
    with pytest.raises(TooLittleSpeechError):
        scorer.llr(np.zeros((0, 3)))


def test_a_negative_number_of_threads_is_refused_whatever_the_size_of_the_job():
    with pytest.raises(PycodecError, match="at least 1, not -1"):
        Scorer(ubm_of(8, 4), [], threads=-1)
