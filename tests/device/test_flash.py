import errno
import os
import socket
import subprocess

import pytest

from pycodec.device import drive
from pycodec.device.image import read_image
from pycodec.format import carriers
from tests.csrc.targets import QEMU, call, require
from tests.device.flash_server import START, BlackMagic, FlashServer, JLink, OpenOcd, PyOcd

ADDRESS = 0x20000
PLACE = "--address", ADDRESS, "--sector", "1K"


@pytest.fixture
def gdb():
    require("gdb-multiarch")


@pytest.fixture
def qemu(gdb, tmp_path):
    """The GDB server of a micro:bit whose firmware is an endless loop."""
    require("qemu-system-arm")
    (tmp_path / "loop.bin").write_bytes(bytes.fromhex("00400020 09000000 fee7"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = f"socket,id=gdb,fd={listener.fileno()},server=on,wait=off,nodelay=on"
        words = ["qemu-system-arm", "-M", "microbit", *QEMU.split(), "-kernel", "loop.bin", "-S"]
        words += ["-chardev", server, "-gdb", "chardev:gdb"]
        with subprocess.Popen(words, cwd=tmp_path, pass_fds=[listener.fileno()]) as process:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
            process.kill()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def board(tmp_path):
    (tmp_path / "board").mkdir()
    (tmp_path / "board/INFO_UF2.TXT").write_text("UF2 Bootloader v3.0\n")
    return tmp_path / "board"


def test_qemu_holds_the_image_and_its_firmware_runs_on(cli, make_image, qemu, tmp_path):
    path = tmp_path / 'a "b"\nshell touch c; $d.srec'
    make_image(path.name, *PLACE)
    assert cli("flash", path, "--gdb", qemu, "--check").status == 2
    facts = cli("flash", path, "--gdb", qemu, "--json").json
    assert (facts["written"], facts["verified"], facts["speakers"]) == (True, True, ["alice", "bob"])
    commands = f"target remote {qemu}", f"dump binary memory back.bin {ADDRESS} {ADDRESS + facts['bytes']}"
    words = [word for command in (*commands, "print/x $pc") for word in ("-ex", command)]
    assert "$1 = 0x8\n" in call("gdb-multiarch", "-nx", "-batch", *words, cwd=tmp_path)
    assert (tmp_path / "back.bin").read_bytes() == read_image(path)[1].data
    assert cli("flash", path, "--gdb", qemu, "--check").status == 0


def test_firmware_and_other_speakers_are_replaced_only_with_force(cli, make_image, qemu, tmp_path):
    make_image("both.bin", *PLACE)
    (tmp_path / "speakers/bob.spk").unlink()
    make_image("one.hex", *PLACE)
    both = "flash", tmp_path / "both.bin", "--gdb", qemu, "--address"
    assert "--force" in cli(*both, 0).err
    assert cli(*both, ADDRESS).status == 0
    assert "--force" in cli("flash", tmp_path / "one.hex", "--gdb", qemu).err
    assert cli(*both, ADDRESS).status == 0
    assert cli("flash", tmp_path / "one.hex", "--gdb", qemu, "--force").status == 0


def test_flash_with_a_memory_map(cli, make_image, gdb, tmp_path):
    server = FlashServer(1024)
    make_image("out.hex", "--address", START + 0x4000, "--sector", "2K")
    registers, before = server.registers, 'echo "a\\b" $(c)'
    assert cli("flash", tmp_path / "out.hex", "--gdb", server.target, "--before", before).status == 0
    data = read_image(tmp_path / "out.hex")[1].data
    assert server.flash == (b"\xff" * 0x4000 + data).ljust(len(server.flash), b"\xff")
    assert server.erased == [(0x4000, len(data))]
    assert (server.monitor[0], server.registers, server.detached) == (before, registers, True)
    assert "reset" in server.monitor


@pytest.mark.parametrize("kind", [OpenOcd, PyOcd, JLink, BlackMagic])
def test_the_target_runs_after_a_write_a_check_and_a_refusal(cli, make_image, gdb, tmp_path, kind):
    make_image("out.hex", "--address", START, "--sector", "1K")
    data = read_image(tmp_path / "out.hex")[1].data
    in_use = b"\xff" * 1500 + b"firmware"
    for before, options, status, after in [
        (b"", [], 0, data),
        (b"", ["--reset", ""], 0, data),
        (data, ["--check"], 0, data),
        (b"", ["--check"], 2, b""),
        (in_use, [], 2, in_use),
    ]:
        server = kind(512)
        server.flash[: len(before)] = before
        assert cli("flash", tmp_path / "out.hex", "--gdb", server.target, *options).status == status
        assert server.ends_running()
        assert server.flash == after.ljust(len(server.flash), b"\xff")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--address", START, "--sector", "1K"], "erases 4096 bytes"),
        (["--address", START + 1024, "--read-only"], "not at the start"),
        (["--address", START + 0xF000], "not all in"),
        (["--address", 0], "not all in"),
        (["--address", START, "--read-only"], "--force"),
    ],
)
def test_nothing_is_erased_beside_the_image(cli, make_image, gdb, tmp_path, options, cause):
    server = FlashServer(4096)
    server.flash[4000] = 0x42
    make_image("out.hex", *options)
    assert cause in cli("flash", tmp_path / "out.hex", "--gdb", server.target).err
    assert (server.erased, server.detached) == ([], True)


@pytest.mark.parametrize("kind", [OpenOcd, PyOcd, JLink, BlackMagic])
def test_a_bad_cell_is_found_and_the_target_stays_halted(cli, make_image, gdb, tmp_path, kind):
    server = kind(1024, stuck=2)
    make_image("out.hex", "--address", START)
    failed = cli("flash", tmp_path / "out.hex", "--gdb", server.target)
    assert (failed.status, server.ends_running(), server.detached) == (2, False, False)
    assert "reset" not in server.monitor
    assert f"{START + 2:#x}" in failed.err


def test_a_server_that_is_not_running(cli, make_image, gdb, closed_port, tmp_path, monkeypatch):
    monkeypatch.setattr("pycodec.device.gdb.CONNECT_SECONDS", 1)
    make_image("out.hex", *PLACE)
    failed = cli("flash", tmp_path / "out.hex", "--gdb", closed_port)
    assert failed.status == 2
    assert closed_port in failed.err


def test_a_dry_run_touches_nothing(cli, make_image, board, closed_port, tmp_path):
    make_image("out.uf2", *PLACE, "--family", "NRF52840")
    for route in ("--gdb", closed_port), ("--drive", board):
        facts = cli("flash", tmp_path / "out.uf2", *route, "--dry-run", "--json").json
        assert (facts["address"], facts["written"], facts["verified"]) == (ADDRESS, False, False)
    assert [path.name for path in board.iterdir()] == ["INFO_UF2.TXT"]


def test_bad_requests_are_named(cli, make_image, board, closed_port, tmp_path):
    make_image("out.hex", *PLACE)
    make_image("out.bin")
    (tmp_path / "cut.bin").write_bytes((tmp_path / "out.bin").read_bytes()[:-1])
    server = "--gdb", closed_port
    for name, options, cause in [
        ("out.hex", [], "--gdb --drive is required"),
        ("out.bin", server, "needs --address"),
        ("out.bin", [*server, "--address", 1024], "multiple of 4096"),
        ("cut.bin", [*server, "--address", 0], "damaged"),
        ("small.ubm", [*server, "--address", 0], "not a pycodec image"),
        ("out.hex", [*server, "--address", 0], "made for --address 0x20000"),
        ("out.hex", ["--gdb", "| true"], "HOST:PORT"),
        ("out.hex", ["--gdb", ":3333", "--dry-run"], "HOST:PORT"),
        ("out.hex", [*server, "--before", "halt\nshell true"], "one line"),
        ("out.hex", [*server, "--debugger", tmp_path / "absent"], "cannot find"),
        ("out.hex", [*server, "--debugger", "true"], "gdb ended"),
        ("out.hex", ["--drive", board], "needs --family"),
        ("out.hex", ["--drive", tmp_path, "--family", "SAMD21"], "not a UF2 drive"),
    ]:
        refused = cli("flash", tmp_path / name, *options)
        assert refused.status == 2
        assert cause in refused.err


@pytest.mark.parametrize(
    ("board_id", "family", "address", "cause"),
    [
        ("RPI-RP2", "RP2040", 0x10100000, None),
        ("RP2350", "RP2350", 0x10100000, None),
        ("RP2350", "0xe48bff57", 0x11100000, None),
        ("nRF52840-Feather-revD", "NRF52840", 0x80000, None),
        ("RP2350", "RP2040", 0x10100000, "family RP2350"),
        ("RP2350", "0xe48bff59", 0x10100000, "family RP2350"),
        ("RPI-RP2", "SAMD21", 0x20000, "family RP2040"),
        ("RPI-RP2", "RP2040", 0x100000, "starts at 0x10000000"),
        ("RPI-RP2", "RP2040", 0x10FFF000, "not all in the flash"),
        ("SAMD21G18A-Feather-v0", "SAMD21", 0x40000, "not all in the flash"),
    ],
)
def test_a_uf2_must_suit_the_board(cli, make_image, board, tmp_path, board_id, family, address, cause):
    (board / drive.INFO).write_text(f"UF2 Bootloader v3.0\r\nModel: A board\r\nBoard-ID: {board_id}\r\n")
    make_image("out.bin")
    done = cli("flash", tmp_path / "out.bin", "--drive", board, "--family", family, "--address", address)
    assert (done.status, (board / drive.WRITTEN).exists()) == ((2, False) if cause else (0, True))
    assert (cause or "") in done.err


def test_a_drive_without_read_back_is_not_called_verified(cli, make_image, board, tmp_path):
    make_image("out.hex", *PLACE)
    words = "flash", tmp_path / "out.hex", "--drive", board, "--family", "SAMD21"
    assert "NOT verified" in cli(*words).out
    image, placed = read_image(board / drive.WRITTEN)
    assert (image, placed.address, placed.family) == (
        read_image(tmp_path / "out.hex")[0],
        ADDRESS,
        0x68ED2B88,
    )
    assert cli(*words, "--check").status == 2


def test_a_drive_is_read_back_through_current_uf2(cli, make_image, board, tmp_path):
    make_image("out.uf2", *PLACE, "--family", "SAMD21")
    data, words = read_image(tmp_path / "out.uf2")[1].data, ("flash", tmp_path / "out.uf2", "--drive", board)

    def show(flash):
        (board / drive.CURRENT).write_bytes(carriers.wrap(carriers.Placed(flash, ADDRESS - 512), ".uf2"))

    show(bytes(512) + data + bytes(512))
    assert cli(*words, "--check", "--json").json["verified"]
    assert not (board / drive.WRITTEN).exists()
    assert cli(*words, "--json").json["verified"]
    show(bytes(512) + data[:7] + b"?" + data[8:])
    assert f"{ADDRESS + 7:#x}" in cli(*words).err


@pytest.mark.parametrize(("code", "status"), [(errno.ENODEV, 0), (errno.ENOSPC, 2)])
def test_a_board_may_restart_on_the_last_block(cli, make_image, board, tmp_path, monkeypatch, code, status):
    make_image("out.uf2", *PLACE, "--family", "SAMD21")

    def fail(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    done = cli("flash", tmp_path / "out.uf2", "--drive", board)
    assert (done.status, "NOT verified" in done.out) == (status, status == 0)
