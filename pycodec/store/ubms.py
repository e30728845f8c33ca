"""Finds UBMs: in a file of ours, in another toolkit's, or bundled with the package."""

import os
from functools import cache
from pathlib import Path

from pycodec.errors import naming
from pycodec.format.sections import resembles_ubm
from pycodec.model.ubm import Ubm
from pycodec.support.files import PathLike, read_model_file

BUNDLED_UBM = Path(__file__).parents[1] / "data/default.ubm"

# What a caller may give as a UBM. None means the bundled one.
UbmLike = Ubm | PathLike | None


def read_ubm(path: PathLike) -> Ubm:
    """Opens a .ubm file, or another toolkit's UBM."""
    with naming(path):
        if Path(path).is_file():
            data = read_model_file(path)
            if resembles_ubm(data):
                return Ubm(data)
        # Most commands never meet a foreign file, and start faster without these.
        from pycodec.interop.models import read_model
        from pycodec.model.assembly import import_gmm

        return import_gmm(read_model(path))


@cache
def default_ubm() -> Ubm:
    return read_ubm(BUNDLED_UBM)


def as_ubm(ubm: UbmLike) -> Ubm:
    if ubm is None:
        return default_ubm()
    return read_ubm(ubm) if isinstance(ubm, str | os.PathLike) else ubm
