"""As tests/device/virtual_card.py's script, but the cards are csrc/core/card.c with the given holder."""

import sys
from pathlib import Path

import pycodec
from tests.device.virtual_card import serve
from tests.lock.core import CoreCard

if __name__ == "__main__":
    holder, folder, pcscd = sys.argv[1:]
    ubm = pycodec.Ubm.default()
    serve(folder, pcscd, lambda t0: CoreCard(ubm, Path(holder).read_bytes(), t0=t0))
