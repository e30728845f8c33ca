"""The C that opens and changes images, under ASan and UBSan, and on an emulated nRF51."""

import json
import random
import struct
import zlib
from functools import cache

import pytest
from pycodec._gmmc import lib

from pycodec.device.image import Image
from pycodec.format import layouts
from tests.csrc.targets import CSRC, installed
from tests.device.frail_flash import ESP32_ENCRYPTED, LPC55, flash_settings
from tests.device.image_vectors import FOLDER, patched, small_speaker

EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ERASE = b"-"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    target, folder = installed("native"), tmp_path_factory.mktemp("store")
    sources = [*sorted(CSRC.glob("core/*.c")), CSRC / "host/crc.c"]
    objects = target.compile(folder, sources, "-DGMMC_FAST_CRC")
    link = cache(lambda program: target.link(program, objects))
    return lambda program, *parts: target.run(link(program), parts)


def fingerprint(speakers):
    return zlib.crc32(b"".join(name.encode() + b"\0" + data[:-4] for name, data in speakers.items()))


def story(ubm):
    """An image's first speakers, a job's changes, and the speakers' fingerprint after each."""
    first = {"alice": small_speaker(ubm, 1, size=128)}
    changes = [
        ("bob", small_speaker(ubm, 2, bits=3)),
        ("李 " * 20, small_speaker(ubm, 3, size=128)),
        ("alice", small_speaker(ubm, 4, bits=3)),
        ("bob", ERASE),
        ("alice", ERASE),
        ("李 " * 20, ERASE),
    ]
    speakers, parts, states = dict(first), [], []
    for name, data in changes:
        speakers.pop(name, None)
        speakers |= {} if data == ERASE else {name: data}
        parts += [name.encode() + b"\0", data]
        states.append(fingerprint(speakers))
    return first, parts, states


@pytest.mark.parametrize(
    ("sector", "unit", "erased", "ecc", "cut_recoveries"),
    [
        (256, 1, 0xFF, False, False),
        (1024, 4, 0x00, False, False),
        (256, 8, 0xFF, True, False),
        (256, 32, 0xFF, False, True),
        (256, 32, 0x00, True, True),
    ],
)
def test_every_fault_leaves_the_old_speakers_or_the_new(run, ubm, sector, unit, erased, ecc, cut_recoveries):
    first, changes, states = story(ubm)
    image = Image.plan(ubm, first, sector=sector, room=400, bits=[3])
    data = image.to_bytes()
    if not erased:
        data = data.rstrip(b"\xff").ljust(len(data), b"\0")
    found = run("power_cuts", flash_settings(sector, unit, erased, ecc, cut_recoveries), data, *changes)
    assert found["status"] == [lib.GMMC_OK] * len(states)
    assert found["state"] == states
    assert 100 < found["old"][0] < found["trials"][0] - 100


@pytest.mark.parametrize("part", [LPC55, ESP32_ENCRYPTED], ids=["LPC55", "ESP32"])
def test_every_fault_on_flash_that_cannot_be_read_where_it_is_erased(run, ubm, part):
    first, changes, states = story(ubm)
    image = Image.plan(ubm, first, sector=part["sector"], room=400, bits=[3], program_unit=part["unit"])
    found = run("power_cuts", flash_settings(**part, cut_recoveries=True), image.to_bytes(), *changes)
    assert found["status"] == [lib.GMMC_OK] * len(states)
    assert found["state"] == states
    assert 100 < found["old"][0] < found["trials"][0] - 100


def test_a_store_with_no_room_for_a_large_units_mark_does_not_open(run, ubm):
    data = Image.plan(ubm, {"a": small_speaker(ubm, 1, size=128)}, sector=512).to_bytes()
    assert run("power_cuts", flash_settings(**LPC55), data)["opened"] == [lib.GMMC_NO_ROOM]


def test_sectors_of_128_kb(run, ubm):
    first = {"alice": small_speaker(ubm, 1, size=128)}
    data = Image.plan(ubm, first, sector=128 << 10).to_bytes()
    assert run("power_cuts", flash_settings(128 << 10), data, b"alice\0", ERASE)["state"] == [fingerprint({})]


def test_a_store_fills_to_its_last_free_byte(run, ubm):
    data = small_speaker(ubm, 1, size=128)
    image = Image.plan(ubm, {"a": data}, sector=256)
    longest = "b" * (image.describe()["free_bytes"] - len(data) - layouts.ENTRY.sizeof() - 1)
    names = ["", "two\nlines", "x" * 201, longest + "b", longest]
    changes = [part for name in names for part in (name.encode() + b"\0", data)]
    found = run("power_cuts", flash_settings(256), image.to_bytes(), *changes, b"c\0", ERASE)
    assert found["status"] == [*[lib.GMMC_INVALID] * 3, lib.GMMC_NO_ROOM, lib.GMMC_OK, lib.GMMC_NOT_FOUND]
    assert found["state"] == [fingerprint({"a": data})] * 4 + [fingerprint({"a": data, longest: data})] * 2


def test_refusals_do_not_touch_flash(run, ubm):
    writable = Image.plan(ubm, {"a": small_speaker(ubm, 1, size=128)}, sector=256)
    fixed = Image.plan(ubm, {"b": small_speaker(ubm, 2, bits=3)}, sector=None)
    assert run("store_rules", writable.to_bytes(), fixed.to_bytes()) == {
        "sector": [lib.GMMC_MISALIGNED],
        "address": [lib.GMMC_MISALIGNED],
        "fixed": [lib.GMMC_UNSUPPORTED],
        "absent": [lib.GMMC_NOT_FOUND],
        "left": [0],
        "ubm": [lib.GMMC_WRONG_UBM],
        "table": [lib.GMMC_NO_LEVELS],
        "decayed": [lib.GMMC_DAMAGED],
        "calls": [0],
    }


def test_the_vectors(run):
    found = run("open_images", *((FOLDER / name).read_bytes() for name in EXPECTED))
    assert found["status"] == [getattr(lib, case["status"]) for case in EXPECTED.values()]
    assert found["speakers"] == [len(case["speakers"] or ()) for case in EXPECTED.values()]


@pytest.mark.parametrize("name", ["read-only.bin", "writable.bin"])
def test_every_truncation_is_refused(run, name):
    data = (FOLDER / name).read_bytes()
    statuses = run("open_images", *(data[:size] for size in range(1, len(data))))["status"]
    assert len(statuses) == len(data) - 1
    assert lib.GMMC_OK not in statuses


@pytest.mark.parametrize("bit", range(8))
def test_every_bit_flip_of_a_read_only_image_is_refused(run, bit):
    data = (FOLDER / "read-only.bin").read_bytes()
    flipped = [patched(data, at, bytes([byte ^ 1 << bit])) for at, byte in enumerate(data)]
    statuses = run("open_images", *flipped)["status"]
    assert len(statuses) == len(data)
    assert lib.GMMC_OK not in statuses


@pytest.mark.parametrize("name", ["read-only.bin", "writable.bin"])
def test_damage_under_a_repaired_checksum_stays_in_bounds(run, name):
    data, chance = (FOLDER / name).read_bytes(), random.Random(1)
    header = layouts.parse(layouts.IMAGE, data)
    slot = len(data) - header.slot_size * (2 if header.sector_bits else 1)
    images = []
    for start, end in (0, header.head_size), (slot, slot + layouts.parse(layouts.SLOT, data, slot).size):
        for at in range(start, end - 4):
            patches = (
                b"\0",
                b"\xff" * 4,
                b"\xff\xff\xff\x7f",
                bytes([(data[at] + 1) % 256]),
                chance.randbytes(1),
            )
            images += [patched(data, at, patch, (start, end)) for patch in patches]
    statuses = run("open_images", *images)["status"]
    assert len(statuses) == len(images)
    assert {lib.GMMC_OK, lib.GMMC_INVALID, lib.GMMC_DAMAGED} <= set(statuses)


def test_changes_through_an_emulated_flash_controller(ubm, tmp_path):
    target, address = installed("cortex-m0"), 0x30000
    first, changes, states = story(ubm)
    (tmp_path / "image.bin").write_bytes(Image.plan(ubm, first, sector=1024, bits=[3]).to_bytes())
    elf = target.link("nrf51_store", target.compile_core(tmp_path, "-Os"), "-Wl,--gc-sections")
    loader = f"loader,file=image.bin,addr={address},force-raw=on"
    found = target.run(elf, [struct.pack("<I", address), *changes], "-device", loader)
    assert found == {"status": [lib.GMMC_OK] * len(states), "state": states}
