"""Writes vectors/banks/: a bank with a reused and a vacant slot, its UBM, and what it must hold."""

import json
from pathlib import Path

from pycodec import Bank
from tests.device.image_vectors import small_speaker, small_ubm

FOLDER = Path(__file__).parents[2] / "formats/vectors/banks"

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    ubm, path = small_ubm(), FOLDER / "small.bank"
    ubm.save(FOLDER / "small.ubm")
    path.unlink(missing_ok=True)
    with Bank(path, ubm, create=True) as bank:
        bank.add({name: small_speaker(ubm, 1, bits=8) for name in ("gone", "also gone")})
        bank.add({"alice": small_speaker(ubm, 2, size=128)})
        bank.remove("gone", "also gone")
        bank.add({'Zoë "Z" 李': small_speaker(ubm, 3, bits=3)})
        expected = {"ubm_id": bank.ubm_id, "speakers": {name: data.hex() for name, data in bank.items()}}
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
