"""Signed updates for a device. formats/UPDATE.md describes the layout."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from pycodec.device.image import Image
from pycodec.errors import PycodecError, Remedy
from pycodec.format import layouts
from pycodec.format.header import Header
from pycodec.support.names import check_name

VERSION = 1
MAX_COUNTER = 2**32 - 1
_NUMBER_BYTES = 32  # each of a signature's two


class Action(IntEnum):
    PUT = 0
    REMOVE = 1
    IMAGE = 2


@dataclass(frozen=True)
class Update:
    """One change to a device. Make it with `put`, `remove` or `image`."""

    action: Action
    name: str = ""
    file: bytes = b""

    @classmethod
    def put(cls, name: str, speaker: bytes) -> "Update":
        check_name(name)
        if Header.read(speaker).codec == "float":
            raise PycodecError("a device cannot use a float model", remedy=Remedy.COMPRESS)
        return cls(Action.PUT, name, speaker)

    @classmethod
    def remove(cls, name: str) -> "Update":
        check_name(name)
        return cls(Action.REMOVE, name)

    @classmethod
    def image(cls, image: Image) -> "Update":
        if not image.sector:
            raise PycodecError("the image is read-only, and a device that takes updates needs a writable one")
        return cls(Action.IMAGE, file=image.to_bytes())

    def signed(self, key: ec.EllipticCurvePrivateKey, counter: int) -> bytes:
        """A device takes it only if `counter` is above that of every update that it has taken."""
        if not 1 <= counter <= MAX_COUNTER:
            raise PycodecError(f"the counter must be from 1 to {MAX_COUNTER:,}, not {counter}")
        name = self.name.encode()
        header = layouts.build(
            layouts.UPDATE,
            version=VERSION,
            action=self.action,
            name_size=len(name),
            counter=counter,
            file_size=len(self.file),
        )
        message = header + self.file + name + b"\0"
        r, s = decode_dss_signature(key.sign(message, ec.ECDSA(hashes.SHA256())))
        return message + r.to_bytes(_NUMBER_BYTES, "big") + s.to_bytes(_NUMBER_BYTES, "big")


def load_key(pem: bytes, ask_passphrase: Callable[[], bytes] = bytes) -> ec.EllipticCurvePrivateKey:
    """`ask_passphrase` is called only for an encrypted key."""
    is_encrypted = b"ENCRYPTED" in pem
    try:
        key = serialization.load_pem_private_key(pem, ask_passphrase() if is_encrypted else None)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        cause = "the passphrase does not open this key" if is_encrypted else "not a private key in PEM"
        raise PycodecError(cause) from None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or not isinstance(key.curve, ec.SECP256R1):
        raise PycodecError("not a key for ECDSA on P-256, which OpenSSL calls prime256v1")
    return key


def public_key(key: ec.EllipticCurvePrivateKey) -> bytes:
    """The 65 bytes that a device holds: the point, uncompressed."""
    return key.public_key().public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )
