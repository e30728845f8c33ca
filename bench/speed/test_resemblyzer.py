"""Samples to a decision, for a speaker who is already enrolled, beside Resemblyzer."""

import numpy as np
import pytest

import pycodec

RATE = 16000  # Resemblyzer's own, so only pycodec has to resample
JOB = "samples to decision, 5 s at 16 kHz"


@pytest.fixture(scope="module")
def recordings(read_pcm):
    """An enrolment, a later attempt by the same person, and a stranger's."""
    enrolment, attempt = np.split(read_pcm(35, RATE) / np.float32(32768), [30 * RATE])
    return enrolment, attempt, read_pcm(5, RATE, number=-1) / np.float32(32768)


def test_pycodec(race, kernel, recordings):
    enrolment, attempt, stranger = recordings
    speaker = pycodec.enroll((enrolment, RATE))
    decision = race(JOB, kernel, lambda: pycodec.verify(speaker, (attempt, RATE)))
    assert decision.score > pycodec.verify(speaker, (stranger, RATE)).score


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_resemblyzer(race, recordings):
    resemblyzer = pytest.importorskip("resemblyzer")
    encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def embedded(samples):
        return encoder.embed_utterance(resemblyzer.preprocess_wav(samples))

    enrolment, attempt, stranger = recordings
    speaker = embedded(enrolment)
    assert race(JOB, "Resemblyzer", lambda: embedded(attempt) @ speaker) > embedded(stranger) @ speaker
