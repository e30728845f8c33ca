"""Voiceprints through the codecs and back, and beside plain speakers."""

import numpy as np
import pytest

import pycodec
from pycodec import Bank, PycodecError, Ubm, decode, enroll, verify
from pycodec.codec.speaker import describe, enrolment_of
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, pcm
from tests.codec.models import moved

UBM = Ubm.default()
EXACT = enroll(ENROLMENT, uncompressed=True)
CODECS = {
    "--float": {"uncompressed": True},
    "--bytes 255": {"size": 255},
    "--bits 1": {"bits": 1},
    "--bits 3 --max-components 20": {"bits": 3, "max_components": 20},
    "--bits 8": {"bits": 8},
}


def shifts(data):
    return UBM.shifts_to(decode(data)).ravel()


@pytest.mark.parametrize("size", [128, 200, 255, 512, 1024, 4096])
def test_a_file_keeps_to_its_size_and_its_vector(size):
    data = enroll(ENROLMENT, size=size)
    assert len(data) <= size and describe(data)["version"] == 2
    vectors = [np.frombuffer(enrolment_of(each, UBM).vector, np.int8) for each in (data, EXACT)]
    assert np.corrcoef(vectors)[0, 1] > 0.98


def test_each_further_bit_brings_the_shifts_closer():
    errors = [np.square(shifts(enroll(ENROLMENT, bits=bits)) - shifts(EXACT)).sum() for bits in range(1, 9)]
    assert errors == sorted(errors, reverse=True)
    # A normal distribution loses 36% of its energy to one bit, and 12% to two.
    assert (errors[:2] < np.square(shifts(EXACT)).sum() * np.array([0.6, 0.3])).all()


def test_eight_bits_hold_all_that_float_does():
    data = enroll(ENROLMENT, bits=8)
    np.testing.assert_allclose(shifts(data), shifts(EXACT), atol=1e-4)
    assert verify(data, GENUINE) == verify(EXACT, GENUINE)
    assert enroll(ENROLMENT, bits=16) == data


@pytest.mark.parametrize("options", CODECS)
@pytest.mark.parametrize("source", ["--float", "--bits 8"])
def test_encoding_an_exact_file_gives_what_enrolling_would(cli, tmp_path, source, options):
    (tmp_path / "a.spk").write_bytes(enroll(ENROLMENT, **CODECS[source]))
    assert cli("encode", tmp_path / "a.spk", *options.split(), "-o", tmp_path / "b.spk").status == 0
    assert (tmp_path / "b.spk").read_bytes() == enroll(ENROLMENT, **CODECS[options])


def test_a_decoded_voiceprint_is_a_gmm_that_can_be_encoded_as_a_plain_speaker():
    model = decode(enroll(ENROLMENT))
    assert np.array_equal(model.weights, UBM.weights) and np.array_equal(model.variances, UBM.variances)
    again = pycodec.encode(model, bits=12)
    assert describe(again)["version"] == 1
    np.testing.assert_allclose(shifts(again), UBM.shifts_to(model).ravel(), atol=0.02)


def test_a_voiceprint_takes_only_the_adapted_route():
    with pytest.raises(PycodecError, match="only the adapted route"):
        enroll(ENROLMENT, bits=3, route="proxy")


def test_an_empty_file_is_no_speaker():
    with pytest.raises(pycodec.FormatError):
        verify(b"", GENUINE)


@pytest.fixture(scope="module")
def mixture():
    return {
        "voiceprint": enroll(GENUINE),
        "float voiceprint": enroll(ENROLMENT, uncompressed=True),
        "compact": enroll(IMPOSTOR, compensate=False),
        "lloyd-max": enroll(ENROLMENT, compensate=False, bits=3),
        "float": pycodec.encode(moved(UBM), UBM, uncompressed=True),
    }


def test_each_speaker_of_a_mixed_bank_scores_as_it_does_alone(tmp_path, mixture):
    with Bank(tmp_path / "a.bank", create=True) as bank:
        bank.add(mixture)
    for audio, owner in (GENUINE, "voiceprint"), (IMPOSTOR, "compact"):
        found = pycodec.identify(bank.path, audio)
        assert found == pycodec.Identifier(bank.path).identify(audio)
        assert found.candidates[0].name == owner and len(found.candidates) == len(mixture)
        for one in found.candidates:
            alone = verify(mixture[one.name], audio, false_accept=0.01 / len(mixture))
            assert (one.score, one.llr, one.threshold) == (alone.score, alone.llr, alone.threshold)


def test_one_word_is_judged_for_voiceprints_alone(mixture):
    word = pcm(IMPOSTOR)[4000:7600], 8000
    assert verify(mixture["voiceprint"], word).speech_seconds < 0.5
    with pytest.raises(pycodec.TooLittleSpeechError):
        verify(mixture["compact"], word)
    scores = {one.name: one.score for one in pycodec.identify(mixture, word).candidates}
    assert scores["compact"] < -1000 < scores["voiceprint"]
