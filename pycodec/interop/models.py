"""Read and write Gaussian mixtures in other toolkits' formats."""

import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from pycodec.errors import FormatError, LimitError, PycodecError, naming
from pycodec.interop.common import NO_PICKLES, head_of, open_regular, write_folder
from pycodec.model.gmm import Gmm
from pycodec.support.files import PathLike, read_model_file, write_atomically
from pycodec.support.limits import MAX_MODEL_FILE_BYTES

# The module of each format that holds one mixture in one file, and its functions from and to bytes.
_SINGLE_FILES = {
    "kaldi": ("kaldi", "parse_binary", "build_binary"),
    "kaldi-text": ("kaldi", "parse_text", "build_text"),
    "alize": ("alize", "parse_raw", "build_raw"),
    "alize-xml": ("alize", "parse_xml", "build_xml"),
    "sidekit": ("sidekit", "parse", "build"),
    "bob": ("bob", "parse", "build"),
    "msr": ("msr", "parse", "build"),
    "npz": ("npz", "parse", "build"),
    "htk": ("htk", "parse", "build"),
}
FORMATS = (*_SINGLE_FILES, "sidekit-statserver", "sphinx")
MODEL_SUFFIXES = {
    ".dubm": "kaldi",
    ".txt": "kaldi-text",
    ".gmm": "alize",
    ".xml": "alize-xml",
    ".h5": "sidekit",
    ".hdf5": "bob",
    ".mat": "msr",
    ".npz": "npz",
    ".mmf": "htk",
    ".hmm": "htk",
}

_OVERHEAD_BYTES_A_MODEL = 500
_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_KALDI_TOKEN = rb"<(?:DiagGMM|FullGMM|TransitionModel)"
_SIGNATURES = {
    "kaldi": rb"\0B" + _KALDI_TOKEN,
    "kaldi-text": _TEXT_START + _KALDI_TOKEN,
    "alize-xml": _TEXT_START + rb"<(?:\?xml|!DOCTYPE|!--|Mixture)",
    "msr": rb"MATLAB \d",
    "npz": rb"PK\x03\x04",
    "htk": _TEXT_START + rb"(?:~[a-z][\s<:\"]|(?i:<BEGINHMM>))",
    "sphinx": rb"s3\n",
}


def detect_format(path: PathLike) -> str | None:
    """Which of FORMATS the content claims to be, or None. The rest of the file may still be damaged."""
    source = Path(path)
    if source.is_dir():
        return "sphinx" if (source / "means").is_file() else None
    with naming(path):
        head = head_of(source)
        for name, signature in _SIGNATURES.items():
            if re.match(signature, head):
                return name
        if head.startswith(b"\x89HDF\r\n\x1a\n"):
            return _detect_hdf5(source)
    from pycodec.interop import alize

    return "alize" if alize.is_raw(head) else None


def iter_models(path: PathLike, ubm: Gmm | None = None) -> Iterator[tuple[str, Gmm]]:
    """Each named model in turn, so that a StatServer of any size is read in constant memory.

    `ubm` supplies the weights and variances for a file that holds only means.
    """
    source = Path(path)
    with naming(path):
        format = detect_format(source) or _refuse(source)
        if format == "sidekit-statserver":
            from pycodec.interop import sidekit

            yield from sidekit.iter_statserver(source, ubm)
            return
        # Damaged numbers may divide by zero or overflow; Gmm then refuses the result.
        with np.errstate(all="ignore"):
            if format == "sphinx":
                from pycodec.interop import sphinx

                gmm = sphinx.read(source, ubm)
            else:
                module, parser, _ = _SINGLE_FILES[format]
                parse = _function(module, parser)
                gmm = parse(read_model_file(source))
    name = source.resolve().name if source.is_dir() else source.stem
    yield name, gmm


def read_models(path: PathLike, ubm: Gmm | None = None) -> dict[str, Gmm]:
    """Every model of a file by name; a single model is named by the file's stem."""
    models = {}
    for name, gmm in iter_models(path, ubm):
        models[name] = gmm
        if len(models) * (gmm.means.nbytes + _OVERHEAD_BYTES_A_MODEL) > MAX_MODEL_FILE_BYTES:
            raise LimitError(f"{path}: too many models to hold in memory; take them in turn with iter_models")
    return models


def read_model(path: PathLike, ubm: Gmm | None = None) -> Gmm:
    models = list(islice(iter_models(path, ubm), 2))
    if len(models) > 1:
        raise FormatError(f"{path}: holds several speakers where one model is needed")
    return models[0][1]


def output_format(path: PathLike, format: str | None = None) -> str:
    """The format that `write_model` will use, so that a wrong name fails before the work is done."""
    chosen = format or MODEL_SUFFIXES.get(Path(path).suffix.lower())
    if chosen is None:
        raise PycodecError(
            f"{path}: end the name with one of {', '.join(MODEL_SUFFIXES)}, "
            f"or give a format: {', '.join(FORMATS)}"
        )
    if chosen not in FORMATS:
        raise PycodecError(f"{path}: unknown format {chosen!r}; choose from {', '.join(FORMATS)}")
    return chosen


def write_model(path: PathLike, gmm: Gmm, format: str | None = None, *, private: bool = False) -> None:
    """Write atomically. A Sphinx model is a folder, which must be new or empty."""
    format = output_format(path, format)
    with naming(path):
        if format == "sidekit-statserver":
            write_models(path, {Path(path).stem: gmm}, private=private)
        elif format == "sphinx":
            from pycodec.interop import sphinx

            write_folder(path, sphinx.build(gmm), private=private)
        else:
            module, _, builder = _SINGLE_FILES[format]
            build = _function(module, builder)
            write_atomically(path, build(gmm), private=private)


def write_models(path: PathLike, models: Mapping[str, Gmm], *, private: bool = False) -> None:
    """Write speakers of one UBM as a SIDEKIT StatServer, which holds their names and means."""
    from pycodec.interop import sidekit

    with naming(path):
        write_atomically(path, sidekit.build_statserver(models), private=private)


def _function(module: str, name: str) -> Any:
    """A format's module is imported only when it is used."""
    return getattr(import_module(f"pycodec.interop.{module}"), name)


def _detect_hdf5(source: Path) -> str | None:
    from pycodec.interop import hdf5

    with open_regular(source) as file, hdf5.reading(file) as root:
        marks = {"invcov": "sidekit", "stat1": "sidekit-statserver", "gaussians": "bob", "m_weights": "bob"}
        return next((format for name, format in marks.items() if hdf5.has(root, name)), None)


def _refuse(source: Path) -> NoReturn:
    if source.is_dir():
        raise FormatError("is a folder, and no Sphinx model: it has no file called means")
    head = head_of(source)
    if not head:
        raise FormatError("is empty")
    if re.match(rb"\x80[\x02-\x05]", head):
        raise FormatError(f"{NO_PICKLES} (weights, means, variances) with numpy.savez")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise FormatError("is UTF-16 text, which no toolkit reads; save it as UTF-8")
    raise FormatError(
        "is no model of Kaldi, ALIZE, SIDEKIT, bob, MSR Identity, HTK, Sphinx or NumPy, or is damaged"
    )
