"""The connection to a card, through PC/SC."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pycodec.device.apdu import Link
from pycodec.errors import PycodecError, Remedy, naming, optional_module

_HEADER_BYTES = 5  # of a command, ending with the length of its data


def _pyscard(name: str) -> Any:
    return optional_module(f"smartcard.{name}", "card")


class _Link:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._t0 = _pyscard("CardConnection").CardConnection.T0_protocol

    def __call__(self, apdu: bytes) -> bytes:
        # T=0 cannot carry both data and an expected length; the card answers 61xx instead.
        if len(apdu) > _HEADER_BYTES and self._connection.getProtocol() == self._t0:
            apdu = apdu[: _HEADER_BYTES + apdu[_HEADER_BYTES - 1]]
        data, *status = self._connection.transmit(list(apdu))
        return bytes(data + status)

    def reset(self) -> None:
        scard = _pyscard("scard")
        self._connection.reconnect(mode=scard.SCARD_SHARE_EXCLUSIVE, disposition=scard.SCARD_RESET_CARD)


def _choose(readers: list[Any], wanted: str | None) -> Any:
    if not readers:
        raise PycodecError("no card reader is connected")
    found = [reader for reader in readers if str(reader) == wanted]
    if wanted and not found:
        found = [reader for reader in readers if wanted.lower() in str(reader).lower()]
    if len(found) != 1:
        names = ", ".join(f"'{reader}'" for reader in readers)
        raise PycodecError(f"cannot choose among the card readers: {names}", remedy=Remedy.CHOOSE_A_READER)
    return found[0]


@contextmanager
def connected(reader_name: str | None) -> Iterator[Link]:
    """Exclusive use of the card in the reader with this name, or the only one whose name contains it."""
    card_failure = _pyscard("Exceptions").SmartcardException
    service_failure = _pyscard("pcsc.PCSCExceptions").BaseSCardException
    try:
        reader = _choose(_pyscard("System").readers(), reader_name)
    except (card_failure, service_failure) as error:
        raise PycodecError(f"cannot list card readers; is pcscd running? {error}") from None
    with naming(reader):
        try:
            with reader.createConnection() as connection:
                connection.connect(mode=_pyscard("scard").SCARD_SHARE_EXCLUSIVE)
                yield _Link(connection)
        except (card_failure, service_failure) as error:
            raise PycodecError(str(error)) from None
