"""A speaker file in a transparent ISO 7816-4 file on a smart card.

The card's file holds the speaker file and then blank bytes. The checksum shows where one ends, so that no
length has to be stored and a 255-byte model is written by one command.
"""

from collections.abc import Callable
from contextlib import suppress

from pycodec.device.read_back import check_read_back
from pycodec.errors import FormatError, LimitError, PycodecError, Remedy
from pycodec.format.carriers import round_up
from pycodec.format.header import Header

# Takes a command, and returns the response with its two status bytes.
Transmit = Callable[[bytes], bytes]

DEFAULT_FILE_ID = 0x5350
MAX_FILE_BYTES = 32768  # offsets have 15 bits
MAX_COMMAND_DATA = 255

_BLANKS = b"\0\xff"
_MOST_BLANKS_AT_END = 8
_MASTER_FILE = b"\x3f\x00"
_RESERVED_IDS = (0x0000, 0x2F00, 0x2F01, 0x3F00, 0x3FFF, 0xFFFF)
_INSTRUCTIONS = {
    "VERIFY": 0x20,
    "SELECT": 0xA4,
    "READ BINARY": 0xB0,
    "UPDATE BINARY": 0xD6,
    "CREATE FILE": 0xE0,
    "DELETE FILE": 0xE4,
}
_DONE, _NOT_FOUND = 0x9000, 0x6A82
_DENIED = 0x6982
_MEANINGS = {
    0x6581: "its memory failed",
    0x6700: "wrong length",
    0x6981: "the file is not a transparent one",
    _DENIED: "access is denied",
    0x6983: "the PIN is blocked",
    0x6985: "its conditions of use are not met",
    _NOT_FOUND: "there is no such file or application",
    0x6A84: "it has too little free memory",
    0x6D00: "it does not know this command",
    0x6E00: "it does not take ISO 7816-4 commands",
} | {0x63C0 + tries: f"wrong PIN; tries left: {tries}" for tries in range(16)}


class CardError(PycodecError):
    """The card refused a command. `word` is its status word."""

    def __init__(self, command: str, word: int) -> None:
        super().__init__(
            f"the card refused {command} with {word:04X}: {_MEANINGS.get(word, 'see its manual')}",
            remedy=Remedy.GIVE_THE_PIN if word == _DENIED else None,
        )
        self.word = word


class Card:
    """One file, in the master file or in the application that `aid` names."""

    def __init__(self, transmit: Transmit, file_id: int = DEFAULT_FILE_ID, aid: bytes | None = None) -> None:
        if file_id in _RESERVED_IDS or not 0 <= file_id <= 0xFFFF:
            raise PycodecError(f"the file id {file_id:04X} is reserved, or longer than two bytes")
        if aid is not None and not 1 <= len(aid) <= 16:
            raise PycodecError("an application id has 1 to 16 bytes")
        self._transmit, self._id = transmit, file_id.to_bytes(2, "big")
        self._send("SELECT", 0x040C if aid else 0x000C, aid or _MASTER_FILE)

    def _send(self, command: str, parameters: int, data: bytes = b"", expected: int | None = None) -> bytes:
        apdu = bytes([0, _INSTRUCTIONS[command]]) + parameters.to_bytes(2, "big")
        apdu += bytes([len(data)]) + data if data else b""
        response = self._transmit(apdu + (b"" if expected is None else bytes([expected])))
        # T=0 cards ask for the command again with the right length, or for GET RESPONSE.
        if response[-2] == 0x6C and expected is not None:
            response = self._transmit(apdu + response[-1:])
        if response[-2] == 0x61:
            response = response[:-2] + self._transmit(b"\x00\xc0\x00\x00" + response[-1:])
        if (word := int.from_bytes(response[-2:], "big")) != _DONE:
            raise CardError(command, word)
        return response[:-2]

    def unlock(self, pin: str, reference: int) -> None:
        """Tries once, since a card blocks after a few wrong PINs."""
        if not 1 <= len(pin.encode()) <= MAX_COMMAND_DATA or not 0 <= reference <= 0xFF:
            raise PycodecError("the PIN is empty or too long, or its reference is more than one byte")
        self._send("VERIFY", reference, pin.encode())

    def _select(self) -> int:
        """Returns the file's size, from its control parameters."""
        template, fields = self._send("SELECT", 0x0004, self._id, 0), {}
        at = 3 if template[1:2] == b"\x81" else 2
        while at + 1 < len(template):
            fields[template[at]] = template[at + 2 : at + 2 + template[at + 1]]
            at += 2 + template[at + 1]
        size = int.from_bytes(fields.get(0x80) or fields.get(0x81, b""), "big")
        if not size:
            raise PycodecError(f"the card gives no size for the file {self._id.hex().upper()}")
        return min(size, MAX_FILE_BYTES)

    def _select_or_create(self, size: int) -> int:
        try:
            return self._select()
        except CardError as error:
            if error.word != _NOT_FOUND:
                raise
        parameters = b"\x80\x02" + size.to_bytes(2, "big") + b"\x82\x01\x01\x83\x02" + self._id
        self._send("CREATE FILE", 0, bytes([0x62, len(parameters)]) + parameters)
        return self._select()

    def _read(self, size: int) -> bytes:
        content = b""
        while len(content) < size:
            part = self._send(
                "READ BINARY", len(content), expected=min(size - len(content), MAX_COMMAND_DATA)
            )
            if not part:
                raise PycodecError("the card's file is shorter than the card says")
            content += part
        return content[:size]

    def _write(self, content: bytes) -> None:
        for at in range(0, len(content), MAX_COMMAND_DATA):
            self._send("UPDATE BINARY", at, content[at : at + MAX_COMMAND_DATA])
        check_read_back(0, content, self._read(len(content)))

    def write(self, speaker: bytes, *, force: bool = False) -> None:
        """Creates the file if need be, overwrites all of any earlier model, and reads back."""
        check_storable(speaker)
        # Rounded up, because two models made with the same budget differ a little in size.
        size = self._select_or_create(round_up(len(speaker), 256))
        if size < len(speaker):
            raise LimitError(
                f"the card's file holds {size} bytes and the model takes {len(speaker)}",
                remedy=Remedy.USE_ANOTHER_FILE,
            )
        earlier = self._read(size)
        used = len(earlier.rstrip(_BLANKS))
        if used and not force:
            raise PycodecError("the card's file is in use", remedy=Remedy.REPLACE)
        try:
            self._write(speaker.ljust(used, b"\0"))
        except PycodecError:
            with suppress(PycodecError):
                self._write(earlier[: max(used, len(speaker))])
            raise

    def read(self) -> bytes:
        return _speaker_in(self._read(self._select()))

    def erase(self, *, force: bool = False) -> bool:
        """Overwrites the file with zeros. Returns whether the card then let it be deleted."""
        content = self._read(self._select())
        if not force and content.strip(_BLANKS):
            try:
                _speaker_in(content)
            except FormatError:
                raise PycodecError("the card's file holds no whole model", remedy=Remedy.ERASE) from None
        self._write(bytes(len(content)))
        try:
            self._send("DELETE FILE", 0, self._id)
        except CardError:
            return False
        return True


def check_storable(speaker: bytes) -> None:
    Header.read(speaker)
    if len(speaker) > MAX_FILE_BYTES:
        raise LimitError(f"{len(speaker):,} bytes; a card's file holds at most {MAX_FILE_BYTES:,}")


def _speaker_in(content: bytes) -> bytes:
    used = len(content.rstrip(_BLANKS))
    if not used:
        raise FormatError("the card's file is blank")
    # The checksum itself may end in bytes that look blank.
    for size in range(used + _MOST_BLANKS_AT_END, used, -1):
        with suppress(FormatError):
            Header.read(content[:size])
            return content[:size]
    Header.read(content[:used])
    return content[:used]
