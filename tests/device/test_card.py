"""The card commands against a virtual card: directly, and then behind the real pcscd."""

import io
import itertools
import random
import sys

import pytest

from pycodec.device.card import Card, Pin
from pycodec.errors import FormatError, LimitError, PycodecError
from pycodec.format.header import SIZE, Header
from tests.device import virtual_card
from tests.device.readers import READERS, virtual_readers
from tests.device.virtual_card import AID, PIN, VirtualCard

FILE = b"", b"\x53\x50"
UPDATE_BINARY = 0xD6


def model(size, seed=0):
    return Header("compact", 1).file(random.Random(seed).randbytes(size - SIZE - 4))


def owners(chip):
    return Card(chip, pin=Pin(PIN.decode()))


def test_by_default_only_the_pin_opens_the_file():
    chip = VirtualCard()
    with pytest.raises(PycodecError, match="behind the card's PIN"):
        Card(chip).write(model(200))
    assert not chip.files
    owners(chip).write(model(200))
    chip.reset()
    stranger = Card(chip)
    for action in stranger.read, stranger.erase, lambda: stranger.write(model(99), force=True, public=True):
        with pytest.raises(PycodecError, match="access is denied"):
            action()
    assert owners(chip).read() == model(200)


def test_no_model_goes_to_a_card_that_ignores_the_rule():
    chip = VirtualCard(obeys_rules=False)
    with pytest.raises(PycodecError, match="ignores access rules"):
        owners(chip).write(model(200))
    assert not chip.files
    assert UPDATE_BINARY not in [command[1] for command in chip.commands]


def test_a_public_file_is_asked_for_each_time():
    chip = VirtualCard()
    Card(chip).write(model(200), public=True)
    with pytest.raises(PycodecError, match="needs no PIN"):
        owners(chip).write(model(200, 1), force=True)
    chip.reset()
    assert Card(chip).read() == model(200)


@pytest.mark.parametrize(
    "habits",
    [
        {"size_tag": 0x81},
        {"size_tag": 0x81, "overhead": 32},
        {"most_data": 232},
        {"most_data": 224},
        {"most_data": 128, "overhead": 32},
    ],
    ids=str,
)
def test_the_habits_of_real_cards(habits):
    chip = VirtualCard(**habits)
    owners(chip).write(model(512))
    assert owners(chip).read() == model(512)
    with pytest.raises(LimitError, match="holds 512 bytes"):
        owners(chip).write(model(513), force=True)
    assert owners(chip).erase()


@pytest.mark.parametrize(("size", "updates"), [(128, 1), (255, 1), (256, 2), (512, 3), (32768, 129)])
def test_round_trip(size, updates):
    chip = VirtualCard(memory=32768)
    owners(chip).write(model(size))
    assert sum(command[1] == UPDATE_BINARY for command in chip.commands) == updates
    assert owners(chip).read() == model(size)


@pytest.mark.parametrize("last", [b"\0", b"\xff"])
def test_a_checksum_that_ends_like_blank_memory(last):
    data = next(data for seed in itertools.count() if (data := model(200, seed)).endswith(last))
    card = owners(VirtualCard())
    card.write(data)
    assert card.read() == data


def test_replacing_needs_force_and_leaves_nothing_of_the_old_model():
    chip = VirtualCard()
    card = owners(chip)
    card.write(model(500))
    with pytest.raises(PycodecError, match="in use"):
        card.write(model(200, 1))
    with pytest.raises(LimitError, match="holds 512 bytes"):
        card.write(model(513), force=True)
    assert card.read() == model(500)
    card.write(model(200, 1), force=True)
    assert card.read() == model(200, 1)
    assert not chip.files[FILE][200:].strip(b"\0\xff")


def test_erasing_overwrites_before_it_deletes():
    chip = VirtualCard()
    owners(chip).write(model(300))
    memory = chip.files[FILE]
    assert owners(chip).erase()
    assert (memory, chip.files) == (bytes(512), {})
    chip.files[FILE] = bytearray(b"somebody's key")
    with pytest.raises(PycodecError, match="no whole model"):
        owners(chip).erase()
    assert chip.files[FILE] == b"somebody's key"


@pytest.mark.parametrize(
    ("reply", "cause"), [(b"\x90\x00", "read back differ"), (b"\x65\x81", "memory failed")]
)
def test_a_lost_write_is_found_and_the_old_model_put_back(reply, cause):
    chip, updates = VirtualCard(), itertools.count()
    owners(chip).write(model(512))

    def link(apdu):
        return reply if apdu[1] == UPDATE_BINARY and next(updates) == 1 else chip(apdu)

    link.reset = chip.reset
    card = owners(link)
    with pytest.raises(PycodecError, match=cause):
        card.write(model(512, 1), force=True)
    assert card.read() == model(512)


def test_damage_on_the_card_is_refused():
    chip = VirtualCard()
    owners(chip).write(model(255))
    for at in range(255):
        chip.files[FILE][at] ^= 4
        with pytest.raises(FormatError):
            owners(chip).read()
        chip.files[FILE][at] ^= 4


def test_refusals_name_their_cause():
    card = owners(VirtualCard(memory=256))
    for action, cause in [
        (card.read, "no such file"),
        (lambda: card.write(model(300)), "too little free memory"),
        (lambda: card.write(model(32769)), "at most 32,768"),
        (lambda: card.write(model(200)[:-1]), "damaged"),
        (lambda: Card(VirtualCard(), 0x3F00), "reserved"),
        (lambda: Card(VirtualCard(), aid=b"other"), "no such file or application"),
    ]:
        with pytest.raises(PycodecError, match=cause):
            action()


@pytest.fixture(scope="module")
def pcscd():
    with virtual_readers([sys.executable, virtual_card.__file__]):
        yield


@pytest.mark.parametrize("reader", READERS, ids=["T=1", "T=0"])
def test_through_pcscd(cli, pcscd, tmp_path, reader, monkeypatch):
    source, copy, anyone = tmp_path / "alice.spk", tmp_path / "copy.spk", ("--reader", reader[-9:].lower())
    place = *anyone, "--pin"
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{PIN.decode()}\n" * 6))
    source.write_bytes(model(512))
    assert "pass --pin, or --public" in cli("card", "write", source, *anyone).err
    assert cli("card", "write", source, *place, "--json").json["verified"]
    source.write_bytes(model(255, 1))
    assert f"{reader}: the card's file is in use" in cli("card", "write", source, *place).err
    assert cli("card", "write", source, *place, "--force").status == 0
    assert "may need --pin" in cli("card", "read", "-o", copy, *anyone).err
    assert cli("card", "read", "-o", copy, *place).status == 0
    assert (copy.read_bytes(), copy.stat().st_mode & 0o077) == (source.read_bytes(), 0)
    assert cli("card", "erase", *place, "--json").json["deleted"]
    assert cli("card", "read", "-o", copy, "--force", *place).status == 2
    assert copy.read_bytes() == source.read_bytes()
    assert cli("card", "write", source, *anyone, "--public", "--json").json["public"]
    assert cli("card", "read", "-o", copy, "--force", *anyone).status == 0


def test_a_pin_through_pcscd(cli, pcscd, tmp_path, monkeypatch):
    (tmp_path / "alice.spk").write_bytes(model(255))
    place = "--reader", READERS[0], "--aid", AID.hex(), "--file-id", "0x0101"
    write = "card", "write", tmp_path / "alice.spk", *place
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"1111\n{PIN.decode()}\r\n"))
    assert "may need --pin" in cli(*write, "--public").err
    assert "tries left: 2" in cli(*write, "--pin").err
    assert cli(*write, "--pin").status == 0
    assert "may need --pin" in cli("card", "read", "-o", tmp_path / "copy.spk", *place).err


@pytest.mark.parametrize("options", [[], ["--reader", "Virtual"], ["--reader", "absent"]])
def test_no_reader_is_guessed(cli, pcscd, options):
    refused = cli("card", "erase", *options)
    assert refused.status == 2
    assert all(reader in refused.err for reader in READERS)
