"""The host gives the frames, voiceprints, levels and scores that formats/VOICEPRINT.md defines."""

import numpy as np
import pytest

import pycodec
from pycodec import native
from tests.audio import recordings
from tests.codec.random_networks import extreme_ubm, seeded_ubm
from tests.csrc.print_cases import UBMS, heard_by_the_host, print_case, voiceprint_of
from tests.reference import files, hearing, voiceprints


def assert_same_voiceprint(made, expected):
    assert np.array_equal(made.shifts_q6, expected.shifts)
    assert np.array_equal(np.frombuffer(made.vector or bytes(native.VECTOR), np.int8), expected.vector)


def assert_agreement(ubm, pcm, speakers):
    plain = files.read_ubm(ubm.device_bytes())
    heard, (block, status) = hearing.hear(plain, pcm), heard_by_the_host(ubm, pcm)
    assert np.array_equal(block.frames, heard.frames)
    assert (status == 0) == heard.is_speech
    attempt, made = voiceprints.voiceprint(plain, [heard]), voiceprint_of(ubm, block)
    assert_same_voiceprint(made, attempt)
    found = native.Gallery(ubm.core, speakers, speakers).compare(made)
    for at, data in enumerate(speakers):
        speaker = voiceprints.read_speaker(data, plain)
        assert np.array_equal(ubm.core.shifts_q6(data), speaker.shifts)
        expected = voiceprints.compare(speaker, plain, attempt)
        values = found.llr[at], found.score[at], *np.nan_to_num(found.cosines[:, at])
        assert [value * native.Q16 for value in values] == [expected.llr, expected.score, *expected.cosines]
    return heard


@pytest.mark.parametrize("build", ["full", "small"])
@pytest.mark.parametrize("name", UBMS)
def test_the_reference_gives_the_hosts_results(name, build):
    case = print_case(name) if build == "full" else print_case(name).small()
    assert len(assert_agreement(case.ubm, case.pcm, case.speakers).frames) > 100


def test_they_agree_with_weights_at_the_ends_of_their_ranges():
    pcm, lengths = print_case("extreme").pcm[::3].copy(), []
    for seed in range(20):
        ubm = extreme_ubm(seeded_ubm(), seed, share=0.2 + seed / 25)
        made = voiceprint_of(ubm, heard_by_the_host(ubm, pcm[:8000])[0])
        lengths.append(len(assert_agreement(ubm, pcm, [made.file(2, 9), made.file(8, 9)]).frames))
    assert np.median(lengths) > 100


def test_they_agree_on_what_is_enough_speech():
    case, verdicts = print_case("seeded"), []
    for length in range(1500, 6000, 320):
        verdicts.append(assert_agreement(case.ubm, recordings.pcm()[:length], case.speakers[:1]).is_speech)
    assert not verdicts[0] and verdicts[-1]


def test_they_agree_once_the_running_means_forget():
    """That takes 2,048 frames for the bands, and as many that fall on one Gaussian for the statistics."""
    case = print_case("fewest")
    assert len(assert_agreement(case.ubm, np.tile(recordings.pcm(), 32), case.speakers[:1]).frames) > 5 * 2048


@pytest.mark.parametrize("bits", range(1, 9))
def test_an_enrolment_holds_the_levels_nearest_to_the_voiceprint_of_all_its_recordings(bits):
    ubm, takes = seeded_ubm(), [recordings.pcm(recordings.ENROLMENT)[:24000], recordings.pcm()[:16000]]
    plain = files.read_ubm(ubm.data)
    expected = voiceprints.voiceprint(plain, [hearing.hear(plain, pcm) for pcm in takes])
    data = pycodec.enroll([(pcm, 8000) for pcm in takes], ubm, bits=bits, max_components=6)
    speaker, energies = voiceprints.read_speaker(data, plain), (expected.shifts**2).sum(axis=1)
    assert speaker.mask.sum() == 6 and energies[speaker.mask].min() >= energies[~speaker.mask].max()
    assert speaker.speech == round(8 * np.log2(expected.frames))
    for values, chosen, spread, width in [
        (expected.shifts[speaker.mask], speaker.levels[speaker.mask], speaker.spread, bits),
        (expected.vector, speaker.vector, 1024, max(bits, 4)),
    ]:
        errors = abs(1024 * values[..., None] - spread * voiceprints.levels(width))
        assert np.array_equal(abs(1024 * values - spread * chosen), errors.min(axis=-1))
