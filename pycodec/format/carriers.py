"""The files that carry an image: raw binary, Intel HEX, S-record, UF2 and a C array."""

import codecs
import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pycodec.errors import FormatError, PycodecError, Remedy
from pycodec.format.layouts import IMAGE_MAGIC

if TYPE_CHECKING:
    from bincopy import BinFile

BLANK = b"\xff"
SUFFIXES = (".bin", ".hex", ".srec", ".uf2", ".h")
DEFAULT_SYMBOL = "gmmc_models"
SNIFF_BYTES = 1024

_UF2_START = b"UF2\nWQ]\x9e"
_UF2_END = b"0o\xb1\n"
_UF2_BLOCK_BYTES = 512
_UF2_HEADER_BYTES = 32
_UF2_PAYLOAD_BYTES = 256
_RP2040_FAMILY = 0xE48BFF56
_ABSOLUTE_FAMILY = 0xE48BFF57  # the RP2350 writes it where it says, whatever its partitions
_RP2_FAMILIES = range(_RP2040_FAMILY, 0xE48BFF5C)
_RP2_SECTOR_BYTES = 4096
_RP2_FLASH = range(0x10000000, 0x12000000)
_C_BANNER = "/* A gmmc image, written by pycodec."
_C_ROW_BYTES = 16


@dataclass(frozen=True)
class Placed:
    """Bytes, with their address and UF2 family where the file gives them."""

    data: bytes
    address: int | None = None
    family: int | None = None


def round_up(size: int, unit: int) -> int:
    return math.ceil(size / unit) * unit


def family_id(text: str) -> int:
    """A UF2 family, by name or number."""
    from uf2utils.family import FamilyDescriptions

    known: dict[str, int] = {family["name"].upper(): family["id"] for family in FamilyDescriptions}
    known["RP2350"] = _ABSOLUTE_FAMILY
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", text):
        return int(text, 16)
    if text.upper() not in known:
        raise PycodecError(f"the UF2 family {text!r} is neither a 0x number nor one of: {', '.join(known)}")
    return known[text.upper()]


def padded_for_uf2(placed: Placed, sector: int | None) -> Placed:
    """Bootloaders take whole blocks, and Raspberry Pi's take whole sectors."""
    is_rp2 = (placed.family or 0) in _RP2_FAMILIES
    unit = _RP2_SECTOR_BYTES if is_rp2 else _UF2_PAYLOAD_BYTES
    if sector is not None and sector < unit:
        raise PycodecError(f"this UF2 family has sectors of {unit} bytes, and the image's are {sector}")
    if (placed.address or 0) % unit:
        raise PycodecError(f"this UF2 file needs an address that is a multiple of {unit}")
    if is_rp2 and placed.address is not None and placed.address not in _RP2_FLASH:
        raise PycodecError(
            f"{placed.address:#x} is not in this UF2 family's flash, which starts at {_RP2_FLASH.start:#x}"
        )
    padded_size = round_up(len(placed.data), unit)
    return replace(placed, data=placed.data.ljust(padded_size, BLANK))


def wrap(placed: Placed, suffix: str, *, alignment: int = 4, symbol: str = DEFAULT_SYMBOL) -> bytes:
    """The content of a file with this suffix."""
    if suffix not in SUFFIXES:
        raise PycodecError(f"the name must end in one of {', '.join(SUFFIXES)}")
    if suffix == ".bin":
        return placed.data
    if suffix == ".h":
        return _c_array(placed.data, alignment, symbol).encode()
    if placed.address is None:
        raise PycodecError(
            f"a {suffix} file says where it goes in flash, so it needs an address",
            remedy=Remedy.GIVE_AN_ADDRESS,
        )
    if suffix == ".uf2":
        return _uf2(placed.data, placed.address, placed.family)
    import bincopy

    memory = bincopy.BinFile()
    memory.add_binary(placed.data, placed.address)
    records: str = memory.as_ihex() if suffix == ".hex" else memory.as_srec()
    return records.encode()


def _uf2(data: bytes, address: int, family: int | None) -> bytes:
    from uf2utils.file import UF2File

    file = UF2File(board_family=family or 0)
    if family is None:
        file.flags = 0
    file.append_payload(data, address, _UF2_PAYLOAD_BYTES)
    file.renumber_blocks()
    return b"".join(file[index].as_bytes for index in range(len(file)))


def _c_array(data: bytes, alignment: int, symbol: str) -> str:
    """Speakers' names appear only as bytes of the array."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", symbol):
        raise PycodecError(f"{symbol!r} is not a C identifier")
    body = ""
    for start in range(0, len(data), _C_ROW_BYTES):
        row = ", ".join(f"{byte:#04x}" for byte in data[start : start + _C_ROW_BYTES])
        body += f"    {row},\n"
    return f"""{_C_BANNER} Include it in one source file, and pass the array to gmmc_image_open. */
#include <stdint.h>

#if defined(__GNUC__)
__attribute__((aligned({alignment})))
#elif defined(__cplusplus)
alignas({alignment})
#else
_Alignas({alignment})
#endif
static const uint8_t {symbol}[{len(data)}] = {{
{body}}};
"""


def _suffix_of(content: bytes) -> str:
    text = content[:SNIFF_BYTES].removeprefix(codecs.BOM_UTF8).lstrip()
    if content.startswith(_UF2_START):
        return ".uf2"
    if text.startswith(_C_BANNER.encode()):
        return ".h"
    if re.match(rb"(:|S\d)[0-9A-Fa-f]{8}", text):
        return ".hex" if text.startswith(b":") else ".srec"
    return ".bin"


def holds_image(start: bytes) -> bool:
    suffix = _suffix_of(start)
    if suffix in (".hex", ".srec"):
        return IMAGE_MAGIC.hex().encode() in start.lower()
    if suffix == ".uf2":
        return start.startswith(IMAGE_MAGIC, _UF2_HEADER_BYTES)
    return suffix == ".h" or start.startswith(IMAGE_MAGIC)


def unwrap(content: bytes) -> Placed:
    suffix = _suffix_of(content)
    if suffix == ".bin":
        return Placed(content)
    if suffix == ".h":
        return Placed(_read_c_array(content))
    if suffix == ".uf2":
        memory, family = read_uf2(content)
    else:
        memory = _read_records(content, suffix)
        family = None
    if len(memory.segments) != 1:
        raise FormatError("not an image, or a damaged one: its addresses do not form one range")
    return Placed(bytes(memory.segments[0].data), memory.minimum_address, family)


def _read_c_array(content: bytes) -> bytes:
    _, _, after_brace = content.partition(b"= {")
    values, _, _ = after_brace.partition(b"}")
    digits = values.replace(b"0x", b" ").replace(b",", b" ")
    try:
        return bytes.fromhex(digits.decode())
    except ValueError:
        raise FormatError("damaged image file: the C array holds more than bytes") from None


def _read_records(content: bytes, suffix: str) -> "BinFile":
    import bincopy

    memory = bincopy.BinFile()
    add_records = memory.add_ihex if suffix == ".hex" else memory.add_srec
    try:
        add_records(content.decode("utf-8-sig"))
    except (bincopy.Error, ValueError) as error:
        raise FormatError(f"damaged {suffix} file: {str(error)[:160]!r}") from None
    return memory


def read_uf2(content: bytes) -> tuple["BinFile", int | None]:
    """The flash contents that a UF2 file gives, and its family."""
    import bincopy
    from uf2utils.block import DataBlock
    from uf2utils.constants import Flags

    memory = bincopy.BinFile()
    family = None
    for at in range(0, len(content), _UF2_BLOCK_BYTES):
        raw = content[at : at + _UF2_BLOCK_BYTES]
        if len(raw) < _UF2_BLOCK_BYTES or not raw.startswith(_UF2_START) or not raw.endswith(_UF2_END):
            raise FormatError(
                f"damaged UF2 file: block {at // _UF2_BLOCK_BYTES} is cut short or has no magic number"
            )
        block = DataBlock.fromBlock(raw)
        if not block.header.flags & Flags.NotMainFlash:
            memory.add_binary(block.payload, block.header.address, overwrite=True)
            family = block.header.board_family if block.header.flags & Flags.FamilyIDPresent else None
    return memory, family
