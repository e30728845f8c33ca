"""Models to speaker files and back."""

from pycodec.codec import speaker
from pycodec.model.gmm import Gmm
from pycodec.store.ubms import UbmLike, as_ubm, ubm_of_model


def encode(
    model: Gmm,
    ubm: UbmLike = None,
    *,
    bits: int | None = None,
    max_components: int | None = None,
    epsilon: float | None = None,
    size: int | None = None,
    uncompressed: bool = False,
    route: str | None = None,
) -> bytes:
    """A whole speaker file. The keywords are as for `enroll`.

    Example:
        data = pycodec.encode(model, ubm, bits=3, max_components=96)
    """
    codec = speaker.Codec(bits, max_components, epsilon, size, uncompressed, route)
    return codec.encode(model, ubm_of_model(model) if ubm is None else as_ubm(ubm))


def decode(data: bytes, ubm: UbmLike = None) -> Gmm:
    """The model that a speaker file holds.

    Example:
        means = pycodec.decode(data, ubm).means
    """
    return speaker.decode(data, as_ubm(ubm, [data]))
