"""The 2003 paper's codec: masked deltas from the UBM, as N-bit Lloyd-Max indices."""

import io
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pycodec.codec import alignment
from pycodec.codec.quantiser import GAUSSIAN, LAPLACIAN, pack_columns, unpack_columns
from pycodec.errors import PycodecError
from pycodec.format import layouts
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.ubm import Ubm

STREAMS = "weights", "means", "variances"
WEIGHTS, MEANS, VARIANCES = range(3)
DEFAULT_EPSILON = 1e-6
_LOG_UNIT = np.log(2) / 2**20
_LARGEST_LOG = 68
# A column's offset and spread are a pair of int32 without its last byte.
_COLUMN_BYTES = 7
_PAIR_UNITS = np.array([1, 64])


@dataclass(frozen=True)
class _Stream:
    """One kind of parameter. It is `base` plus a coded value, and the file counts values in `unit`s."""

    base: Floats
    unit: Floats | float


def _stream(ubm: Ubm, kind: int, route: str, rows: NDArray[np.intp] | slice) -> _Stream:
    direct = route == "direct"
    units = ubm.units
    if kind == MEANS:
        return _Stream(units.centres if direct else ubm.means[rows], units.sizes / 2**14)
    if kind == VARIANCES:
        return _Stream(2 * np.log(units.sizes) if direct else np.log(ubm.variances[rows]), _LOG_UNIT)
    base = np.zeros(1) if direct else ubm.log_weights[rows, None] - np.log(ubm.weights.sum())
    return _Stream(base, _LOG_UNIT)


def family_of(route: str) -> int:
    """Values are about normal, and differences about Laplacian."""
    return GAUSSIAN if route == "direct" else LAPLACIAN


def _parameters(model: Gmm, kind: int) -> Floats:
    if kind == WEIGHTS:
        return model.log_weights[:, None] - float(np.log(model.weights.sum()))
    return model.means if kind == MEANS else np.log(model.variances)


def _nonzero(deltas: Floats, epsilon: float, cap: int | None) -> NDArray[np.bool_]:
    """A cap acts as the epsilon that would leave that many."""
    sizes = np.einsum("ij,ij->i", deltas, deltas)
    mask: NDArray[np.bool_] = sizes > epsilon**2
    if cap is not None and cap < mask.sum():
        mask[np.argsort(-sizes, kind="stable")[cap:]] = False
    return mask


def _statistics(offsets: Floats, spreads: Floats, unit: Floats | float) -> bytes:
    pairs = np.rint(np.stack([offsets / unit, spreads / unit], 1) / _PAIR_UNITS)
    if np.abs(pairs * _PAIR_UNITS).max() >= 2**30:
        raise PycodecError("the model lies far outside the UBM's range; was it trained on the same features?")
    return bytes(pairs.astype("<i4").view(np.uint8)[:, :_COLUMN_BYTES].tobytes())


def _mask(values: Floats, kind: int, route: str, epsilon: float, cap: int | None) -> NDArray[np.bool_]:
    """Which Gaussians are coded."""
    if route == "direct":
        return np.ones(len(values), bool)
    if route == "proxy" and kind == WEIGHTS:
        # Partners' weights need not sum to one, so a proxy model keeps all of its own.
        return _nonzero(values, DEFAULT_EPSILON, None)
    return _nonzero(values, epsilon, cap)


def _coded_stream(
    stream: _Stream, values: Floats, mask: NDArray[np.bool_], kind: int, route: str, bits: int
) -> bytes:
    family = family_of(route)
    kept = values[mask]
    offsets, spreads, packed = pack_columns(kept, bits, family)
    if kind == WEIGHTS:
        # Move the offset so that the decoded weights still sum to one.
        weights = np.exp(np.broadcast_to(stream.base, values.shape))
        log_ratios = unpack_columns(offsets, spreads, packed, len(kept), bits, family)
        decoded = weights[mask] * np.exp(log_ratios)
        offsets = offsets + np.log(max(1 - weights[~mask].sum(), 1e-9) / decoded.sum())
    mask_bytes = b"" if route == "direct" else np.packbits(mask, bitorder="little").tobytes()
    return mask_bytes + _statistics(offsets, spreads, stream.unit) + packed


def encode(model: Gmm, ubm: Ubm, route: str, bits: int, epsilon: float, cap: int | None) -> bytes:
    parts = []
    rows: NDArray[np.intp] | slice = slice(None)
    if route == "proxy":
        rows = alignment.closest(model, ubm)
        parts.append(rows.astype("<u2").tobytes())
    present = 0
    for kind, name in enumerate(STREAMS):
        if route == "adapted" and kind != MEANS and alignment.same(getattr(model, name), getattr(ubm, name)):
            continue
        stream = _stream(ubm, kind, route, rows)
        values = _parameters(model, kind) - stream.base
        mask = _mask(values, kind, route, epsilon, cap)
        if mask.any():
            present |= 1 << kind
            parts.append(_coded_stream(stream, values, mask, kind, route, bits))
    header = layouts.build(
        layouts.LLOYD,
        route=layouts.ROUTES.index(route),
        dimensions=model.dimensions,
        components=model.components,
        bits=bits,
        streams=present,
    )
    return b"".join([header, *parts])


def _read_stream(file: io.BytesIO, stream: _Stream, shape: tuple[int, int], route: str, bits: int) -> Floats:
    count, columns = shape
    kept = np.arange(count)
    if route != "direct":
        mask_bytes = np.frombuffer(file.read(math.ceil(count / 8)), np.uint8)
        kept = np.flatnonzero(np.unpackbits(mask_bytes, count=count, bitorder="little"))
    stored = np.frombuffer(file.read(_COLUMN_BYTES * columns), np.uint8)
    pairs = np.zeros((columns, 8), np.uint8)
    pairs[:, :_COLUMN_BYTES] = stored.reshape(columns, _COLUMN_BYTES)
    offsets, spreads = (pairs.view("<i4") * _PAIR_UNITS).T * stream.unit
    packed = file.read(math.ceil(len(kept) * columns * bits / 8))
    values = np.broadcast_to(stream.base, shape).copy()
    values[kept] += unpack_columns(offsets, spreads, packed, len(kept), bits, family_of(route))
    return values


def decode(payload: bytes, ubm: Ubm) -> Gmm:
    """The core has checked `payload`."""
    file = io.BytesIO(payload)
    header = layouts.parse(layouts.LLOYD, file.read(layouts.LLOYD.sizeof()))
    route = layouts.ROUTES[header.route]
    rows: NDArray[np.intp] | slice = slice(None)
    if route == "proxy":
        rows = np.frombuffer(file.read(2 * header.components), "<u2").astype(np.intp)
    decoded = [ubm.weights[rows], ubm.means[rows], ubm.variances[rows]]
    for kind in WEIGHTS, MEANS, VARIANCES:
        if header.streams & (1 << kind):
            shape = header.components, 1 if kind == WEIGHTS else ubm.dimensions
            values = _read_stream(file, _stream(ubm, kind, route, rows), shape, route, header.bits)
            decoded[kind] = values if kind == MEANS else np.exp(values.clip(-_LARGEST_LOG, _LARGEST_LOG))
    return Gmm(decoded[WEIGHTS].ravel(), decoded[MEANS], decoded[VARIANCES])
