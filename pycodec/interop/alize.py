"""ALIZE's MixtureGD, raw and XML."""

import struct
from io import BytesIO
from typing import Any
from xml.parsers import expat

import numpy as np

from pycodec.errors import FormatError
from pycodec.interop.common import FULL_COVARIANCE, constants_and_determinants, damage_in, read_array
from pycodec.model.gmm import Gmm
from pycodec.support.limits import check_shape

_SIZES_BYTES = 8
_WEIGHT_BYTES = 8
# Far past the limits, so that a model which is too large is told so.
_PLAUSIBLE_COMPONENTS = range(1, 1 << 24)
_PLAUSIBLE_DIMENSIONS = range(1, 1 << 16)
_LARGEST_ROUNDED_WEIGHT = 1.001


def is_raw(head: bytes) -> bool:
    """The raw format has no magic number: look for two sizes and then a weight."""
    if len(head) < _SIZES_BYTES + _WEIGHT_BYTES:
        return False
    components, dimensions, weight = struct.unpack_from("<IId", head)
    plausible = components in _PLAUSIBLE_COMPONENTS and dimensions in _PLAUSIBLE_DIMENSIONS
    return bool(plausible and 0 <= weight <= _LARGEST_ROUNDED_WEIGHT)


def parse_raw(data: bytes) -> Gmm:
    file = BytesIO(data)
    components, dimensions = read_array(file, "<u4", 2).tolist()
    check_shape(components, dimensions)
    size = _SIZES_BYTES + components * (_WEIGHT_BYTES + _record(dimensions).itemsize)
    if len(data) != size:
        raise FormatError(
            f"truncated or damaged: a raw ALIZE model of {components} x {dimensions} takes {size} bytes, "
            f"not {len(data)}"
        )
    weights = read_array(file, "<f8", components)
    gaussians = read_array(file, _record(dimensions), components)
    return Gmm(weights, gaussians["mean"], 1 / gaussians["covInv"])


def build_raw(gmm: Gmm) -> bytes:
    gaussians = np.zeros(gmm.components, _record(gmm.dimensions))
    constants, determinants = constants_and_determinants(gmm)
    gaussians["cst"] = constants
    gaussians["det"] = determinants
    gaussians["covInv"] = 1 / gmm.variances
    gaussians["mean"] = gmm.means
    return struct.pack("<II", *gmm.means.shape) + gmm.weights.astype("<f8").tobytes() + gaussians.tobytes()


def parse_xml(data: bytes) -> Gmm:
    reader = _XmlReader()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text.append
    with damage_in("ALIZE XML", expat.ExpatError, ValueError, LookupError):
        parser.Parse(data, True)
        weights = reader.weights
        means = reader.tables["mean"]
        precisions = reader.tables["covInv"]
    if np.isnan(weights).any() or np.isnan(means).any() or np.isnan(precisions).any():
        raise FormatError("damaged: a weight, mean or covInv is missing or is not a number")
    return Gmm(weights, means, 1 / precisions)


def build_xml(gmm: Gmm) -> bytes:
    lines = [f'<MixtureGD version="1" id="#1" distribCount="{gmm.components}" vectSize="{gmm.dimensions}">']
    scalars = np.stack([gmm.weights, *constants_and_determinants(gmm)], 1).tolist()
    for index, (weight, constant, determinant) in enumerate(scalars):
        lines.append(f'\t<DistribGD i="{index}" weight="{weight}" cst="{constant}" det="{determinant}">')
        for tag, row in ("covInv", 1 / gmm.variances[index]), ("mean", gmm.means[index]):
            lines += (f'\t\t<{tag} i="{i}">{value}</{tag}>' for i, value in enumerate(row.tolist()))
        lines.append("\t</DistribGD>")
    return "\n".join([*lines, "</MixtureGD>"]).encode()


def _record(dimensions: int) -> np.dtype[Any]:
    vectors = [(name, "<f8", (dimensions,)) for name in ("covInv", "mean")]
    return np.dtype([("cst", "<f8"), ("det", "<f8"), ("flag", "u1"), *vectors])


def _refuse_doctype(*_: object) -> None:
    raise FormatError("has a DOCTYPE, which ALIZE never writes and whose entities are not expanded")


class _XmlReader:
    """Fills arrays of the declared shape as elements arrive. NaN marks a value not yet seen."""

    def __init__(self) -> None:
        self.weights = np.empty(0)
        self.tables: dict[str, Any] = {}
        self.text: list[str] = []
        self.depth = 0
        self.gaussian = 0
        self.column = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("MixtureGF", "DistribGF"):
            raise FormatError(FULL_COVARIANCE)
        if (self.depth, tag) == (0, "MixtureGD"):
            shape = int(attributes["distribCount"]), int(attributes["vectSize"])
            check_shape(*shape)
            self.weights = np.full(shape[0], np.nan)
            self.tables = {name: np.full(shape, np.nan) for name in ("mean", "covInv", "cov")}
        elif (self.depth, tag) == (1, "DistribGD"):
            self.gaussian = self._free_index(attributes, self.weights)
            self.weights[self.gaussian] = float(attributes["weight"])
        elif self.depth == 2 and tag in self.tables:
            self.column = self._free_index(attributes, self.tables[tag][self.gaussian])
        else:
            raise FormatError(f"is no ALIZE MixtureGD: unexpected element <{tag[:32]}>")
        self.depth += 1
        self.text.clear()

    def end(self, tag: str) -> None:
        self.depth -= 1
        if self.depth == 2:
            self.tables[tag][self.gaussian, self.column] = float("".join(self.text))

    @staticmethod
    def _free_index(attributes: dict[str, str], values: Any) -> int:
        index = int(attributes["i"])
        if not (0 <= index < len(values) and np.isnan(values[index])):
            raise FormatError(f'damaged: the index i="{index}" is repeated or out of range')
        return index
