"""The connection to a card, through PC/SC."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pycodec.device.card import Transmit
from pycodec.errors import PycodecError, Remedy, naming, optional_module

_HEADER = 5


def _choose(readers: list[Any], wanted: str | None) -> Any:
    exact = [reader for reader in readers if str(reader) == wanted]
    found = exact or [reader for reader in readers if wanted and wanted.lower() in str(reader).lower()]
    if not readers:
        raise PycodecError("no card reader is connected")
    if len(found) != 1:
        names = ", ".join(f"'{reader}'" for reader in readers)
        raise PycodecError(f"cannot choose among the card readers: {names}", remedy=Remedy.CHOOSE_A_READER)
    return found[0]


@contextmanager
def connected(reader_name: str | None) -> Iterator[Transmit]:
    """Exclusive use of the card in the reader with this name, or the only one whose name contains it."""
    system, scard, connections, faults, pcsc_faults = (
        optional_module(f"smartcard.{name}", "card")
        for name in ("System", "scard", "CardConnection", "Exceptions", "pcsc.PCSCExceptions")
    )
    failures = faults.SmartcardException, pcsc_faults.BaseSCardException
    try:
        reader = _choose(system.readers(), reader_name)
    except failures as error:
        raise PycodecError(f"cannot list card readers; is pcscd running? {error}") from None

    def transmit(apdu: bytes) -> bytes:
        # T=0 cannot carry both data and an expected length; the card answers 61xx instead.
        if len(apdu) > _HEADER and connection.getProtocol() == connections.CardConnection.T0_protocol:
            apdu = apdu[: _HEADER + apdu[_HEADER - 1]]
        data, first, second = connection.transmit(list(apdu))
        return bytes([*data, first, second])

    with naming(reader):
        try:
            with reader.createConnection() as connection:
                connection.connect(mode=scard.SCARD_SHARE_EXCLUSIVE)
                yield transmit
        except failures as error:
            raise PycodecError(str(error)) from None
