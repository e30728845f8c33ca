"""A talker who leaks into another channel is not heard there, and that channel's own talker is."""

import numpy as np
import pytest

import pycodec
from pycodec.audio.decoding import BLOCK_SAMPLES
from pycodec.audio.samples import AudioArray, PcmReader
from tests.audio.recordings import GENUINE, IMPOSTOR, model, pcm, reference


def through_a_room(samples):
    taps = np.arange(2400)
    response = np.random.default_rng(0).standard_normal(len(taps)) * 1000.0 ** (-taps / len(taps))
    return np.convolve(samples, 0.1 * response / np.linalg.norm(response))[: len(samples)]


LEAKS = {
    "loud": lambda x: 0.5 * x,
    "faint": lambda x: 0.01 * x,
    "inverted": lambda x: -0.1 * x,
    "late": lambda x: 0.1 * np.r_[np.zeros(2000), x[:-2000]],
    "through a room": through_a_room,
}


def accepts(channels, channel):
    try:
        return pycodec.verify(model(), (np.transpose(channels), 8000), channel=channel).accepted
    except pycodec.TooLittleSpeechError:
        return False


def first_channel(channels):
    return PcmReader(AudioArray(np.transpose(channels), 8000, channel=1), 8000).read()


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize("hiss", [0, 3e-5])
def test_a_channel_with_only_a_leak_is_not_accepted(leak, hiss):
    talker = pcm() / 32768
    leaked = LEAKS[leak](talker) + hiss * np.random.default_rng(0).standard_normal(len(talker))
    assert not accepts([leaked, talker], 1)
    assert accepts([leaked, talker], 2)


def test_the_refusal_names_the_leak():
    with pytest.raises(pycodec.TooLittleSpeechError, match="channel 2 holds only a faint copy"):
        pycodec.verify(model(), (np.c_[pcm(), pcm() // 10], 8000), channel=2)


@pytest.mark.parametrize("leak", LEAKS)
def test_talkers_in_turn_are_each_heard_on_their_own_channel_alone(leak):
    owner = np.r_[pcm(GENUINE), 0 * pcm(IMPOSTOR)] / 32768
    other = np.r_[0 * pcm(GENUINE), pcm(IMPOSTOR)] / 32768
    call = [owner + LEAKS[leak](other), other + LEAKS[leak](owner)]
    decision = pycodec.verify(model(), (np.transpose(call), 8000), channel=1)
    assert decision.accepted
    assert decision.speech_seconds == pytest.approx(reference().speech_seconds, rel=0.2)
    assert not accepts(call, 2)


def test_a_leak_is_muted_to_the_end_of_a_long_recording_whose_length_is_kept():
    talker = np.resize(pcm(), BLOCK_SAMPLES + 300) / 32768
    own = np.zeros(len(talker))
    own[:8000] = pcm(IMPOSTOR)[:8000] / 32768
    talker[:8000] = 0
    heard = first_channel([own + talker / 10, talker])
    assert len(heard) == len(talker)
    assert heard[:8000].any()
    assert not heard[9000:].any()


def test_a_faint_talker_or_a_second_microphone_is_left_alone():
    one = pcm(GENUINE)[:32000]
    other = pcm(IMPOSTOR)[:32000]
    assert np.array_equal(first_channel([one // 10, other]), one // 10)
    second_microphone = (one * 0.7).astype(np.int16)
    assert np.array_equal(first_channel([second_microphone, one]), second_microphone)


def test_the_reported_call(shared):
    call = shared / "audio-forms/reported/crosstalk.wav"
    reader = pycodec.enroll(shared / "audio-forms/enroll.flac")
    assert pycodec.verify(reader, call, channel=2).accepted
    other = pycodec.verify(reader, call, channel=1)
    assert not other.accepted
    assert other.speech_seconds > 0.5
