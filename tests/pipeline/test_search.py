"""Among many voiceprints, the search reads only some, and must rank as scoring them all would."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import pycodec
from pycodec import Bank, FormatError, Identifier, Scorer, Ubm, identify, native, verify
from pycodec.format.sections import Tag
from pycodec.pipeline import identification
from pycodec.pipeline.recording import Recording
from pycodec.store import bank_listing, groups
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR

UBM = Ubm.default()


def voiceprint_of(audio):
    statistics = native.VoiceStatistics(UBM.core)
    statistics.add(*Recording(UBM, audio).read())
    return statistics.voiceprint()


@pytest.fixture(scope="module")
def crowd():
    """Distinct speakers of every width, size and amount of speech, from noise to nearly the attempt."""
    random = np.random.default_rng(0)
    heard = voiceprint_of(GENUINE)

    def resembling(values, share):
        noise = random.normal(0, values.std(), values.shape)
        return (share * values + np.sqrt(1 - share**2) * noise).clip(-127, 127).astype(np.int8)

    speakers = {}
    for number in range(1500):
        shifts = resembling(heard.shifts_q6, random.random() ** 8)
        vector = resembling(np.frombuffer(heard.vector, np.int8), random.random() ** 4).tobytes()
        frames = round(2 ** random.uniform(4, 16))
        made = native.Voiceprint.of(UBM.core, shifts, vector if number % 50 else b"", frames)
        speakers[f"s{random.integers(10**9)}"] = made.file(1 + number % 8, int(random.integers(65)))
    return speakers


def ranking_of_all(speakers, audio, ubm=UBM):
    scores = Scorer(ubm, speakers.values()).score_blocks([Recording(ubm, audio).read()])
    return sorted(zip(speakers, scores.score, scores.llr, strict=True), key=lambda row: (-row[1], row[0]))


def ranking(found):
    return [(one.name, one.score, one.llr) for one in found.candidates]


@pytest.fixture
def small_groups(monkeypatch):
    for module in groups, bank_listing:
        monkeypatch.setattr(module, "GROUP_BYTES", 20_000)
    monkeypatch.setattr(identification, "_SMALLEST_KEPT_BATCH_BYTES", 5000)


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("audio", [GENUINE, IMPOSTOR])
def test_the_best_are_those_of_scoring_everyone(crowd, small_groups, monkeypatch, kernel, audio):
    monkeypatch.setenv("PYCODEC_KERNEL", "scalar")
    expected = ranking_of_all(crowd, audio)
    monkeypatch.setenv("PYCODEC_KERNEL", kernel)
    identifier = Identifier(crowd, threads=3)
    for top in 1, 7, 10**6:
        assert ranking(identifier.identify(audio, top=top)) == expected[:top]
        assert ranking(identify(crowd, audio, top=top)) == expected[:top]
    for name, score, llr in expected[:3]:
        alone = verify(crowd[name], audio)
        assert (alone.score, alone.llr) == (score, llr)


@pytest.mark.parametrize("seed", range(8))
def test_that_holds_for_any_calibration(crowd, seed):
    weights = np.random.default_rng(seed).normal(0, 2 ** (9 + 3 * seed), 24).clip(-(2**31), 2**31 - 1)
    ubm = UBM.with_section(Tag.SCORING, weights.astype("<i4").tobytes())
    assert ranking(identify(crowd, GENUINE, ubm)) == ranking_of_all(crowd, GENUINE, ubm)[:5]


def test_among_very_many_only_an_exhaustive_search_finds_a_match_of_shifts_alone(monkeypatch):
    shifts_count_most = np.zeros((2, 3, 4), "<i4")
    shifts_count_most[1, :2, 0] = 10 << 16, 7 << 16
    ubm = UBM.with_section(Tag.SCORING, shifts_count_most.tobytes())
    heard = voiceprint_of(GENUINE)
    no_shifts = np.zeros_like(heard.shifts_q6)
    by_vector = native.Voiceprint.of(UBM.core, no_shifts, heard.vector, 1000).file(8, 64)
    by_shifts = native.Voiceprint.of(UBM.core, heard.shifts_q6, bytes([1] + [0] * 95), 1000).file(8, 64)
    speakers = {f"vector {number}": by_vector for number in range(100)} | {"shifts": by_shifts}

    def best(**options):
        return Identifier(speakers, ubm, **options).identify(GENUINE, top=1).candidates[0].name

    assert best() == "shifts"
    monkeypatch.setattr(identification, "MOST_SEARCHED_IN_FULL", 100)
    assert best() == "vector 0" and best(exhaustive=True) == "shifts"


def test_a_bank_with_vacant_and_roomy_slots_is_searched_and_followed(tmp_path, crowd, small_groups):
    names = list(crowd)
    with Bank(tmp_path / "a.bank", create=True) as bank:
        bank.add(crowd)
        identifier = Identifier(bank)
        bank.remove(*names[:600:7], ranking_of_all(crowd, GENUINE)[0][0])
        bank.add({"owner": pycodec.enroll(ENROLMENT), names[1]: crowd[names[2]]}, replace=True)
        expected = ranking_of_all(dict(bank), GENUINE)
        assert ranking(identify(bank, GENUINE, top=10**6)) == expected
        assert ranking(identifier.identify(GENUINE, top=10**6)) == expected


def test_a_speaker_who_changes_while_the_bank_is_read_is_not_called_damaged(tmp_path, crowd):
    first, second, third, fourth = list(crowd.values())[1:5]
    with Bank(tmp_path / "a.bank", create=True) as bank:
        bank.add({"ann": first, "bob": second, "eve": third})
        listing = bank.listing()
        bank.remove("ann")
        bank.add({"bob": third, "zoe": fourth}, replace=True)
        doubted = set()
        found = dict(entry for group in bank.groups(listing, doubted) for entry in group)
    assert found == {"bob": third, "eve": third} and doubted == {"ann", "bob"}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE slots SET data = CAST(substr(data, 1, 40) || 'ZZ' || substr(data, 43) AS BLOB) WHERE id = 9",
        "UPDATE slots SET data = CAST(data AS TEXT) WHERE id = 9",
        "UPDATE slots SET data = (SELECT data FROM slots WHERE id = 10) WHERE id = 9",
        "UPDATE speakers SET name = name || 'x' WHERE slot = 9",
        "UPDATE speakers SET name = 'st' || char(0) || 'ranger' WHERE slot = 9",
        "UPDATE speakers SET name = name || char(10) WHERE slot = 9",
        "UPDATE speakers SET name = CAST(name AS BLOB) WHERE slot = 9",
        "UPDATE speakers SET size = size + 1 WHERE slot = 9",
        "UPDATE speakers SET size = -size WHERE slot = 9",
        "UPDATE speakers SET seal = seal + (1 << 41) WHERE slot = 9",
        "UPDATE speakers SET slot = 'x' WHERE slot = 9",
        "DELETE FROM speakers WHERE slot = 9",
    ],
)
def test_damage_to_a_speaker_who_would_not_be_ranked_is_still_an_error(tmp_path, damage):
    with Bank(tmp_path / "a.bank", create=True) as bank:
        bank.add({f"s{number}": pycodec.enroll(GENUINE) for number in range(8)})
        bank.add({"stranger": pycodec.enroll(IMPOSTOR), "other": pycodec.enroll(ENROLMENT)})
    with closing(sqlite3.connect(bank.path)) as plain, plain:
        plain.execute(damage)
    for search in lambda: identify(bank.path, GENUINE), lambda: Identifier(bank.path):
        with pytest.raises(FormatError, match=r"a\.bank.*damaged"):
            search()
