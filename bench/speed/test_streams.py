"""A minute of audio in chunks of 20 ms, against one call on the whole of it."""

import numpy as np
import pytest

import pycodec

SECONDS, CHUNKS = 60, 3000
STREAMS = {"8 kHz": (8000, False), "8 kHz float": (8000, True), "16 kHz": (16000, False)}


@pytest.fixture(scope="module", params=STREAMS)
def stream(request, read_pcm):
    rate, is_float = STREAMS[request.param]
    samples = read_pcm(SECONDS, rate)
    return request.param, (samples / np.float32(32768) if is_float else samples), rate


def verified(speaker, chunks, rate):
    """It reads the running decision after every chunk."""
    verifier = pycodec.Verifier(speaker, rate)
    for chunk in chunks:
        bool(verifier.feed(chunk))
    return verifier.finish()


def listened(speakers, chunks, rate):
    listener = pycodec.Listener(speakers, rate)
    return [utterance for chunk in chunks for utterance in listener.feed(chunk)] + listener.flush()


@pytest.mark.parametrize("in_chunks", [True, False])
def test_verifier(race, kernel, stream, in_chunks):
    name, samples, rate = stream
    job, speaker = f"Verifier in 20 ms chunks, {name}", pycodec.enroll((samples, rate))
    if in_chunks:
        chunks = np.split(samples, CHUNKS)
        decision = race(job, kernel, lambda: verified(speaker, chunks, rate))
        assert decision == pycodec.verify(speaker, (samples, rate))
    else:
        race(job, "one call", lambda: pycodec.verify(speaker, (samples, rate)))


@pytest.mark.parametrize("in_chunks", [True, False])
def test_listener(race, kernel, stream, in_chunks, tmp_path):
    """The speaker is in a bank, which the listener follows."""
    name, samples, rate = stream
    bank = tmp_path / "people.bank"
    with pycodec.Bank(bank, create=True) as speakers:
        speakers.add({"somebody": pycodec.enroll((samples, rate))})
    chunks = np.split(samples, CHUNKS if in_chunks else 1)
    contender = kernel if in_chunks else "one call"
    utterances = race(f"Listener in 20 ms chunks, {name}", contender, lambda: listened(bank, chunks, rate))
    assert utterances and utterances == listened(bank, [samples], rate)
