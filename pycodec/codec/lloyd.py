"""The 2003 paper's codec: masked deltas from the UBM, as N-bit Lloyd-Max indices."""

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
_COLUMN_BYTES, _PAIR_UNITS = 7, np.array([1, 64])


@dataclass(frozen=True)
class _Stream:
    """One kind of parameter. It is `base` plus a coded value, and the file counts values in `unit`s."""

    base: Floats
    unit: Floats | float


def _stream(ubm: Ubm, kind: int, route: str, rows: NDArray[np.intp] | slice) -> _Stream:
    direct, units = route == "direct", ubm.units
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


def encode(model: Gmm, ubm: Ubm, route: str, bits: int, epsilon: float, cap: int | None) -> bytes:
    rows = alignment.closest(model, ubm) if route == "proxy" else slice(None)
    parts, present = [np.asarray(rows, "<u2").tobytes()] if route == "proxy" else [], 0
    family = family_of(route)
    for kind, name in enumerate(STREAMS):
        if route == "adapted" and kind != MEANS and alignment.same(getattr(model, name), getattr(ubm, name)):
            continue
        stream = _stream(ubm, kind, route, rows)
        values, mask = _parameters(model, kind) - stream.base, np.ones(model.components, bool)
        if route != "direct":
            # Partners' weights need not sum to one, so a proxy model keeps all of its own.
            whole = route == "proxy" and kind == WEIGHTS
            mask = _nonzero(values, DEFAULT_EPSILON, None) if whole else _nonzero(values, epsilon, cap)
            if not mask.any():
                continue
            parts.append(np.packbits(mask, bitorder="little").tobytes())
        present |= 1 << kind
        kept = values[mask]
        offsets, spreads, packed = pack_columns(kept, bits, family)
        if kind == WEIGHTS:
            # Move the offset so that the decoded weights still sum to one.
            weights = np.exp(np.broadcast_to(stream.base, values.shape))
            log_ratios = unpack_columns(offsets, spreads, packed, len(kept), bits, family)
            decoded = weights[mask] * np.exp(log_ratios)
            offsets = offsets + np.log(max(1 - weights[~mask].sum(), 1e-9) / decoded.sum())
        parts += [_statistics(offsets, spreads, stream.unit), packed]
    shape = {"components": model.components, "dimensions": model.dimensions}
    header = layouts.build(
        layouts.LLOYD, route=layouts.ROUTES.index(route), bits=bits, streams=present, **shape
    )
    return b"".join([header, *parts])


def decode(payload: bytes, ubm: Ubm) -> Gmm:
    """The core has checked `payload`."""
    header, at = layouts.parse(layouts.LLOYD, payload), layouts.LLOYD.sizeof()
    route, count = layouts.ROUTES[header.route], header.components

    def take(size: int) -> bytes:
        nonlocal at
        at += size
        return payload[at - size : at]

    rows = np.frombuffer(take(2 * count), "<u2").astype(np.intp) if route == "proxy" else slice(None)
    decoded = [ubm.weights[rows], ubm.means[rows], ubm.variances[rows]]
    for kind in (kind for kind in range(3) if header.streams >> kind & 1):
        stream, columns = _stream(ubm, kind, route, rows), 1 if kind == WEIGHTS else ubm.dimensions
        mask = np.ones(count, bool)
        if route != "direct":
            mask_bytes = np.frombuffer(take((count + 7) // 8), np.uint8)
            mask = np.unpackbits(mask_bytes, count=count, bitorder="little") > 0
        kept = np.flatnonzero(mask)
        pairs = np.zeros((columns, 8), np.uint8)
        pairs[:, :_COLUMN_BYTES] = np.frombuffer(take(_COLUMN_BYTES * columns), np.uint8).reshape(columns, -1)
        offsets, spreads = (pairs.view("<i4") * _PAIR_UNITS).T * stream.unit
        packed = take((len(kept) * columns * header.bits + 7) // 8)
        values = np.broadcast_to(stream.base, (count, columns)).copy()
        values[kept] += unpack_columns(offsets, spreads, packed, len(kept), header.bits, family_of(route))
        decoded[kind] = values if kind == MEANS else np.exp(values.clip(-_LARGEST_LOG, _LARGEST_LOG))
    return Gmm(decoded[WEIGHTS].ravel(), decoded[MEANS], decoded[VARIANCES])
