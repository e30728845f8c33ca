"""Small models for the tests. Run as a script, it writes formats/vectors/images/."""

import json
from pathlib import Path

import numpy as np

from pycodec import Gmm, Ubm, encode
from pycodec.device.image import MARK, Image
from pycodec.format import layouts

FOLDER = Path(__file__).resolve().parents[2] / "formats/vectors/images"
SECTOR = 256


def small_ubm(seed: int = 0) -> Ubm:
    random = np.random.default_rng(seed)
    return Ubm.from_gmm(Gmm(np.full(8, 1 / 8), random.normal(size=(8, 4)), random.uniform(0.5, 2, (8, 4))))


def small_speaker(ubm: Ubm, seed: int, **codec: int) -> bytes:
    shifts = np.random.default_rng(seed).normal(0, 0.4, ubm.means.shape)
    return encode(Gmm(ubm.weights, ubm.means + shifts, ubm.variances), ubm, **codec)


def patched(data: bytes, at: int, patch: bytes, sealed: tuple[int, int] | None = None) -> bytes:
    """Replaces bytes, and repairs the checksum that ends the range `sealed`."""
    changed = bytearray(data)
    changed[at : at + len(patch)] = patch
    if sealed:
        start, end = sealed
        changed[start:end] = layouts.sealed(bytes(changed[start : end - layouts.CHECKSUM_BYTES]))
    return bytes(changed)


def vectors() -> dict[str, tuple[bytes, str, list[str] | None]]:
    ubm = small_ubm()
    speakers = {"alice": small_speaker(ubm, 1, size=128), 'Zoë "Z" 李': small_speaker(ubm, 2, bits=3)}
    names = list(speakers)
    fixed = Image.plan(ubm, speakers, sector=None)
    image = Image.plan(ubm, speakers, sector=SECTOR)
    data, first = image.to_bytes(), image.size - 2 * image.slot_size
    head, slot = (0, layouts.parse(layouts.IMAGE, data).head_size), (first, first + fixed.slot_size)
    entry = first + layouts.SLOT.sizeof()

    # The second slot of a store whose counter has just wrapped round, without its first speaker.
    later = Image(image.ubm, image.levels, {names[1]: speakers[names[1]]}, SECTOR, image.slot_size)
    later_slot = later.to_bytes()[first : first + image.slot_size]
    both = patched(patched(data, first, b"\xff" * 4, slot), first + image.slot_size, later_slot)
    return {
        "read-only": (fixed.to_bytes(), "OK", names),
        "writable": (data, "OK", names),
        "empty": (Image.plan(ubm, {}, sector=SECTOR, room=1).to_bytes(), "OK", []),
        "cut-after-mark": (both, "OK", names[1:]),
        "cut-before-mark": (patched(both, both.rindex(MARK), b"\xff" * len(MARK)), "OK", names),
        "wrong-magic": (patched(data, 0, b"X", head), "WRONG_KIND", None),
        "newer-version": (patched(data, 4, b"\2", head), "NEWER_VERSION", None),
        "small-sector": (patched(data, 5, b"\7", head), "INVALID", None),
        "truncated": (data[:-1], "DAMAGED", None),
        "no-whole-slot": (patched(data, first, b"\1"), "DAMAGED", None),
        "entry-too-long": (patched(data, entry, b"\xff" * 4, slot), "INVALID", None),
        "control-in-name": (patched(data, entry + layouts.ENTRY.sizeof(), b"\n", slot), "INVALID", None),
    }


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    expected = {}
    for name, (data, status, names) in vectors().items():
        (FOLDER / f"{name}.bin").write_bytes(data)
        expected[f"{name}.bin"] = {"status": f"GMMC_{status}", "speakers": names}
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
