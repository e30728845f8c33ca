"""The frozen vectors of version 2, as pycodec and the reference read them."""

import json
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pycodec._gmmc import lib

from pycodec import Scorer, Ubm, decode, native
from pycodec.codec.speaker import enrolment_of
from pycodec.device.on_card import card_ubm
from pycodec.format.header import is_normalised
from pycodec.format.sections import join_sections, split_sections
from tests.codec.make_voiceprint_vectors import heard_facts, results
from tests.codec.test_vectors import DAMAGE, damaged, status_of
from tests.codec.vectors import VOICEPRINTS
from tests.csrc.print_cases import heard_by_the_host, voiceprint_of
from tests.reference import files, voiceprints

EXPECTED = json.loads((VOICEPRINTS / "expected.json").read_text())


def having(key):
    return [name for name, facts in EXPECTED.items() if key in facts]


def read(name):
    return (VOICEPRINTS / name).read_bytes()


def samples(name):
    return np.fromfile(VOICEPRINTS / "samples" / name, "<i2")


@cache
def ubm_at(name):
    return Ubm.load(VOICEPRINTS / name)


def as_list(vector):
    return np.frombuffer(vector or bytes(native.VECTOR), np.int8).tolist()


def test_every_file_is_listed():
    assert {f"{path.parent.name}/{path.name}" for path in VOICEPRINTS.glob("*valid/*")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_core_gives_the_listed_status(name):
    call = native.CoreUbm if name.endswith(".ubm") else ubm_at(EXPECTED[name]["ubm"]).core.check_speaker
    assert status_of(call, read(name)) == getattr(lib, EXPECTED[name]["status"])


def test_the_smaller_ubms_are_parts_of_the_whole():
    whole = ubm_at("valid/whole.ubm")
    assert whole.without_voice_network().data == read("valid/small.ubm")
    # The frozen file lacks the calibration that a card needs to match in one exchange.
    sections = split_sections(read("valid/card.ubm")) | {"SCOR": whole.sections["SCOR"]}
    assert card_ubm(whole) == join_sections(whole.means.shape, whole.id, sections, whole.version)


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("name", having("heard"))
def test_a_ubm_hears_as_listed(monkeypatch, name, kernel):
    monkeypatch.setenv("PYCODEC_KERNEL", kernel)
    ubm = ubm_at(name)
    assert (ubm.id, list(ubm.sections)) == (EXPECTED[name]["id"], EXPECTED[name]["sections"])
    for clip, facts in EXPECTED[name]["heard"].items():
        block, status = heard_by_the_host(ubm, samples(clip))
        assert (len(block.frames), zlib.crc32(block.frames)) == (facts["frames"], facts["frames_crc"])
        assert (status == lib.GMMC_OK) == facts["is_speech"]
        made = voiceprint_of(ubm, block)
        assert (made.shifts_q6.tolist(), as_list(made.vector)) == (facts["shifts"], facts["vector"])


@pytest.mark.parametrize("name", having("vector"))
def test_a_speaker_decodes_as_listed(name):
    facts, ubm = EXPECTED[name], ubm_at(EXPECTED[name]["ubm"])
    speaker = voiceprints.read_speaker(read(name), files.read_ubm(ubm.data))
    assert as_list(enrolment_of(read(name), ubm).vector) == speaker.vector.tolist() == facts["vector"]
    if not speaker.codec:
        assert np.array_equal(decode(read(name), ubm).means, speaker.means)
        return
    assert (speaker.levels.tolist(), speaker.shifts.tolist()) == (facts["levels"], facts["shifts"])
    shifts_q6 = ubm.shifts_to(decode(read(name), ubm)) * 64 * np.sqrt(np.log2(np.e) / 2)
    np.testing.assert_allclose(shifts_q6, facts["shifts"], atol=1e-6)


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("name", having("results"))
def test_a_speaker_scores_as_listed(monkeypatch, name, kernel):
    monkeypatch.setenv("PYCODEC_KERNEL", kernel)
    assert EXPECTED[name]["results"]
    for facts in EXPECTED[name]["results"]:
        ubm = ubm_at(facts["ubm"])
        block, _ = heard_by_the_host(ubm, samples(facts["samples"]))
        scores = Scorer(ubm, [read(name)]).score_blocks([block])
        threshold = ubm.threshold(0.01, normalised=is_normalised(read(name)))
        found = [value * native.Q16 for value in (*scores.llr, *scores.score, threshold)]
        assert found == [facts["llr_q16"], facts["score_q16"], facts["threshold_q16"]]
        assert np.nan_to_num(scores.cosines[:, 0] * native.Q16).tolist() == facts.get("cosines_q16", [0, 0])


def test_the_reference_still_gives_the_listed_values():
    for name in having("heard"):
        for clip, facts in EXPECTED[name]["heard"].items():
            assert heard_facts(files.read_ubm(read(name)), samples(clip)) == facts
    for name in having("results"):
        facts = EXPECTED[name]["results"][0]
        found = results(read(name), files.read_ubm(read(facts["ubm"])), samples(facts["samples"]))
        assert found.items() <= facts.items()


@pytest.mark.parametrize("name", having("fault"))
def test_an_invalid_file_is_refused_by_name(cli, name):
    is_speaker = Path(name).suffix == ".spk"
    outcome = cli("info", VOICEPRINTS / name, *["--ubm", VOICEPRINTS / "valid/whole.ubm"] * is_speaker)
    assert outcome.status == 2 and str(VOICEPRINTS / name) in outcome.err
    if is_speaker:
        assert status_of(decode, read(name), ubm_at("valid/whole.ubm")) != lib.GMMC_OK
        assert status_of(Scorer, ubm_at("valid/whole.ubm"), [read(name)]) != lib.GMMC_OK


@pytest.mark.parametrize("name", having("vector"))
def test_every_cut_and_flip_of_a_speaker_is_refused(name):
    ubm = ubm_at(EXPECTED[name]["ubm"])
    for data in damaged(read(name)):
        assert status_of(ubm.core.check_speaker, data) in DAMAGE
        assert status_of(decode, data, ubm) in DAMAGE
        assert status_of(Scorer, ubm, [data]) in DAMAGE


def test_every_cut_and_flip_of_a_ubm_is_refused():
    assert {status_of(native.CoreUbm, data) for data in damaged(read("valid/card.ubm"))} == set(DAMAGE)
