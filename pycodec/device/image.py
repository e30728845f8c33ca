"""Flash images: a UBM's device sections and named speakers. formats/IMAGE.md describes the layout."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pycodec import native
from pycodec.codec import quantiser, speaker
from pycodec.codec.compact import DEFAULT_SIZE
from pycodec.errors import FormatError, LimitError, PycodecError, Remedy, naming
from pycodec.format import carriers, layouts
from pycodec.format.carriers import BLANK, Placed, round_up
from pycodec.format.header import is_compact
from pycodec.model.ubm import Ubm
from pycodec.support.files import PathLike, first_bytes, read_model_file
from pycodec.support.names import check_name

DEFAULT_SECTOR = 4096
SECTOR_SIZES = [1 << bits for bits in range(8, 21)]
MAX_IMAGE_BYTES = 32 << 20
MARK = b"\x5a" * 32


@dataclass(frozen=True)
class Image:
    """`ubm` and `levels` are the bytes that a device holds. `sector` is None for a read-only image."""

    ubm: bytes
    levels: bytes
    speakers: Mapping[str, bytes]
    sector: int | None
    slot_size: int
    mark_bytes: int = field(default=len(MARK), compare=False)  # not stored: it depends on the flash

    @classmethod
    def plan(
        cls,
        ubm: Ubm,
        speakers: Mapping[str, bytes],
        *,
        sector: int | None = DEFAULT_SECTOR,
        room: int = 0,
        bits: Iterable[int] = (),
        program_unit: int = len(MARK),
        threshold: float | None = None,
    ) -> "Image":
        """For speakers that the device adds later, `room` keeps bytes free and `bits` names their tables.

        `program_unit` is the least that the flash can write at once. The mark takes a whole one.
        With `threshold`, the device uses that at every false-accept rate.
        """
        if sector is not None and sector not in SECTOR_SIZES:
            raise PycodecError(f"the sector size must be a power of two from 256 to 1M, not {sector}")
        if program_unit.bit_count() != 1 or program_unit > (sector or program_unit):
            raise PycodecError(
                f"the program unit must be a power of two up to the sector's size, not {program_unit}"
            )
        if room < 0 or (room and not sector):
            raise PycodecError("room for more speakers cannot be negative, or be in a read-only image")
        if not speakers and not room:
            raise PycodecError(
                "an image needs speakers, or room for the device to add some", remedy=Remedy.LEAVE_ROOM
            )
        tables = {quantiser.table_bytes(quantiser.LAPLACIAN, width) for width in bits}
        for name, data in speakers.items():
            check_name(name)
            with naming(name):
                tables.add(speaker.levels_needed(data))
                speaker.check(data, ubm)
        if not ubm.fits_integers:
            raise PycodecError(
                "this UBM's Gaussians are too narrow for 16 bits, so it does not run on a device"
            )
        used = _slot_bytes(speakers)
        mark_bytes = max(len(MARK), program_unit)
        slot_size = round_up(used + room + mark_bytes, sector) if sector else used
        image = cls(
            ubm.device_bytes(threshold),
            b"".join(sorted(tables)),
            dict(speakers),
            sector,
            slot_size,
            mark_bytes,
        )
        if image.size > MAX_IMAGE_BYTES:
            raise LimitError(f"the image would take {image.size:,} bytes; the limit is {MAX_IMAGE_BYTES:,}")
        return image

    @classmethod
    def from_bytes(cls, data: bytes) -> "Image":
        """Stricter than a device, which must live with what a power cut leaves in the blank parts."""
        core = native.CoreImage(data)
        header = layouts.parse(layouts.IMAGE, data)
        ubm_end = header.head_size + header.ubm_size
        image = cls(
            ubm=data[header.head_size : ubm_end],
            levels=data[layouts.IMAGE.sizeof() : header.head_size - layouts.CHECKSUM_BYTES],
            speakers={name.decode(errors="surrogateescape"): file for name, file in core.speakers},
            sector=1 << header.sector_bits if header.sector_bits else None,
            slot_size=header.slot_size,
        )
        if len(image.speakers) < len(core.speakers):
            raise FormatError("invalid image file: two speakers have the same name")
        image._check_speakers()
        image._check_blanks(data, ubm_end, core.slot)
        return image

    def _check_speakers(self) -> None:
        for name, data in self.speakers.items():
            check_name(name)
            with naming(name):
                self._core.check_speaker(data)
                if speaker.levels_needed(data) not in self.levels:
                    raise FormatError("invalid image file: it lacks this speaker's Lloyd-Max table")

    def _check_blanks(self, data: bytes, ubm_end: int, slot: int) -> None:
        """`slot` is the offset of the current slot."""
        used = _slot_bytes(self.speakers)
        if not self.sector:
            is_clean = _is_blank(data[slot + used :])
        else:
            mark = slot + round_up(used, len(MARK))
            slot_end = slot + self.slot_size
            runs = [
                data[ubm_end : self._store],
                data[self._store : slot],
                data[slot + used : mark],
                data[mark:slot_end].lstrip(MARK),  # flash with a large program unit has a longer mark
                data[slot_end:],
            ]
            is_clean = data.startswith(MARK, mark) and all(map(_is_blank, runs))
        if not is_clean:
            raise FormatError("damaged image file: it has stray bytes, or was read in the middle of a change")

    @cached_property
    def _core(self) -> native.CoreUbm:
        return native.CoreUbm(self.ubm)

    @property
    def _head_size(self) -> int:
        return int(layouts.IMAGE.sizeof()) + len(self.levels) + layouts.CHECKSUM_BYTES

    @property
    def _store(self) -> int:
        """The offset of the first slot."""
        return round_up(self._head_size + len(self.ubm), self.sector or 1)

    @property
    def slots(self) -> int:
        return 2 if self.sector else 1

    @property
    def size(self) -> int:
        return self._store + self.slots * self.slot_size

    @property
    def alignment(self) -> int:
        return self.sector or 4

    def to_bytes(self) -> bytes:
        header = layouts.build(
            layouts.IMAGE,
            version=layouts.FIRST_VERSION,
            sector_bits=(self.sector or 1).bit_length() - 1,
            reserved=0,
            head_size=self._head_size,
            ubm_size=len(self.ubm),
            slot_size=self.slot_size,
        )
        parts = [layouts.build(layouts.SLOT, counter=0, size=_slot_bytes(self.speakers))]
        for name, data in self.speakers.items():
            entry = layouts.build(layouts.ENTRY, file_size=len(data), name_size=len(name.encode()))
            parts += [entry, name.encode(), b"\0", data]
        slot = layouts.sealed(b"".join(parts))
        if self.sector:
            slot = slot.ljust(round_up(len(slot), len(MARK)), BLANK) + MARK
        fixed = layouts.sealed(header + self.levels) + self.ubm
        used = fixed.ljust(self._store, BLANK) + slot
        return used.ljust(self.size, BLANK)

    def check_address(self, address: int) -> None:
        if address % self.alignment:
            raise PycodecError(f"the address {address:#x} is not a multiple of {self.alignment}")
        if not 0 <= address <= 2**32 - self.size:
            raise PycodecError(f"at {address:#x}, the image does not fit in a 32-bit address space")

    def _largest_compact_speaker(self) -> int:
        """In bytes. A device that can add speakers must also open those of the default size."""
        sizes = [len(data) for data in self.speakers.values() if is_compact(data)]
        if self.sector:
            sizes.append(DEFAULT_SIZE)
        return max(sizes, default=0)

    def describe(self) -> dict[str, Any]:
        """`ram_bytes` bounds the structures and workspace for one speaker at a time, without the stack."""
        shape = self._core.components, self._core.dimensions
        largest = self._largest_compact_speaker()
        workspace = native.workspace_bytes(*shape, largest) if largest else 0
        free = self.slot_size - self.mark_bytes - _slot_bytes(self.speakers) if self.sector else 0
        return {
            "kind": "image",
            "flash_bytes": self.size,
            "sector_bytes": self.sector,
            "ubm_id": f"{layouts.parse(layouts.UBM, self.ubm).id:08x}",
            "components": shape[0],
            "dimensions": shape[1],
            "ubm_bytes": len(self.ubm),
            "table_bytes": len(self.levels),
            "slot_bytes": self.slot_size,
            "free_bytes": free,
            "workspace_bytes": workspace,
            "ram_bytes": native.state_bytes() + workspace,
            "speakers": {name: len(data) for name, data in self.speakers.items()},
        }


def _is_blank(run: bytes) -> bool:
    """Erased flash reads as all ones on most parts, and as all zeros on some."""
    return not run.strip(BLANK) or not run.strip(b"\0")


def _slot_bytes(speakers: Mapping[str, bytes]) -> int:
    entries = sum(len(name.encode()) + 1 + len(data) for name, data in speakers.items())
    headers: int = layouts.SLOT.sizeof() + layouts.ENTRY.sizeof() * len(speakers)
    return headers + entries + layouts.CHECKSUM_BYTES


def read_image(path: PathLike) -> tuple[Image, Placed]:
    """An image in any of the five file formats, told apart by content."""
    with naming(path):
        placed = carriers.unwrap(read_model_file(path))
        return Image.from_bytes(placed.data), placed


def is_image(path: PathLike) -> bool:
    """Whether the file starts as an image does. It may still be damaged."""
    return carriers.holds_image(first_bytes(path, carriers.SNIFF_BYTES))


def describe_image(path: PathLike) -> dict[str, Any]:
    image, placed = read_image(path)
    return image.describe() | {"address": placed.address}
