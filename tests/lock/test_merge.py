"""Adding later speech to a stored voiceprint."""

import numpy as np
import pytest

import pycodec
from pycodec import native
from pycodec.codec.speaker import describe
from pycodec.errors import FormatError, OtherVoiceError, TooLittleSpeechError


@pytest.fixture(scope="module")
def core():
    return pycodec.Ubm.default().core


def heard(core, voice, occasion, frames, has_vector=True):
    """A made-up voiceprint: mostly the voice, and a little of the occasion."""
    size = core.components * native.PRINT_COLUMNS
    values = np.random.default_rng(voice).normal(0, 30, size + native.VECTOR)
    values += np.random.default_rng([voice, occasion]).normal(0, 10, len(values))
    values = values.clip(-127, 127).round().astype(np.int8)
    vector = values[size:].tobytes() if has_vector else b""
    return native.Voiceprint.of(core, values[:size].reshape(core.components, -1), vector, frames)


def vector(voiceprint):
    return np.frombuffer(voiceprint.vector, np.int8).astype(float)


@pytest.mark.parametrize(("earlier", "later"), [(1024, 1024), (2896, 300), (1024, 5000)])
def test_each_side_counts_by_its_frames(core, earlier, later):
    first = heard(core, 1, 1, earlier)
    second = heard(core, 1, 2, later)
    merged = second.merged_with(first.file(8, core.components))
    share = later / (earlier + later)
    assert merged.frames == earlier + later
    assert np.abs(merged.shifts_q6 - ((1 - share) * first.shifts_q6 + share * second.shifts_q6)).max() < 0.6
    expected = (1 - share) * vector(first) + share * vector(second)
    assert np.abs(vector(merged) - 32 * expected / np.sqrt(np.mean(expected**2))).max() < 2
    seconds = describe(merged.file(*merged.plan(512)))["speech_seconds"]
    assert seconds == pytest.approx((earlier + later) / 100, rel=0.05)


@pytest.mark.parametrize("frames", [16, 300, 10**6])
def test_another_voice_is_refused_however_long(core, frames):
    owner = heard(core, 1, 1, 300)
    with pytest.raises(OtherVoiceError):
        heard(core, 2, 1, frames).merged_with(owner.file(*owner.plan(512)))


@pytest.mark.parametrize("stored_has_one", [False, True])
def test_only_a_stored_vector_is_kept(core, stored_has_one):
    stored = heard(core, 1, 1, 1024, stored_has_one)
    merged = heard(core, 1, 2, 1024, not stored_has_one).merged_with(stored.file(8, core.components))
    assert bool(merged.vector) == stored_has_one
    if stored_has_one:
        assert np.corrcoef(vector(merged), vector(stored))[0, 1] > 0.999


def test_a_scrap_of_speech_or_a_damaged_file_is_refused(core):
    stored = heard(core, 1, 1, 1024).file(2, core.components)
    with pytest.raises(TooLittleSpeechError):
        heard(core, 1, 2, 14).merged_with(stored)
    with pytest.raises(FormatError, match="damaged"):
        heard(core, 1, 2, 300).merged_with(stored[:-1])
