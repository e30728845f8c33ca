"""Streams that are reused or shared, features of the wrong kind, and recordings that are very long."""

import pickle
import threading
import tracemalloc

import numpy as np
import pytest

import pycodec
from pycodec.corpus.listing import find_utterances
from pycodec.errors import give_up
from pycodec.interop.models import read_model
from pycodec.pipeline.recording import Recording
from pycodec.store.ubms import BUNDLED_UBMS
from pycodec.support.workers import open_workers
from pycodec.training import extraction
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, model, pcm, save

STREAMS = [lambda: pycodec.Verifier(model(), 8000), lambda: pycodec.Enroller(8000)]


@pytest.mark.parametrize("new", STREAMS)
def test_a_finished_stream_takes_no_more(new):
    stream = new()
    stream.feed(pcm())
    result = stream.finish()
    with pytest.raises(pycodec.PycodecError, match="has finished"):
        stream.feed(pcm(IMPOSTOR))
    assert stream.finish() == result


@pytest.mark.parametrize("new", STREAMS)
def test_a_stream_that_failed_to_finish_takes_no_more(new):
    stream = new()
    with pytest.raises(pycodec.TooLittleSpeechError):
        stream.finish()
    with pytest.raises(pycodec.PycodecError, match="has finished"):
        stream.feed(pcm())


@pytest.mark.parametrize("new", STREAMS)
def test_threads_that_share_a_stream_get_an_error(new):
    stream = new()
    errors = []

    def feed(chunk):
        try:
            stream.feed(chunk)
        except pycodec.PycodecError as error:
            errors.append(str(error))

    class Interrupted:
        def __array__(self, *_, **__):
            other = threading.Thread(target=feed, args=[pcm(IMPOSTOR)])
            other.start()
            other.join()
            return pcm()

    feed(Interrupted())
    assert len(errors) == 2 and all("two threads" in error for error in errors)
    with pytest.raises(pycodec.PycodecError, match="two threads"):
        stream.finish()


def test_a_scorer_pickles():
    ubm = pycodec.Ubm.default()
    files = [
        model(),
        pycodec.enroll(ENROLMENT, compensate=False),
        pycodec.enroll(IMPOSTOR, uncompressed=True),
    ]
    scorer = pycodec.Scorer(ubm, files)
    frames = ubm.features(GENUINE)
    assert np.array_equal(
        pickle.loads(pickle.dumps(scorer)).scores(frames).score, scorer.scores(frames).score
    )


@pytest.mark.parametrize("path", BUNDLED_UBMS, ids=lambda path: path.name)
def test_features_that_do_not_fit_are_refused(path):
    ubm = pycodec.Ubm.load(path)
    speaker = pycodec.enroll(ubm.features(ENROLMENT), ubm)
    real = ubm.features(GENUINE)
    assert pycodec.verify(speaker, real, ubm).speech_seconds == len(real) / 100
    noise = np.random.default_rng(0).normal(size=real.shape)
    for wrong in noise, real / 5, real * 5, real + 5 * real.std(0):
        with pytest.raises(pycodec.AudioError, match="features"):
            pycodec.verify(speaker, wrong, ubm)
        with pytest.raises(pycodec.AudioError, match="features"):
            pycodec.enroll(wrong, ubm)


def test_another_toolkits_features_pass_and_noise_on_their_scale_does_not(shared):
    folder = shared / "peer-models/kaldi"
    ubm = pycodec.Ubm.from_gmm(read_model(folder / "ubm.dubm"))
    truth = np.load(folder / "truth.npz")
    speaker = pycodec.enroll(truth["enrol"], ubm)
    assert pycodec.verify(speaker, truth["frames"], ubm, threshold=0)
    with pytest.raises(pycodec.AudioError, match="random noise"):
        pycodec.verify(speaker, np.random.default_rng(0).normal(size=(500, 13)), ubm, threshold=0)


@pytest.mark.parametrize("path", BUNDLED_UBMS, ids=lambda path: path.name)
def test_an_npz_keeps_the_whole_speaker(path, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not cli("enroll", ENROLMENT, "--ubm", path, "--bits", 8, "-o", "a.spk").status
    assert not cli("decode", "a.spk", "-o", "a.npz").status
    assert not cli("encode", "a.npz", "--bits", 8, "-o", "b.spk").status
    assert cli("info", "a.spk", "--json").json == cli("info", "b.spk", "--json").json
    before, after = (pycodec.verify(name, GENUINE) for name in ("a.spk", "b.spk"))
    assert after.threshold == before.threshold and after.score == pytest.approx(before.score, abs=0.05)
    assert "plain model" in cli("decode", "a.spk", "-o", "a.dubm").err


@pytest.mark.parametrize("extra", [{"vector": [1]}, {"normalised": 2}, {"enrolment_frames": np.nan}])
def test_an_npz_with_odd_extras_is_refused(extra, cli, tmp_path):
    ubm = pycodec.Ubm.default()
    np.savez(tmp_path / "a.npz", weights=ubm.weights, means=ubm.means, variances=ubm.variances, **extra)
    refused = cli("encode", tmp_path / "a.npz", "-o", tmp_path / "a.spk")
    assert refused.status == 2 and "a.npz" in refused.err and next(iter(extra)) in refused.err


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_identify_holds_no_silence():
    def peak(minutes):
        samples = np.concatenate([pcm(), np.zeros(minutes * 60 * 8000, np.int16)])
        return peak_bytes(lambda: pycodec.identify({"a": model()}, (samples, 8000)))

    model()
    assert peak(40) < peak(10) + 500_000


@pytest.mark.parametrize("copies", [0, 1])
def test_training_reads_a_long_recording_in_pieces(copies, tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "_PIECE_SECONDS", 20)
    monkeypatch.setattr(extraction, "_MOST_HELD_FRAMES", 4000)
    ubm = pycodec.Ubm.default()

    def read(repeats):
        path = save(tmp_path / "long.wav", np.tile(pcm(ENROLMENT), repeats))
        counts = []
        with open_workers(1) as workers:
            takes = extraction.extract(ubm, find_utterances([path]), copies, 0, workers, give_up)
            peak = peak_bytes(lambda: counts.extend(len(frames) for _, frames in takes))
        assert sum(counts) > (0.99 + copies / 2) * len(Recording(ubm, path).features())
        return peak

    assert read(40) < read(10) + 1_000_000
