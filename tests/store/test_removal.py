"""A removed speaker never comes back, and leaves no name behind."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

import pycodec
from pycodec import Bank, Identifier, PycodecError, identify
from pycodec.pipeline import identification, ranking
from pycodec.store import turns
from pycodec.store.bank_schema import seal_of
from pycodec.support.files import check_output
from tests.pipeline.test_identification import SPEAKERS, UBM, VOICES, speech

ANN, BOB, EVE = (SPEAKERS[name] for name in ("s00", "s01", "s03"))
COMPOSED, DECOMPOSED, MIXED = "Zo\u00eb L\u00e9a", "Zoe\u0308 Le\u0301a", "Zo\u00eb Le\u0301a"
TRY_TO_WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"


@pytest.fixture(params=["staff.bank", "staff"])
def bank(tmp_path, request):
    with Bank(tmp_path / request.param, UBM, create=True) as made:
        made.add({"ann": ANN, "bob": BOB})
        yield made


def test_no_other_use_of_the_path_drops_a_writers_lock(bank):
    frames = speech(VOICES[0])

    def speakers():
        yield "eve", EVE
        yield "eve again", EVE
        identify(bank.path, frames)
        Identifier(bank.path).identify(frames)
        Bank(bank.path, create=True).close()
        pycodec.decode(ANN, bank.path)
        bank.check()
        bank.backup(bank.path.with_name("copy"))
        for misuse in lambda: pycodec.verify(bank.path, frames), lambda: check_output(bank.path, force=True):
            with suppress(PycodecError):
                misuse()
        other = subprocess.run([sys.executable, "-c", TRY_TO_WRITE, bank.path], capture_output=True)
        assert b"locked" in other.stderr

    assert bank.add(speakers()) == 2


@pytest.mark.parametrize("put_in_place", [os.replace, shutil.copyfile])
def test_open_handles_follow_a_file_that_takes_their_banks_place(bank, tmp_path, put_in_place):
    identifier = Identifier(bank)
    assert "ann" in bank
    with Bank(tmp_path / "new", UBM, create=True) as new:
        new.add({"bob": BOB, "eve": EVE})
    put_in_place(new.path, bank.path)
    assert list(bank) == ["bob", "eve"] and not identifier.identify(speech(VOICES[0]))
    bank.remove("bob")
    assert list(bank) == ["eve"] and len(identifier) == 1


def test_a_change_to_a_file_that_was_replaced_meanwhile_is_not_called_saved(bank, tmp_path):
    bank.backup(tmp_path / "copy")

    def speakers():
        yield "eve", EVE
        (tmp_path / "copy").replace(bank.path)

    with pytest.raises(PycodecError, match="replaced"):
        bank.add(speakers())
    assert bank.check() == 2


def test_an_identifier_follows_its_bank_and_loads_only_what_changed(bank, monkeypatch):
    bank.add({f"other {n}": BOB for n in range(1000)})
    monkeypatch.setattr(identification, "_LARGEST_KEPT_BATCH", 300)
    monkeypatch.setattr(identification, "_SMALLEST_KEPT_BATCH_BYTES", 256 * len(BOB))
    identifier, loaded, scorer = Identifier(bank), [], ranking.Scorer
    bank.close()

    def counting(ubm, files, **keywords):
        loaded.extend(files)
        return scorer(ubm, files, **keywords)

    monkeypatch.setattr(ranking, "Scorer", counting)
    assert identifier.identify(speech(VOICES[0])).name == "ann" and not loaded
    with Bank(bank.path) as other:
        for change, voice, name in (
            (lambda: other.add({"eve": EVE}), 3, "eve"),
            (lambda: other.remove("ann"), 0, None),
            (lambda: other.add({"eve": ANN}, replace=True), 3, None),
        ):
            change()
            loaded.clear()
            found = identifier.identify(speech(VOICES[voice]))
            assert found.name == name and found.speakers == len(other) and 0 < len(loaded) <= 402
    bank.path.unlink()
    with pytest.raises(FileNotFoundError):
        identifier.identify(speech(VOICES[0]))


def test_an_identifier_never_names_a_speaker_whose_file_has_gone(tmp_path):
    for name, data in ("ann", ANN), ("bob", BOB):
        (tmp_path / f"{name}.spk").write_bytes(data)
    identifier = Identifier(tmp_path, UBM)
    assert identifier.identify(speech(VOICES[0])).name == "ann"
    (tmp_path / "ann.spk").unlink()
    assert [one.name for one in identifier.identify(speech(VOICES[0])).candidates] == ["bob"]


@pytest.mark.parametrize("stored", [COMPOSED, DECOMPOSED, MIXED])
@pytest.mark.parametrize("typed", [COMPOSED, DECOMPOSED, MIXED])
def test_every_spelling_of_a_name_is_one_speaker(tmp_path, stored, typed):
    with Bank(tmp_path / "a.bank", UBM, create=True) as bank:
        with pytest.raises(PycodecError, match="two of the new"):
            bank.add([(stored, ANN), (typed, BOB)])
        bank.add({stored: ANN})
        with pytest.raises(PycodecError, match="already"):
            bank.add({typed: BOB})
        bank.add({typed: BOB}, replace=True)
        assert len(bank) == 1 and bank[stored] == BOB
        bank.remove(stored)
        assert not bank


def test_an_older_bank_with_several_spellings_opens_and_loses_them_together(bank, cli):
    bank.add({"eve": EVE})
    spelt = {COMPOSED: ANN, DECOMPOSED: BOB, MIXED: EVE}
    with closing(sqlite3.connect(bank.path)) as older, older:
        for old, (name, data) in zip(("ann", "bob", "eve"), spelt.items(), strict=True):
            older.execute(
                "UPDATE speakers SET name = ?, seal = ? WHERE name = ?", (name, seal_of(name, data), old)
            )
    assert dict(bank) == spelt
    assert cli("bank", "remove", bank.path, COMPOSED).status == 0
    assert not bank


def test_no_removed_name_lingers_in_the_file(tmp_path):
    draw = random.Random(0)
    names = [f"{draw.getrandbits(64):016x}" * draw.randint(1, 4) for _ in range(6000)]
    with Bank(tmp_path / "a.bank", UBM, create=True) as bank:
        bank.add(dict.fromkeys(names, ANN))
        for start in range(0, 3000, 1000):
            bank.remove(*names[start : start + 1000])
        assert sorted(bank) == sorted(names[3000:])
    content = bank.path.read_bytes()
    assert [name for name in names[:3000] if name[:16].encode() in content] == []


def test_a_closed_bank_neither_reads_nor_writes(bank, tmp_path):
    bank.close()
    before = bank.path.read_bytes()
    for use in (
        lambda: bank.add({"eve": EVE}),
        lambda: bank.remove("ann"),
        lambda: bank.set_ubm(UBM),
        lambda: bank["ann"],
        lambda: bank.backup(tmp_path / "copy"),
        lambda: Identifier(bank),
        bank.check,
    ):
        with pytest.raises(PycodecError, match="closed"):
            use()
    assert bank.path.read_bytes() == before


def test_a_writer_rests_only_after_it_has_held_a_reader_up(tmp_path, monkeypatch):
    shared, rests, clock = turns.turns_at(tmp_path / "a"), [], [0.0]
    assert turns.turns_at(tmp_path / "." / "a") is shared
    monkeypatch.setattr(turns, "time", SimpleNamespace(sleep=rests.append, monotonic=lambda: clock[0]))
    reader = threading.Thread(target=shared.wait_to_read)
    for commit in range(3):
        with shared.committing():
            clock[0] += 0.01
            if commit == 1:
                reader.start()
                while not shared._reader_waited:
                    time.sleep(0)
    reader.join()
    assert rests == [0, 0, pytest.approx(0.04)]
