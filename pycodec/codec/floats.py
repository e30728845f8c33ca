"""Uncompressed float32 speaker files, kept as the reference that the codecs are measured against."""

import numpy as np

from pycodec.codec import alignment
from pycodec.errors import FormatError
from pycodec.format import layouts
from pycodec.model.gmm import Gmm
from pycodec.model.ubm import Ubm

_ADAPTED = 0
_OWN = 1


def encode(model: Gmm, route: str) -> bytes:
    header = layouts.build(
        layouts.FLOATS,
        route=_ADAPTED if route == "adapted" else _OWN,
        components=model.components,
        dimensions=model.dimensions,
    )
    return header + b"".join(
        array.astype("<f4").tobytes() for array in (model.weights, model.means, model.variances)
    )


def decode(payload: bytes, ubm: Ubm) -> Gmm:
    header = layouts.parse(layouts.FLOATS, payload)
    start = layouts.FLOATS.sizeof()
    count = header.components
    dimensions = header.dimensions
    known_route = header.route == _OWN or (header.route == _ADAPTED and count == ubm.components)
    size = start + 4 * count * (1 + 2 * dimensions)
    if not known_route or dimensions != ubm.dimensions or len(payload) != size:
        raise FormatError("invalid speaker file: its size does not match its header")
    values = np.frombuffer(payload, "<f4", offset=start)
    weights, means, variances = np.split(values, [count, count * (1 + dimensions)])
    with np.errstate(invalid="ignore"):
        model = Gmm(weights, means.reshape(count, dimensions), variances.reshape(count, dimensions))
    if header.route == _ADAPTED and alignment.differs_only_in_means(model, ubm):
        return Gmm(ubm.weights, model.means, ubm.variances)
    return model
