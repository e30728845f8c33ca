"""Lay a UBM and named speakers out for flash memory.

The output's suffix chooses the format: .hex, .srec, .uf2, .bin or .h. A speaker's name is its file's.
The device can add, replace and erase speakers afterwards, unless the image is --read-only.

example:
  pycodec image alice.spk bob.spk -o models.hex --address 0x20000 --sector 1K --capacity 96K
"""

import argparse
import re
from pathlib import Path
from typing import Any

from pycodec.cli.options import add_ubm, warn_uncalibrated
from pycodec.cli.output import add_json, add_output, report, table
from pycodec.device.image import DEFAULT_SECTOR, MARK, Image
from pycodec.errors import LimitError, naming
from pycodec.format import carriers
from pycodec.format.header import is_normalised
from pycodec.model.thresholds import is_calibrated
from pycodec.store.collection import read_speakers
from pycodec.support.files import check_output, write_atomically

_SIZE = re.compile(r"(?P<number>0x[0-9a-f]{1,16}|0|[1-9][0-9]{0,18}) ?(?:(?P<unit>[km])i?b?)?")
_UNIT_BYTES = {None: 1, "k": 1024, "m": 1024 * 1024}


def size_in_bytes(text: str) -> int:
    """Decimal or 0x hexadecimal, with an optional K or M."""
    match = _SIZE.fullmatch(text.lower().replace("_", ""))
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 4096, 0x1000 or 4K")
    return int(match["number"], base=0) * _UNIT_BYTES[match["unit"]]


def add_placement(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--address", type=size_in_bytes, metavar="A", help="where the image starts in flash")
    parser.add_argument("--family", metavar="NAME", help="the UF2 family, such as RP2040, or its 0x number")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="*", type=Path, metavar="MODELS", help=".spk files, folders or banks")
    add_output(parser, "the image; .hex, .srec and .uf2 need --address")
    add_placement(parser)
    store = parser.add_mutually_exclusive_group()
    store.add_argument(
        "--sector",
        type=size_in_bytes,
        metavar="BYTES",
        help=f"the flash's erase size, or a multiple of it (default {DEFAULT_SECTOR})",
    )
    store.add_argument(
        "--read-only", action="store_true", help="the smallest image, which a device cannot change"
    )
    parser.add_argument(
        "--program-unit",
        type=size_in_bytes,
        default=len(MARK),
        metavar="BYTES",
        help="the least that the flash writes at once, where that is over %(default)s",
    )
    parser.add_argument(
        "--room",
        type=size_in_bytes,
        default=0,
        metavar="BYTES",
        help="space for speakers that the device adds",
    )
    parser.add_argument(
        "--table",
        type=int,
        action="append",
        default=[],
        metavar="N",
        help="also carry the table for adapted N-bit speakers that the device adds; may be repeated",
    )
    parser.add_argument(
        "--small", action="store_true", help="for a GMMC_SMALL build: leave out the voice network"
    )
    parser.add_argument("--capacity", type=size_in_bytes, metavar="BYTES", help="refuse a larger image")
    parser.add_argument(
        "--symbol", default=carriers.DEFAULT_SYMBOL, help="the C array's name (default %(default)s)"
    )
    parser.add_argument(
        "--threshold", type=float, metavar="T", help="the least score that the device accepts, at any rate"
    )
    add_ubm(parser)
    add_json(parser)


def _describe(facts: dict[str, Any]) -> str:
    size = facts["flash_bytes"]
    address = facts["address"]
    sector = facts["sector_bytes"]
    slots = 2 if sector else 1
    span = "" if address is None else f"{address:#010x} to {address + size - 1:#010x}"
    store = f"2 slots in sectors of {sector:,}; {facts['free_bytes']:,} free" if sector else "read-only"
    rows = [
        ("flash", size, span),
        ("  UBM", facts["ubm_bytes"], f"id {facts['ubm_id']}"),
        ("  tables", facts["table_bytes"], ""),
        ("  speakers", slots * facts["slot_bytes"], f"{len(facts['speakers'])} stored; {store}"),
        ("RAM", facts["ram_bytes"], "at most, for one speaker at a time, without the stack"),
        ("  workspace", facts["workspace_bytes"], "for each open speaker"),
    ]
    return table([(title, f"{count:>10,} bytes", remark) for title, count, remark in rows])


def _sector(args: argparse.Namespace) -> int | None:
    if args.read_only:
        return None
    return DEFAULT_SECTOR if args.sector is None else int(args.sector)


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.force)
    family = carriers.family_id(args.family) if args.family else None
    speakers, ubm = read_speakers(args.models, args.ubm)
    if args.small:
        ubm = ubm.without_voice_network()
    image = Image.plan(
        ubm,
        speakers,
        sector=_sector(args),
        room=args.room,
        bits=args.table,
        program_unit=args.program_unit,
        threshold=args.threshold,
    )
    suffix = args.output.suffix.lower()
    with naming(args.output):
        image.check_address(args.address or 0)
        placed = carriers.Placed(image.to_bytes(), args.address, family)
        if suffix == ".uf2":
            placed = carriers.padded_for_uf2(placed, image.sector)
        if args.capacity is not None and len(placed.data) > args.capacity:
            raise LimitError(
                f"the image takes {len(placed.data):,} bytes, over the capacity of {args.capacity:,}"
            )
        content = carriers.wrap(placed, suffix, alignment=image.alignment, symbol=args.symbol)
    write_atomically(args.output, content, private=True)
    kinds = {is_normalised(data) for data in speakers.values()} or {ubm.compensates}
    if args.threshold is None and not all(is_calibrated(ubm, normalised) for normalised in kinds):
        warn_uncalibrated("the device will accept nobody")
    facts = image.describe() | {"flash_bytes": len(placed.data), "address": args.address}
    text = _describe(facts)
    if suffix == ".uf2" and family is None:
        text += "\nThe file names no --family; most bootloaders ignore such files."
    report(args, facts, text)
    return 0
