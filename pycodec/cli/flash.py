"""Write an image to a device, through a GDB server or a UF2 drive, and read it back.

OpenOCD, pyOCD, J-Link and QEMU all provide GDB servers. A .bin or .h image needs --address.

example:
  pycodec flash models.hex --gdb localhost:3333
  pycodec flash models.uf2 --drive /media/RPI-RP2
"""

import argparse
from pathlib import Path

from pycodec.cli.image import add_placement
from pycodec.cli.output import add_json, report
from pycodec.device import drive
from pycodec.device.gdb import PROGRAMS, Server
from pycodec.device.image import Image, read_image
from pycodec.device.read_back import check_read_back
from pycodec.errors import PycodecError, naming
from pycodec.format import carriers

Outcome = tuple[bool, str]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE", help="made by `pycodec image`, in any format")
    route = parser.add_mutually_exclusive_group(required=True)
    route.add_argument("--gdb", metavar="HOST:PORT", help="a running GDB server")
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
        return False, ""
    if args.check:
        with naming(args.gdb):
            check_read_back(address, data, server.read(address, len(data)))
        return True, ""
    reply = server.write(address, data, image.sector, force=args.force)
    return True, reply and f"The server's reply to '{args.reset}': {reply}"


def _through_drive(args: argparse.Namespace, address: int, data: bytes, content: bytes) -> Outcome:
    drive.check_drive(args.drive)
    if args.dry_run:
        return False, ""
    if not args.check:
        drive.write(args.drive, content)
    found = drive.read(args.drive, address, len(data))
    if found is None and args.check:
        raise PycodecError(f"{args.drive}: the bootloader does not show this flash in a {drive.CURRENT}")
    if found is None:
        return False, f"If the bootloader has a {drive.CURRENT}, enter it again and run this with --check."
    with naming(args.drive):
        check_read_back(address, data, found)
    return True, ""


def run(args: argparse.Namespace) -> int:
    image, placed = read_image(args.image)
    data = placed.data[: image.size]
    with naming(args.image):
        address = _agreed("--address", placed.address, args.address)
        family = _agreed("--family", placed.family, carriers.family_id(args.family) if args.family else None)
        if address is None:
            raise PycodecError("the file does not say where it goes in flash, so it needs --address")
        if args.drive and family is None and not args.check:
            raise PycodecError("the file names no UF2 family, so a drive needs --family")
        image.check_address(address)
        blocks = args.drive and carriers.padded_for_uf2(carriers.Placed(data, address, family), image.sector)
    if args.drive:
        verified, note = _through_drive(args, address, data, carriers.wrap(blocks, ".uf2"))
    else:
        verified, note = _through_gdb(args, image, address, data)

    target, written = str(args.drive or args.gdb), not (args.dry_run or args.check)
    action = "Would write" if args.dry_run else "Wrote" if written else "Compared"
    result = "nothing was touched" if args.dry_run else "verified" if verified else "NOT verified"
    text = f"{action} {len(data):,} bytes at {address:#010x} on {target}: {result}.\n{note}".strip()
    facts = {"target": target, "address": address, "bytes": len(data), "speakers": list(image.speakers)}
    report(args, facts | {"written": written, "verified": verified, "note": note}, text)
    return 0
