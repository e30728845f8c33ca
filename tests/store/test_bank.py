import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from pycodec import Bank, Gmm, Ubm, encode
from pycodec.errors import FormatError, PycodecError, WrongUbmError
from pycodec.model.priors import priors_from_models
from pycodec.store import bank_file, bank_schema
from tests.device.image_vectors import small_speaker, small_ubm
from tests.store.bank_vectors import FOLDER

UBM = small_ubm()
FILES = [small_speaker(UBM, seed, bits=8) for seed in range(3)]


@pytest.fixture
def bank(tmp_path):
    UBM.save(tmp_path / "small.ubm")
    with Bank(tmp_path / "a ?#%20.bank", UBM, create=True) as made:
        made.add({"alice": FILES[0], "bob": FILES[1]})
        yield made


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def in_another_process(bank, code):
    opening = (
        "import os, resource, signal, sys, pycodec\n"
        "bank = pycodec.Bank(sys.argv[1], pycodec.Ubm.load(sys.argv[2]))\n"
        "many = ((f'new {n}', bank['alice']) for n in range(5000))\n"
    )
    words = [sys.executable, "-c", opening + code, bank.path, bank.path.with_name("small.ubm")]
    return subprocess.run(words, capture_output=True, text=True)


def test_it_is_a_mapping(bank):
    assert dict(bank) == dict(bank.items()) == {"alice": FILES[0], "bob": FILES[1]}
    assert len(bank) == 2 and bank.ubm_id == UBM.id
    for missing in "Alice", "al%", "\udcff", 7, None:
        assert missing not in bank and bank.get(missing) is None


def test_names_stay_text(bank):
    names = ["007", "7", "1e3", "NULL", "x'); DROP TABLE slots;--", '李 "Zoë"', "مريم", "../up", " a ", "😀"]
    bank.add(dict.fromkeys(names, FILES[2]))
    with Bank(bank.path) as again:
        assert list(again) == sorted([*names, "alice", "bob"])
        assert all(again[name] == FILES[2] for name in names)


def test_long_listings_are_whole(bank):
    bank.add((f"c{n:04}", FILES[n % 3]) for n in range(2500))
    assert list(bank.items())[2:] == [(f"c{n:04}", FILES[n % 3]) for n in range(2500)]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("alice", FILES[2], "already"),
        ("good", FILES[0], "two of the new"),
        ("", FILES[2], "empty"),
        ("a\nb", FILES[2], "control"),
        ("x" * 201, FILES[2], "200 bytes"),
        ("cut", FILES[2][:-1], "damaged"),
        ("nothing", b"", "speaker file"),
        ("foreign", small_speaker(small_ubm(1), 0, bits=3), "another UBM"),
    ],
)
def test_a_bad_speaker_undoes_the_add_or_is_left_out(bank, name, data, cause):
    before, complaints = bank.path.read_bytes(), []
    with pytest.raises(PycodecError, match=cause):
        bank.add([("good", FILES[2]), (name, data)])
    assert bank.path.read_bytes() == before
    assert bank.add([("good", FILES[2]), (name, data)], complain=complaints.append) == len(complaints) == 1
    assert dict(bank) == {"alice": FILES[0], "bob": FILES[1], "good": FILES[2]}


def test_a_missing_name_removes_nobody(bank):
    with pytest.raises(PycodecError, match="carol"):
        bank.remove("alice", "carol")
    assert len(bank) == 2


def test_one_ubm_and_one_set_of_priors(bank):
    with pytest.raises(WrongUbmError):
        Bank(bank.path, small_ubm(1))
    moves = np.random.default_rng(0).normal(size=(20, *UBM.means.shape))
    models = (Gmm(UBM.weights, UBM.means + move, UBM.variances) for move in moves)
    refitted = UBM.with_sections(PRIO=priors_from_models(UBM, models))
    bank.add({"compact": small_speaker(UBM, 0, size=128)})
    with Bank(bank.path, refitted) as same, pytest.raises(WrongUbmError, match="other priors"):
        same.add({"alice": small_speaker(refitted, 0, size=128)}, replace=True)
    assert bank["alice"] == FILES[0]


@pytest.mark.parametrize("components", [8, 600])
def test_nothing_of_a_removed_or_replaced_speaker_remains(tmp_path, components):
    """The larger files span several pages."""
    draw, values = random.Random(0), np.random.default_rng(0)
    shape = components, 16
    ubm = Ubm.from_gmm(Gmm(np.ones(components), values.normal(size=shape), np.ones(shape)))
    kept, gone, count = {}, [], 4800 // components + 4
    with Bank(tmp_path / "b.bank", ubm, create=True) as bank:
        for _ in range(20):
            names = [f"speaker {n}" for n in draw.sample(range(count), count // 4)]
            leaving = [name for name in names[::2] if name in kept]
            gone += [kept.pop(name) for name in names if name in kept]
            bank.remove(*leaving)
            for name in names[1::2]:
                model = Gmm(ubm.weights, ubm.means + values.normal(0, 0.3, shape), ubm.variances)
                kept[name] = encode(model, ubm, bits=draw.choice([6, 8, 12, 16]), route="adapted")
            bank.add({name: kept[name] for name in names[1::2]}, replace=True)
            assert [path.name for path in tmp_path.iterdir()] == ["b.bank"]
        assert dict(bank) == kept and len(gone) > 10
    left = bank.path.read_bytes()
    assert all(data[-24:] in left or data[-48:-24] in left for data in kept.values())
    pieces = (data[at : at + 12] for data in gone for at in (len(data) // 2, len(data) - 12))
    assert not any(piece in left for piece in pieces)


def test_vacant_slots_are_used_again(bank):
    size = bank.path.stat().st_size
    bank.add((f"c{n}", FILES[0]) for n in range(500))
    assert (grown := bank.path.stat().st_size) > size
    bank.add(((f"c{n}", FILES[1]) for n in range(500)), replace=True)
    assert bank.path.stat().st_size == grown


def test_readers_see_the_old_bank_during_a_write_and_side_files_are_private(bank):
    def speakers():
        yield from ((f"c{n}", FILES[2]) for n in range(30_000))
        assert in_another_process(bank, "print(*bank)").stdout == "alice bob\n"
        assert len(bank) == 2
        modes = [path.stat().st_mode & 0o777 for path in bank.path.parent.glob("*.bank*")]
        assert modes == [0o600, 0o600]

    assert bank.add(speakers()) == 30_000 == len(bank) - 2


def test_a_paused_reader_does_not_hold_up_a_writer(bank):
    for name in bank:
        bank.remove(name)
    assert not bank


def test_writers_take_turns(tmp_path):
    def add(number):
        with Bank(tmp_path / "new.bank", UBM, create=True) as bank:
            bank.add({f"{number} {n}": FILES[0] for n in range(50)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(8)))
    with Bank(tmp_path / "new.bank") as bank:
        assert len(bank) == 400


def test_a_writer_gives_up_on_a_bank_that_stays_locked(bank, monkeypatch):
    monkeypatch.setattr(bank_file, "WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(bank.path)) as other, pytest.raises(PycodecError, match="locked"):
        other.execute("BEGIN IMMEDIATE")
        bank.remove("alice")


LIMIT = "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))\n"


def test_a_writer_killed_halfway_through_its_commit_loses_nothing(bank):
    before = bank.path.read_bytes()
    fatal = (
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL); resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    )
    assert in_another_process(bank, fatal + LIMIT + "bank.add(many)").returncode == -signal.SIGXFSZ
    assert bank.path.read_bytes()[: len(before)] != before
    assert dict(bank) == {"alice": FILES[0], "bob": FILES[1]}
    assert bank.path.read_bytes() == before


def test_a_journal_left_by_a_killed_writer_goes_with_the_next_removal(bank):
    code = (
        "def some():\n yield 'bob', bank['alice']\n os.kill(os.getpid(), 9)\nbank.add(some(), replace=True)"
    )
    assert in_another_process(bank, code).returncode == -signal.SIGKILL
    assert Path(f"{bank.path}-journal").exists() and bank["bob"] == FILES[1]
    bank.remove("bob")
    assert not any(FILES[1][-24:] in path.read_bytes() for path in bank.path.parent.iterdir())


def test_a_full_disk_is_named_and_loses_nothing(bank):
    assert "full" in in_another_process(bank, LIMIT + "bank.add(many)").stderr.splitlines()[-1]
    assert list(bank) == ["alice", "bob"]


def test_a_bank_that_cannot_be_written_still_opens(bank):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.bank")
        copy.write_bytes(bank.path.read_bytes())
        copy.chmod(0o444)
        copy.parent.chmod(0o555)
        # Permissions do not bind root.
        code = "os.setuid(65534)\n" * (os.getuid() == 0)
        done = in_another_process(bank, f"{code}b = pycodec.Bank({str(copy)!r}); print(*b); b.remove('bob')")
    assert done.stdout == "alice bob\n" and "read-only" in done.stderr


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("PRAGMA user_version = 3; DROP TABLE ubm", "newer format version, 3"),
        ("PRAGMA application_id = 0", "not a pycodec bank"),
        ("CREATE TRIGGER t AFTER INSERT ON slots BEGIN SELECT 1; END", "invalid bank"),
        ("DELETE FROM ubm", "invalid bank"),
        ("UPDATE speakers SET slot = 3 - slot", "do not belong together"),
        ("DELETE FROM slots", "do not belong together"),
        ("UPDATE speakers SET name = x'00' WHERE name = 'bob'", "list of names"),
    ],
)
def test_tampering_is_refused(bank, script, cause):
    execute(bank.path, script)
    with pytest.raises(FormatError, match=cause), Bank(bank.path) as opened:
        dict(opened.items())


def test_other_files_are_never_taken_over(tmp_path):
    (tmp_path / "notes").write_text("some notes " * 20)
    execute(tmp_path / "other", "CREATE TABLE t (x)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(FormatError, match="not a pycodec bank"):
            Bank(path, UBM, create=True)
        assert path.read_bytes() == before
    with pytest.raises(FileNotFoundError):
        Bank(tmp_path / "missing")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(("vector", "version"), [("small.bank", 1), ("carried.bank", 2)])
def test_the_vectors_read_as_the_format_page_says(vector, version):
    expected = json.loads((FOLDER / "expected.json").read_text())
    page = (FOLDER / "../../BANK.md").read_text()
    with Bank(FOLDER / vector) as bank:
        assert {"ubm_id": bank.ubm_id, "speakers": {k: v.hex() for k, v in bank.items()}} == expected
        assert bank.describe()["version"] == version and bank.check() == 2
    assert all(f"{statement};" in page for statement in bank_schema.SCHEMAS[version])
    query = next(line for line in page.splitlines() if line.startswith("SELECT"))
    with closing(sqlite3.connect(FOLDER / vector)) as plain:
        for name, data in expected["speakers"].items():
            assert plain.execute(query, (name,)).fetchone()[0].hex() == data


def test_an_older_bank_keeps_its_ubm_once_it_has_been_given_it(tmp_path):
    ubm = Ubm.load(FOLDER / "small.ubm")
    assert Ubm.load(FOLDER / "carried.bank").data == ubm.data
    path = shutil.copy(FOLDER / "small.bank", tmp_path)
    with pytest.raises(WrongUbmError, match="does not carry"):
        Ubm.load(path)
    with Bank(path, ubm) as bank:
        bank.add({"bob": bank["alice"]})
    assert Ubm.load(path).data == ubm.data


def in_groups(bank):
    return dict(entry for group in bank.groups(bank.listing()) for entry in group)


def test_a_flipped_bit_never_hides_or_changes_a_speaker_silently(tmp_path):
    whole, path = (FOLDER / "small.bank").read_bytes(), tmp_path / "damaged.bank"
    ubm = Ubm.load(FOLDER / "small.ubm")
    with Bank(FOLDER / "small.bank") as bank:
        truth = dict(bank)
    flips = (
        whole[:at] + bytes([byte ^ 1 << at % 8]) + whole[at + 1 :] for at, byte in enumerate(whole) if byte
    )
    readers = (
        lambda bank: dict(bank.items()),
        lambda bank: {name: bank.get(name) for name in truth},
        in_groups,
    )
    refused = 0
    for data in (*flips, *(whole[:size] for size in range(0, len(whole), 4000))):
        path.write_bytes(data)
        for read in readers:
            try:
                with Bank(path, ubm) as bank:
                    found = read(bank)
                for file in filter(None, found.values()):
                    ubm.core.check_speaker(file)
                assert found == truth
            except PycodecError:
                refused += 1
    assert refused > 1000


def test_nor_does_one_in_an_index_of_several_pages(tmp_path):
    names = [f"{number:03} " + "x" * 150 for number in range(400)]
    with Bank(tmp_path / "a.bank", UBM, create=True) as bank:
        bank.add(dict.fromkeys(names, FILES[0]))
    with closing(sqlite3.connect(bank.path)) as plain:
        (root,) = plain.execute("SELECT rootpage FROM sqlite_master WHERE name = 'speakers'").fetchone()
    whole, page = bank.path.read_bytes(), 16384
    leaf = whole.index(names[200].encode()) // page * page
    start = (root - 1) * page
    places = [*range(start, start + 20), *range(leaf, leaf + 12)]
    dividers = [at for name in names if (at := whole.find(name[:5].encode(), start, start + page)) > 0]
    places += range(dividers[0] - 12, dividers[0] + 3)
    refused = 0
    for at, bit in itertools.product(places, (1, 2, 16)):
        bank.path.write_bytes(whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1 :])
        for read in (
            list,
            lambda opened: sorted(in_groups(opened)),
            lambda opened: [name for name in names if name in opened],
        ):
            try:
                with Bank(bank.path) as opened:
                    assert read(opened) == names
            except FormatError:
                refused += 1
    assert refused > 100
