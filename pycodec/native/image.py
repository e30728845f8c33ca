"""Flash images, and the memory that a device needs for them."""

from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import OVERREAD
from pycodec.native.status import check


class CoreImage:
    """A flash image, checked and opened by the core. `slot` is the offset of the current slot."""

    def __init__(self, data: bytes) -> None:
        held = ffi.from_buffer("uint8_t[]", data + bytes(OVERREAD))
        image = ffi.new("gmmc_image *")
        check(lib.gmmc_image_open(image, held, len(data), ffi.NULL), "image")
        self.size: int = image.size
        self.slot: int = image.current
        self.speakers: list[tuple[bytes, bytes]] = []
        entry = ffi.new("gmmc_entry *")
        while lib.gmmc_image_next(image, entry) == lib.GMMC_OK:
            self.speakers.append((ffi.string(entry.name), bytes(ffi.buffer(entry.bytes, entry.size))))


def state_bytes() -> int:
    """The structures for one speaker. No device's are larger: this build has the widest limits."""
    return sum(int(ffi.sizeof(f"gmmc_{name}")) for name in ("image", "verifier", "speaker", "tally"))


def workspace_bytes(components: int, dimensions: int, file_bytes: int) -> int:
    """What a device sets aside to open a compact speaker."""
    return int(lib.GMMC_WORKSPACE_BYTES(components, dimensions, file_bytes))
