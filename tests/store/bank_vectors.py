"""Writes vectors/banks/carried.bank: the frozen small.bank in version 2, with its UBM inside."""

import shutil
from pathlib import Path

from pycodec import Bank

FOLDER = Path(__file__).parents[2] / "formats/vectors/banks"

if __name__ == "__main__":
    with Bank(shutil.copy(FOLDER / "small.bank", FOLDER / "carried.bank")) as bank:
        bank.set_ubm(FOLDER / "small.ubm")
