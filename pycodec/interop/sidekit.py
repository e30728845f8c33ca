"""SIDEKIT's Mixture, and the StatServer in which it keeps speakers' mean supervectors."""

from collections import Counter
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from pycodec.errors import FormatError, LimitError, PycodecError, WrongUbmError, naming
from pycodec.interop import hdf5
from pycodec.interop.common import constants_and_determinants, log_normalisers, open_regular, single_precision
from pycodec.model.gmm import Gmm
from pycodec.support.limits import MAX_MODEL_FILE_BYTES
from pycodec.support.names import check_name

MAX_SPEAKERS = 2_000_000

# SIDEKIT fails on names that are not ASCII. A file with this attribute has them percent-encoded.
_ENCODED_NAMES = "percent_encoded_names"
_UNENCODED = punctuation.replace("%", " ")


def parse(data: bytes) -> Gmm:
    with hdf5.reading(BytesIO(data)) as root:
        precisions = hdf5.parameters(root, "invcov")
        return Gmm(hdf5.parameters(root, "w", vector=True), hdf5.parameters(root, "mu"), 1 / precisions)


def build(gmm: Gmm) -> bytes:
    constants, determinants = constants_and_determinants(gmm)
    offsets = (gmm.means**2 / gmm.variances).sum(1) - 2 * gmm.log_weights + log_normalisers(gmm.variances)
    return hdf5.build(
        {
            "w": gmm.weights,
            "mu": gmm.means,
            "invcov": 1 / gmm.variances,
            "invchol": np.empty(0),
            "cov_var_ctl": gmm.variances,
            "cst": constants,
            "det": determinants,
            "a": offsets,
        }
    )


def count_speakers(path: Path) -> int:
    """What a StatServer can say without its UBM."""
    with open_regular(path) as file, hdf5.reading(file) as root:
        return len(_speaker_names(root))


def iter_statserver(path: Path, ubm: Gmm | None) -> Iterator[tuple[str, Gmm]]:
    with open_regular(path) as file, hdf5.reading(file) as root:
        names = _speaker_names(root)

        def check(shape: tuple[int, ...]) -> None:
            if len(shape) != 2 or shape[0] != len(names):
                raise FormatError(f"damaged: {len(names)} names but statistics of the shape {shape}")

        counts = hdf5.dataset(root, "stat0", check)
        supervectors = hdf5.dataset(root, "stat1", check)
        if ubm is None:
            raise FormatError("a SIDEKIT StatServer holds only speakers' means, so it needs their UBM")
        if supervectors.shape[1] != ubm.means.size or counts.shape[1] not in (1, ubm.components):
            raise WrongUbmError(
                f"holds {supervectors.shape[1]} values a speaker, "
                f"but the UBM has {ubm.components} x {ubm.dimensions} means"
            )
        for row, name in enumerate(names):
            if not (counts[row] == 1).all():
                raise FormatError("holds statistics, not models; adapt them with SIDEKIT's adapt_mean_map")
            with naming(name), np.errstate(all="ignore"):
                gmm = Gmm(ubm.weights, supervectors[row].reshape(ubm.means.shape), ubm.variances)
            yield name, gmm


def build_statserver(models: Mapping[str, Gmm]) -> bytes:
    if not models:
        raise PycodecError("there are no speakers to write")
    first = next(iter(models.values()))
    for name, gmm in models.items():
        check_name(name)
        same_weights = np.array_equal(gmm.weights, first.weights)
        same_variances = np.array_equal(gmm.variances, first.variances)
        if not (same_weights and same_variances):
            raise PycodecError(
                f"a StatServer holds only means, but {name!r} has its own weights or variances"
            )
    plain = all(name.isascii() for name in models)
    names = np.array([name if plain else quote(name, _UNENCODED) for name in models], "S")
    whole_segment = np.full(len(names), -1, np.int32)
    datasets = {
        "modelset": names,
        "segset": names,
        "start": whole_segment,
        "stop": whole_segment,
        "stat0": np.ones((len(names), 1), np.float32),
        "stat1": np.stack([single_precision(gmm.means).ravel() for gmm in models.values()]),
    }
    return hdf5.build(datasets, None if plain else {_ENCODED_NAMES: "yes"})


def _speaker_names(root: Any) -> list[str]:
    """A speaker with several rows, one a segment, gets the names speaker-segment."""
    names = _read_names(root, "modelset")
    if len(set(names)) < len(names):
        rows = Counter(names)
        pairs = zip(names, _read_names(root, "segset"), strict=True)
        names = [name if rows[name] == 1 else f"{name}-{segment}" for name, segment in pairs]
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise FormatError(f"holds {count} models called {name!r}")
    return names


def _read_names(root: Any, path: str) -> list[str]:
    def check(shape: tuple[int, ...]) -> None:
        if len(shape) != 1 or not 1 <= shape[0] <= MAX_SPEAKERS:
            raise LimitError(f"{path} has the shape {shape}; the limit is 1 to {MAX_SPEAKERS} names")

    stored = hdf5.dataset(root, path, check, kinds="S")
    if stored.nbytes > MAX_MODEL_FILE_BYTES:
        raise LimitError(f"{path} takes {stored.nbytes} bytes; the limit is {MAX_MODEL_FILE_BYTES}")
    names = [name.decode() for name in stored[()]]
    if _ENCODED_NAMES in root.attrs:
        names = [unquote(name) for name in names]
    for name in names:
        check_name(name)
    return names
