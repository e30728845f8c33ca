"""`pycodec sign`, and the C that takes its updates: with Mbed TLS, power cuts, and an emulated nRF51."""

import io
import struct
from dataclasses import replace
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from pycodec._gmmc import lib

from pycodec import decode, encode
from pycodec.device.image import MARK, Image
from pycodec.device.update import MAX_COUNTER, Action, Update, public_key
from pycodec.format import layouts
from tests.csrc.targets import CSRC, installed
from tests.device.frail_flash import ESP32_ENCRYPTED, LPC55, flash_settings
from tests.device.image_vectors import patched, small_speaker, small_ubm
from tests.device.test_store import fingerprint

KEY = ec.derive_private_key(1234, ec.SECP256R1())
OTHER_KEY = ec.derive_private_key(5678, ec.SECP256R1())
PLAIN = {"sector": 256}


def pem(key, passphrase=None):
    guard = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, guard)


def state(ubm, speakers):
    return fingerprint(speakers) ^ ubm.id


def plan(ubm, speakers, part=PLAIN):
    return Image.plan(
        ubm, speakers, sector=part["sector"], room=200, bits=[3], program_unit=part.get("unit", 32)
    )


def flash_of(image):
    """The image, and four blank sectors for the counter."""
    return image.to_bytes() + b"\xff" * 4 * image.sector


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    if not Path("/usr/include/mbedtls/ecdsa.h").exists():
        pytest.skip("needs libmbedtls-dev")
    target = installed("native")
    sources = [*sorted(CSRC.glob("core/*.c")), CSRC / "host/crc.c", CSRC / "sdk/examples/check_signature.c"]
    objects = target.compile(tmp_path_factory.mktemp("updates"), sources, "-DGMMC_FAST_CRC")
    program = target.link("updates", objects, "-lmbedcrypto")

    def run(content, updates, part=PLAIN):
        return target.run(program, [flash_settings(**part), content, public_key(KEY), *updates])

    return run


@pytest.fixture(scope="module")
def alice(ubm):
    return {"alice": small_speaker(ubm, 1, size=128)}


def story(ubm, alice, part):
    """Updates of every kind, and what a device must print after each."""
    bob = small_speaker(ubm, 2, bits=3)
    other_ubm = small_ubm(1)
    carol = {"carol": small_speaker(other_ubm, 3, size=128)}
    steps = [
        (Update.put("bob", bob), 1, state(ubm, alice | {"bob": bob})),
        (Update.remove("alice"), 7, state(ubm, {"bob": bob})),
        (Update.image(plan(other_ubm, carol, part)), 8, state(other_ubm, carol)),
        (Update.remove("nobody"), 2**31 + 5, state(other_ubm, carol)),
        (Update.remove("carol"), MAX_COUNTER, state(other_ubm, {})),
    ]
    updates = [update.signed(KEY, counter) for update, counter, _ in steps]
    return updates, {
        "status": [lib.GMMC_OK] * len(steps),
        "counter": [counter for _, counter, _ in steps],
        "state": [after for _, _, after in steps],
    }


@pytest.mark.parametrize(
    "part",
    [PLAIN, {"sector": 256, "unit": 8, "ecc": True}, LPC55, ESP32_ENCRYPTED | {"sector": 512}],
    ids=str,
)
def test_no_fault_loses_the_counter_or_the_update(device, ubm, alice, part):
    updates, expected = story(ubm, alice, part)
    found = device(flash_of(plan(ubm, alice, part)), updates, part)
    assert {key: found[key] for key in expected} == expected
    assert 100 < found["unfinished"][0] < found["trials"][0]


def test_an_emulated_nrf51_agrees(ubm, alice, tmp_path):
    target = installed("cortex-m0")
    address = 0x30000
    part = {"sector": 1024}
    updates, expected = story(ubm, alice, part)
    content = flash_of(plan(ubm, alice, part))
    (tmp_path / "flash.bin").write_bytes(content)
    elf = target.link("nrf51_updates", target.compile_core(tmp_path, "-Os"), "-Wl,--gc-sections")
    loader = f"loader,file=flash.bin,addr={address},force-raw=on"
    found = target.run(
        elf, [struct.pack("<II", address, len(content)), *updates, updates[0]], "-device", loader
    )
    assert {key: values[:-1] for key, values in found.items()} == expected
    assert found["status"][-1] == lib.GMMC_REPLAYED


def test_replayed_older_and_wrongly_keyed_updates_are_refused(device, ubm, alice):
    removal = Update.remove("alice").signed(KEY, 5)
    put = Update.put("alice", alice["alice"])
    refused = [removal, put.signed(KEY, 5), put.signed(KEY, 4), put.signed(OTHER_KEY, 6)]
    found = device(flash_of(plan(ubm, alice)), [removal, *refused, put.signed(KEY, 6) + b"\xff" * 99])
    assert found["status"] == [lib.GMMC_OK, *[lib.GMMC_REPLAYED] * 3, lib.GMMC_BAD_SIGNATURE, lib.GMMC_OK]
    assert found["touched"] == [1, 0, 0, 0, 0, 1]


def test_every_altered_byte_and_every_truncation_is_refused(device, ubm, alice):
    update = Update.put("bob", small_speaker(ubm, 2, bits=3)).signed(KEY, 1)
    altered = [patched(update, at, bytes([byte ^ 1 << at % 8])) for at, byte in enumerate(update)]
    cut = [update[:size] for size in range(1, len(update))]
    found = device(flash_of(plan(ubm, alice)), altered + cut)
    assert found["touched"] == [0] * len(altered + cut)
    assert set(found["status"]) == {
        lib.GMMC_WRONG_KIND,
        lib.GMMC_NEWER_VERSION,
        lib.GMMC_DAMAGED,
        lib.GMMC_BAD_SIGNATURE,
    }


def test_a_signed_update_that_does_not_suit_the_device_touches_nothing(device, ubm, alice):
    part = {"sector": 1024}
    image = plan(ubm, alice, part)
    cases = [
        (Update.put("bob", small_speaker(small_ubm(1), 2, bits=3)), lib.GMMC_WRONG_UBM),
        (Update(Action.PUT, "two\nlines", alice["alice"]), lib.GMMC_INVALID),
        (Update(3, "alice"), lib.GMMC_INVALID),
        (Update.image(plan(ubm, alice)), lib.GMMC_MISALIGNED),
        (Update.image(replace(image, slot_size=8192)), lib.GMMC_NO_ROOM),
        (Update(Action.IMAGE, file=image.to_bytes()[:-1]), lib.GMMC_DAMAGED),
        (Update(Action.IMAGE, file=Image.plan(ubm, alice, sector=None).to_bytes()), lib.GMMC_UNSUPPORTED),
    ]
    found = device(flash_of(image), [update.signed(KEY, 1) for update, _ in cases], part)
    assert found["status"] == [status for _, status in cases]
    assert not any(found["touched"])


def test_a_blank_device_takes_a_whole_image(device, ubm, alice):
    image = plan(ubm, alice)
    updates = [Update.remove("alice").signed(KEY, 1), Update.image(image).signed(KEY, 1)]
    found = device(b"\xff" * len(flash_of(image)), updates)
    assert (found["status"], found["state"][1]) == ([lib.GMMC_WRONG_KIND, lib.GMMC_OK], state(ubm, alice))


def test_the_counter_is_read_as_specified_and_does_not_restart_when_damaged(device, ubm, alice):
    entry = layouts.build(layouts.ENTRY, file_size=5, name_size=1) + b"u\0" + struct.pack("<I?", 9, True)
    slot = layouts.sealed(layouts.build(layouts.SLOT, counter=3, size=24) + entry).ljust(32, b"\xff") + MARK
    content = flash_of(plan(ubm, alice))
    last_sector = len(content) - 256
    content = patched(content, last_sector, slot)
    update = Update.remove("alice").signed(KEY, 9)
    assert device(content, [update])["status"] == [lib.GMMC_REPLAYED]
    assert device(patched(content, last_sector + 15, b"\0"), [update])["status"] == [lib.GMMC_DAMAGED]


@pytest.fixture
def sign(cli, make_image, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_image("models.hex", "--address", 0x8000, "--sector", 256, "--room", 300)
    Path("key.pem").write_bytes(pem(KEY))
    return lambda *words: cli("sign", "--key", "key.pem", "-o", "out.update", "--counter", 1, *words)


def test_a_device_takes_what_the_command_signs(sign, device, ubm):
    speakers = {path.stem: path.read_bytes() for path in sorted(Path("speakers").iterdir())}
    changes = [
        ["models.hex"],
        ["--remove", "bob"],
        ["speakers/bob.spk"],
        ["speakers/bob.spk", "--name", "李"],
    ]
    updates = []
    for counter, words in enumerate(changes, 1):
        assert (
            sign(*words, "--counter", counter, "--force", "--json").json["public_key"]
            == public_key(KEY).hex()
        )
        updates.append(Path("out.update").read_bytes())
    after = [speakers, {"alice": speakers["alice"]}, speakers, speakers | {"李": speakers["bob"]}]
    assert device(b"\xff" * 4096, updates)["state"] == [state(ubm, each) for each in after]
    assert Path("out.update").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("typed", "status"), [("open sesame\n", 0), ("wrong\n", 2), ("", 2)])
def test_an_encrypted_key(sign, monkeypatch, typed, status):
    Path("key.pem").write_bytes(pem(KEY, b"open sesame"))
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    done = sign("--remove", "bob")
    assert (done.status, "passphrase" in done.err) == (status, status != 0)


def test_bad_requests_are_named(sign, make_image, ubm):
    make_image("fixed.bin", "--read-only")
    bob = Path("speakers/bob.spk").read_bytes()
    Path("cut.spk").write_bytes(bob[:-1])
    Path("float.spk").write_bytes(encode(decode(bob, ubm), ubm, uncompressed=True))
    Path("p384.pem").write_bytes(pem(ec.derive_private_key(1, ec.SECP384R1())))
    Path("ed.pem").write_bytes(pem(ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))))
    for words, cause in [
        ([], "FILE --remove is required"),
        (["fixed.bin"], "read-only"),
        (["cut.spk"], "cut.spk: damaged"),
        (["float.spk"], "float model"),
        (["small.ubm"], "not a pycodec speaker"),
        (["models.hex", "--name", "x"], "only with a speaker"),
        (["--remove", ""], "is empty"),
        (["--remove", "bob", "--counter", 0], "from 1 to"),
        (["--remove", "bob", "--counter", 2**32], "from 1 to"),
        (["--remove", "bob", "--key", "cut.spk"], "cut.spk: not a private key"),
        (["--remove", "bob", "--key", "p384.pem"], "P-256"),
        (["--remove", "bob", "--key", "ed.pem"], "P-256"),
        (["--remove", "bob", "-o", "key.pem", "--force"], "also an input"),
    ]:
        refused = sign(*words)
        assert (refused.status, cause in refused.err) == (2, True), refused.err
    assert not Path("out.update").exists()
