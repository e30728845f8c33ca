"""Exports, backups and checks, and outputs that must not replace a bank or UBM."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pycodec import Bank, Gmm, PycodecError, Ubm, encode
from pycodec.interop.models import write_model
from tests.audio.recordings import ENROLMENT
from tests.device.image_vectors import small_speaker, small_ubm

UBM = small_ubm()
NAMES = ["ann", "team/bo", "../up", ".hidden", "/" * 200, "\\." * 100, "é/" * 66, "a%/%b", "zed"]
FILES = {name: small_speaker(UBM, seed, bits=8) for seed, name in enumerate(NAMES)}


@pytest.fixture(autouse=True)
def bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    UBM.save("a.ubm")
    Path("ann.spk").write_bytes(FILES["ann"])
    with Bank("a.bank", UBM, create=True) as made:
        made.add(FILES)
        yield made


def contents(path):
    with Bank(path) as opened:
        return dict(opened)


def damage(piece):
    data = bytearray(Path("a.bank").read_bytes())
    data[data.index(piece) + 1] ^= 4
    Path("a.bank").write_bytes(data)


def test_an_export_is_the_files_and_keeps_any_name(cli):
    assert cli("bank", "export", "a.bank", "-o", "out").status == 0
    written = list(Path("out").rglob("*.spk"))
    assert sorted(path.read_bytes() for path in written) == sorted(FILES.values())
    assert {path.stat().st_mode & 0o777 for path in written} == {0o600}
    assert "--force" in cli("bank", "export", "a.bank", "-o", "out").err
    assert cli("bank", "add", "b.bank", "out", "--ubm", "a.bank").status == 0
    assert contents("b.bank") == FILES


def test_encode_writes_every_name_and_passes_over_a_damaged_speaker(cli):
    assert list(cli("encode", "a.bank", "--bits", 3, "-o", "out", "--json").json["speakers"]) == sorted(NAMES)
    damage(FILES["ann"][20:40])
    done = cli("encode", "a.bank", "--bits", 3, "-o", "again", "--json")
    assert done.status == 2 and len(done.json["speakers"]) == len(NAMES) - 1 and "(ann)" in done.err


def test_a_backup_is_one_moment_and_carries_removals(cli, bank):
    def speakers():
        yield "new", FILES["ann"]
        yield "newer", FILES["ann"]
        assert cli("bank", "backup", "a.bank", "-o", "copy.bank").status == 0

    bank.add(speakers())
    assert contents("copy.bank") == FILES and Path("copy.bank").stat().st_mode & 0o777 == 0o600
    bank.remove("team/bo")
    assert "--force" in cli("bank", "backup", "a.bank", "-o", "copy.bank").err
    assert cli("bank", "backup", "a.bank", "-o", "copy.bank", "--force").status == 0
    assert contents("copy.bank") == dict(bank)
    assert not any(gone in Path("copy.bank").read_bytes() for gone in (b"team/bo", FILES["team/bo"][-24:]))


@pytest.mark.parametrize("piece", [FILES["zed"][20:40], b"team/bo"], ids=["file", "name"])
def test_damage_is_found_is_not_backed_up_and_spares_the_rest(cli, piece):
    assert cli("bank", "check", "a.bank", "--json").json == {"speakers": len(NAMES), "errors": []}
    cli("bank", "backup", "a.bank", "-o", "copy.bank")
    damage(piece)
    checked = cli("bank", "check", "a.bank", "--json")
    assert checked.status == 2 and checked.json["speakers"] == len(NAMES) - 1
    refused = cli("bank", "backup", "a.bank", "-o", "copy.bank", "--force")
    assert refused.status == 2 and "error: a.bank" in refused.err and contents("copy.bank") == FILES
    assert cli("bank", "add", "saved.bank", "a.bank", "--json").json["added"] == len(NAMES) - 1


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        *(
            (command, kept)
            for command in (
                f"enroll {ENROLMENT}",
                "encode ann.spk --ubm a.ubm --bits 3",
                "decode ann.spk --ubm a.ubm --format npz",
                "convert a.ubm --format npz",
                "image ann.spk --ubm a.ubm",
                "score --models ann.spk --audio . --trials none",
            )
            for kept in ("a.bank", "a.ubm")
        ),
        ("convert a.ubm", "a.bank"),
        ("train none", "a.bank"),
        ("calibrate --models ann.spk --audio . --trials none", "a.bank"),
        ("bank backup a.bank", "a.ubm"),
    ],
)
def test_no_output_replaces_a_bank_or_ubm_with_another_kind(cli, command, kept):
    shutil.copy(kept, "kept.ubm")
    for force in [], ["--force"]:
        refused = cli(*command.split(), "-o", "kept.ubm", *force)
        assert refused.status == 2 and "kept.ubm: is a " in refused.err and "--force" not in refused.err
    assert Path("kept.ubm").read_bytes() == Path(kept).read_bytes()


def test_nor_does_python():
    with pytest.raises(PycodecError, match="is a bank"):
        UBM.save("a.bank")
    with pytest.raises(PycodecError, match="is a UBM"):
        write_model("a.ubm", UBM, "npz")


def test_convert_never_replaces_the_priors_of_a_ubm(cli):
    Path("models").mkdir()
    for at, move in enumerate(np.random.default_rng(0).normal(size=(20, *UBM.means.shape))):
        model = Gmm(UBM.weights, UBM.means + move, UBM.variances)
        Path(f"models/{at}.spk").write_bytes(encode(model, UBM, bits=8, route="adapted"))
    assert cli("convert", "a.ubm", "-o", "fitted.ubm", "--priors-from", "models").status == 0
    fitted = Ubm.load("fitted.ubm")
    for command in "a.ubm -o a.ubm --priors-from models", "fitted.ubm -o a.ubm", "a.ubm -o fitted.ubm":
        refused = cli("convert", *command.split(), "--force")
        assert refused.status == 2 and "strand" in refused.err
    assert (Ubm.load("a.ubm").data, Ubm.load("fitted.ubm").data) == (UBM.data, fitted.data)
