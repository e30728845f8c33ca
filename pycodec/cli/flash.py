"""Write an image to a device, through a GDB server or a UF2 drive, and read it back.

OpenOCD, pyOCD, J-Link and QEMU all provide GDB servers, and a Black Magic Probe is one.
A .bin or .h image needs --address.

example:
  pycodec flash models.hex --gdb localhost:3333
  pycodec flash models.hex --gdb /dev/ttyACM0
  pycodec flash models.uf2 --drive /media/RPI-RP2
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from pycodec.cli.image import add_placement
from pycodec.cli.output import add_json, report
from pycodec.device import drive
from pycodec.device.gdb import PROGRAMS, Server
from pycodec.device.image import Image, read_image
from pycodec.device.read_back import check_read_back
from pycodec.errors import PycodecError, naming
from pycodec.format import carriers


class Outcome(NamedTuple):
    verified: bool
    note: str = ""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE", help="made by `pycodec image`, in any format")
    route = parser.add_mutually_exclusive_group(required=True)
    route.add_argument(
        "--gdb", metavar="HOST:PORT", help="a running GDB server, or a Black Magic Probe's serial port"
    )
    route.add_argument("--drive", type=Path, metavar="DIR", help="where a UF2 bootloader's drive is mounted")
    add_placement(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="check the image and say what would be written")
    mode.add_argument("--check", action="store_true", help="only compare the device with the image")
    gdb = parser.add_argument_group("with --gdb")
    gdb.add_argument("--force", action="store_true", help="replace flash that is not blank")
    gdb.add_argument("--debugger", metavar="PROGRAM", help=f"default: the first of {', '.join(PROGRAMS)}")
    gdb.add_argument(
        "--before",
        action="append",
        default=[],
        metavar="COMMAND",
        help="a monitor command to send first, such as 'reset halt'; may be repeated",
    )
    gdb.add_argument(
        "--reset",
        default="reset",
        metavar="COMMAND",
        help="the monitor command to send last (default %(default)s; '' sends none)",
    )
    add_json(parser)


def _agreed(option: str, in_file: int | None, given: int | None) -> int | None:
    if in_file is not None and given not in (None, in_file):
        raise PycodecError(f"the file was made for {option} {in_file:#x}, not {given:#x}")
    return given if in_file is None else in_file


def _through_gdb(args: argparse.Namespace, image: Image, address: int, data: bytes) -> Outcome:
    server = Server(args.gdb, args.debugger, args.before, args.reset)
    if args.dry_run:
        return Outcome(verified=False)
    if args.check:
        with naming(args.gdb):
            check_read_back(address, data, server.read(address, len(data)))
        return Outcome(verified=True)
    reply = server.write(address, data, image.sector, force=args.force)
    note = f"The server's reply to '{args.reset}': {reply}" if reply else ""
    return Outcome(verified=True, note=note)


def _through_drive(args: argparse.Namespace, image: Image, placed: carriers.Placed, address: int) -> Outcome:
    board = drive.board_id(args.drive)
    if not args.check:
        with naming(args.image):
            if placed.family is None:
                raise PycodecError("the file names no UF2 family, so a drive needs --family")
            blocks = carriers.padded_for_uf2(placed, image.sector)
            drive.check_suits(board, blocks)
        if args.dry_run:
            return Outcome(verified=False)
        drive.write(args.drive, carriers.wrap(blocks, ".uf2"))
    found = drive.read(args.drive, address, len(placed.data))
    if found is None and args.check:
        raise PycodecError(f"{args.drive}: the bootloader does not show this flash in a {drive.CURRENT}")
    if found is None:
        note = f"If the bootloader has a {drive.CURRENT}, enter it again and run this with --check."
        return Outcome(verified=False, note=note)
    with naming(args.drive):
        check_read_back(address, placed.data, found)
    return Outcome(verified=True)


def _summary(args: argparse.Namespace, span: str, outcome: Outcome) -> str:
    if args.dry_run:
        return f"Would write {span}: nothing was touched."
    action = "Compared" if args.check else "Wrote"
    result = "verified" if outcome.verified else "NOT verified"
    return f"{action} {span}: {result}.\n{outcome.note}".strip()


def run(args: argparse.Namespace) -> int:
    image, in_file = read_image(args.image)
    data = in_file.data[: image.size]
    with naming(args.image):
        address = _agreed("--address", in_file.address, args.address)
        given_family = carriers.family_id(args.family) if args.family else None
        family = _agreed("--family", in_file.family, given_family)
        if address is None:
            raise PycodecError("the file does not say where it goes in flash, so it needs --address")
        image.check_address(address)
    if args.drive:
        outcome = _through_drive(args, image, carriers.Placed(data, address, family), address)
    else:
        outcome = _through_gdb(args, image, address, data)

    target = str(args.drive or args.gdb)
    facts = {
        "target": target,
        "address": address,
        "bytes": len(data),
        "speakers": list(image.speakers),
        "written": not (args.dry_run or args.check),
        "verified": outcome.verified,
        "note": outcome.note,
    }
    report(args, facts, _summary(args, f"{len(data):,} bytes at {address:#010x} on {target}", outcome))
    return 0
