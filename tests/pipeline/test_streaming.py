"""Chunks of any size give what one call gives, in constant memory and on any number of threads."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pycodec
from pycodec import native
from pycodec.audio.decoding import BLOCK_SAMPLES
from pycodec.errors import AudioError, LimitError, TooLittleSpeechError
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.scorer import Tally
from pycodec.support import limits
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, model, pcm, reference, save, version1_model


def fed(listener, samples, size):
    return [listener.feed(samples[start : start + size]) for start in range(0, len(samples), size)]


def murmur(count):
    return np.random.default_rng(0).normal(0, 1e-4, count)


STREAMS = {
    "8 kHz": lambda: (pcm(), 8000),
    "11.025 kHz": lambda: (pcm(rate=11025), 11025),
    "44.1 kHz float": lambda: (pcm(rate=44100) / 32768, 44100),
    "faint": lambda: (pcm(rate=16000) / 3e8, 16000),
    "unscaled float": lambda: (pcm().astype(np.float32), 8000),
    "faint on an offset": lambda: (pcm() / 3e7 + 0.3, 8000),
    "after silence": lambda: (np.pad(pcm(rate=22050), (77777, 0)), 22050),
    "after a long murmur": lambda: (np.r_[murmur(BLOCK_SAMPLES + 999), pcm(rate=48000) / 32768], 48000),
}


@pytest.mark.parametrize("size", [441, 4096, 10**7])
@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_ends_as_one_call_does(name, size):
    samples, rate = STREAMS[name]()
    verifier, enroller = pycodec.Verifier(model(), rate), pycodec.Enroller(rate)
    fed(verifier, samples, size), fed(enroller, samples, size)
    assert verifier.finish() == pycodec.verify(model(), (samples, rate))
    assert verifier.finish().accepted
    assert verifier.finish().speech_seconds == pytest.approx(reference().speech_seconds, rel=0.05)
    assert enroller.finish() == pycodec.enroll((samples, rate))


@pytest.mark.parametrize("size", [441, 10**7])
@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_ends_as_one_call_does_with_the_version_1_ubm(version1, name, size):
    samples, rate = STREAMS[name]()
    verifier, enroller = pycodec.Verifier(version1_model(), rate), pycodec.Enroller(rate, version1)
    fed(verifier, samples, size), fed(enroller, samples, size)
    assert verifier.finish() == pycodec.verify(version1_model(), (samples, rate))
    assert verifier.finish().llr == pytest.approx(pycodec.verify(version1_model(), GENUINE).llr, rel=0.15)
    assert enroller.finish() == pycodec.enroll((samples, rate), version1)


@pytest.mark.parametrize("rate", [8000, 11025])
def test_single_samples(rate):
    samples, verifier = pcm(rate=rate)[: rate * 9 // 10], pycodec.Verifier(model(), rate)
    fed(verifier, samples, 1)
    assert verifier.finish() == pycodec.verify(model(), (samples, rate))


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_bytes_may_be_cut_anywhere(kind):
    verifier = pycodec.Verifier(model(), 8000)
    assert verifier.feed(b"") is None
    assert fed(verifier, kind(pcm().astype("<i2").tobytes()), 333)[-1] == reference()


def test_there_is_no_running_decision_until_there_is_enough_speech():
    with pytest.raises(TooLittleSpeechError):
        pycodec.Verifier(model(), 8000).finish()
    verifier = pycodec.Verifier(model(), 8000)
    decisions = [one for one in fed(verifier, pcm(), 80) if one is not None]
    assert 1.5 <= decisions[0].speech_seconds <= 3
    assert decisions[-1] == reference()
    assert not any(fed(pycodec.Verifier(model(), 8000), pcm(IMPOSTOR), 80))


@pytest.mark.parametrize(
    "options", [{}, {"size": 128}, {"uncompressed": True}, {"compensate": False}], ids=str
)
def test_each_running_decision_is_that_of_the_audio_so_far(options):
    speaker, samples = pycodec.enroll(ENROLMENT, **options), pcm()
    decisions = fed(pycodec.Verifier(speaker, 8000), samples, 160)
    ends = [160 * (at + 1) for at, decision in enumerate(decisions) if decision is not None][::7]
    assert len(ends) > 3
    for end in ends:
        assert decisions[end // 160 - 1] == pycodec.verify(speaker, (samples[:end], 8000))


def test_progress_rises_to_100_and_too_little_is_refused():
    enroller, samples = pycodec.Enroller(8000, seconds=10), pcm(ENROLMENT)
    progress = fed(enroller, samples[:8000], 800)
    fed(cut_short := pycodec.Enroller(8000), samples[:8000], 800)
    with pytest.raises(TooLittleSpeechError):
        cut_short.finish()
    assert progress[-1] == pytest.approx(10 * enroller.speech_seconds)
    progress += fed(enroller, samples[8000:], 800)
    assert progress == sorted(progress) and (progress[0], progress[-1]) == (0, 100)
    assert enroller.finish() == pycodec.enroll(ENROLMENT)


def test_clipping_is_counted_whatever_the_chunks():
    loud, shares = (pcm()[:4000] / 4096).clip(-1, 1), set()
    for size in 1, 4000:
        fed(enroller := pycodec.Enroller(8000), loud, size)
        shares.add(enroller.clipped_share)
    assert len(shares) == 1 and shares.pop() > 0.05


@pytest.mark.parametrize("chunk", [[np.nan], [0.1, np.inf], np.zeros((80, 2)), "text", None])
def test_a_bad_chunk_is_refused_and_harms_nothing(chunk):
    verifier = pycodec.Verifier(model(), 8000)
    verifier.feed(pcm()[:9000])
    with pytest.raises(AudioError):
        verifier.feed(chunk)
    assert verifier.feed(pcm()[9000:]) == reference()


def peak_memory(work, *arguments):
    tracemalloc.start()
    try:
        work(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_audio(tmp_path):
    def stream(listener, samples):
        for start in range(0, len(samples), 8000):
            listener.feed(samples[start : start + 8000])

    def peaks(minutes):
        samples = np.resize(pcm(ENROLMENT), minutes * 480000)
        path = save(tmp_path / "long.wav", np.stack([samples] * 2))
        return [
            peak_memory(pycodec.verify, model(), path),
            peak_memory(pycodec.enroll, path),
            peak_memory(stream, pycodec.Verifier(model(), 8000), samples),
            peak_memory(stream, pycodec.Enroller(8000), samples),
        ]

    for short, long in zip(peaks(6), peaks(18), strict=True):
        assert long < short + 2**19


def test_the_longest_audio_cannot_overflow_a_tally(version1):
    tally = Tally(pycodec.Scorer(version1, [version1_model()]))
    tally.add(Recording(version1, GENUINE).read())
    while tally.frames < limits.MAX_AUDIO_HOURS * 360_000:
        tally.merge(tally)
    once = pycodec.verify(version1_model(), GENUINE)
    assert tally.scores().llr[0] == pytest.approx(once.llr, abs=2 / native.Q16)
    assert tally.scores().score[0] == pytest.approx(once.score, abs=1)


def test_audio_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_AUDIO_HOURS", 0.001)
    with pytest.raises(LimitError, match="hours of audio"):
        pycodec.verify(model(), GENUINE)
    with pytest.raises(LimitError, match="hours of audio"):
        fed(pycodec.Verifier(model(), 8000), pcm(), 800)


def test_threads_share_a_ubm_and_a_scorer(tmp_path):
    ubm = pycodec.Ubm(pycodec.Ubm.default().data)
    path, scorer = save(tmp_path / "a.flac", pcm(rate=16000), 16000, "flac"), pycodec.Scorer(ubm, [model()])

    def work(_):
        streamed = fed(pycodec.Verifier(model(), 16000, ubm), pcm(rate=16000), 4000)[-1]
        scored = scorer.llr(ubm.features(path))[0]
        return streamed, scored, pycodec.verify(model(), path, ubm), pycodec.enroll(path, ubm)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(24))) == {work(0)}
