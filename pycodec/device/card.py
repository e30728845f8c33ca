"""A speaker file in a transparent ISO 7816-4 file on a smart card.

The card's file holds the speaker file and then blank bytes. The checksum shows where one ends, so that no
length has to be stored and a 255-byte model is written by one command.
"""

from contextlib import suppress
from dataclasses import dataclass

from pycodec.device import apdu
from pycodec.device.apdu import MAX_COMMAND_DATA, CardError, Command, Link, field
from pycodec.device.read_back import check_read_back
from pycodec.errors import FormatError, LimitError, PycodecError, Remedy
from pycodec.format.carriers import round_up
from pycodec.format.header import Header

DEFAULT_FILE_ID = 0x5350
MAX_FILE_BYTES = 32768  # offsets have 15 bits

# Two models made with the same budget differ a little in size, so files are rounded up to this.
_FILE_STEP_BYTES = 256
# Cards have these limits on a command's data, and tell of one only by refusing.
_COMMAND_SIZES = (MAX_COMMAND_DATA, 232, 224, 128)
_BLANKS = b"\0\xff"
_MOST_BLANKS_AT_END = 8
_MASTER_FILE = b"\x3f\x00"
_RESERVED_IDS = (0x0000, 0x2F00, 0x2F01, 0x3F00, 0x3FFF, 0xFFFF)

# SELECT's parameters.
_BY_NAME = 0x040C
_BY_ID = 0x000C
_BY_ID_WITH_PARAMETERS = 0x0004

# A file's control parameters.
_TEMPLATE = 0x62
_DATA_SIZE = 0x80
_TOTAL_SIZE = 0x81
_FILE_ID = 0x83
_TRANSPARENT = field(0x82, b"\x01")
_ACTIVATED = field(0x8A, b"\x05")  # access rules apply only from this state on


@dataclass(frozen=True)
class Pin:
    """`reference` says which of the card's PINs it is."""

    text: str
    reference: int = 1

    def __post_init__(self) -> None:
        if not 1 <= len(self.text.encode()) <= MAX_COMMAND_DATA or not 0 <= self.reference <= 0xFF:
            raise PycodecError("the PIN is empty or too long, or its reference is more than one byte")

    def __repr__(self) -> str:
        return f"Pin(reference={self.reference})"


def _access_rule(pin: Pin) -> bytes:
    """Security attributes in the expanded format: reading, changing and deleting all need this PIN."""
    read_update_write_delete = field(0x80, b"\x47")
    by_user_knowledge = field(0x95, b"\x08")
    authentication = field(0xA4, field(0x83, bytes([pin.reference])) + by_user_knowledge)
    return field(0xAB, read_update_write_delete + authentication)


def select_application(link: Link, aid: bytes) -> None:
    if not 1 <= len(aid) <= 16:
        raise PycodecError("an application id has 1 to 16 bytes")
    apdu.send(link, Command.SELECT, _BY_NAME, aid)


class Card:
    """One file, in the master file or in the application that `aid` names."""

    def __init__(
        self, link: Link, file_id: int = DEFAULT_FILE_ID, aid: bytes | None = None, pin: Pin | None = None
    ) -> None:
        if file_id in _RESERVED_IDS or not 0 <= file_id <= 0xFFFF:
            raise PycodecError(f"the file id {file_id:04X} is reserved, or longer than two bytes")
        self._link = link
        self._id = file_id.to_bytes(2, "big")
        self._aid = aid
        self._pin = pin
        self._command_sizes = list(_COMMAND_SIZES)
        self._select_folder()
        self._unlock()

    def _select_folder(self) -> None:
        if self._aid is not None:
            select_application(self._link, self._aid)
        else:
            apdu.send(self._link, Command.SELECT, _BY_ID, _MASTER_FILE)

    def _unlock(self) -> None:
        """A wrong PIN raises at once, since a card blocks after a few."""
        if self._pin:
            apdu.send(self._link, Command.VERIFY, self._pin.reference, self._pin.text.encode())

    def _select(self) -> int:
        """Returns the file's size."""
        template = apdu.send(self._link, Command.SELECT, _BY_ID_WITH_PARAMETERS, self._id, expected=0)
        fields = apdu.fields_in(template)
        size = int.from_bytes(fields.get(_DATA_SIZE) or fields.get(_TOTAL_SIZE, b""), "big")
        if not size:
            raise PycodecError(f"the card gives no size for the file {self._id.hex().upper()}")
        return min(size, MAX_FILE_BYTES)

    def _exists(self) -> bool:
        try:
            self._select()
        except CardError as error:
            if error.word != apdu.NOT_FOUND:
                raise
            return False
        return True

    def _create(self, size: int, rules: bytes) -> None:
        def create(size_tag: int) -> None:
            parameters = field(size_tag, size.to_bytes(2, "big")) + _TRANSPARENT + field(_FILE_ID, self._id)
            apdu.send(self._link, Command.CREATE_FILE, 0, field(_TEMPLATE, parameters + rules))

        try:
            create(_DATA_SIZE)
        except CardError as error:
            if error.word != apdu.WRONG_DATA:
                raise
            create(_TOTAL_SIZE)

    def _delete(self) -> bool:
        try:
            apdu.send(self._link, Command.DELETE_FILE, 0, self._id)
        except CardError:
            return False
        return True

    def _anyone_can_read(self) -> bool:
        """Tries it without the PIN, because a card may take an access rule and then ignore it."""
        self._link.reset()
        self._select_folder()
        try:
            self._select()
            self._read(1)
            readable = True
        except CardError as error:
            if error.word != apdu.DENIED:
                raise
            readable = False
        self._unlock()
        return readable

    def _shorten_commands(self, error: CardError) -> None:
        """Raises the error, unless shorter commands may get past it."""
        if error.word != apdu.WRONG_LENGTH or len(self._command_sizes) == 1:
            raise error
        del self._command_sizes[0]

    def _read(self, size: int) -> bytes:
        """Stops early at the end of a file whose stated size counts the card's own overhead."""
        content = b""
        while len(content) < size:
            wanted = min(size - len(content), self._command_sizes[0])
            try:
                part = apdu.send(self._link, Command.READ_BINARY, len(content), expected=wanted)
            except CardError as error:
                if content and error.word == apdu.PAST_THE_END:
                    break
                self._shorten_commands(error)
                continue
            if not part:
                break
            content += part
        return content[:size]

    def _write(self, content: bytes) -> None:
        at = 0
        while at < len(content):
            part = content[at : at + self._command_sizes[0]]
            try:
                apdu.send(self._link, Command.UPDATE_BINARY, at, part)
                at += len(part)
            except CardError as error:
                self._shorten_commands(error)
        check_read_back(0, content, self._read(len(content)))

    def _prepare_file(self, size: int, public: bool) -> None:
        """Leaves a file that exists and, unless `public`, that the card was seen to guard."""
        if not public and not self._pin:
            raise PycodecError("a model is stored behind the card's PIN", remedy=Remedy.GUARD_OR_PUBLISH)
        is_new = not self._exists()
        if is_new:
            rules = _ACTIVATED + _access_rule(self._pin) if self._pin and not public else b""
            self._create(size, rules)
        if not public and self._anyone_can_read():
            if is_new:
                self._delete()
            cause = "the card ignores access rules" if is_new else "the file exists, and needs no PIN"
            raise PycodecError(f"anyone could read the model: {cause}", remedy=Remedy.GUARD_THE_FILE)

    def write(self, speaker: bytes, *, force: bool = False, public: bool = False) -> None:
        """Creates the file if need be, overwrites all of any earlier model, and reads back."""
        check_storable(speaker)
        self._prepare_file(round_up(len(speaker), _FILE_STEP_BYTES), public)
        earlier = self._read(self._select())
        if len(earlier) < len(speaker):
            raise LimitError(
                f"the card's file holds {len(earlier)} bytes and the model takes {len(speaker)}",
                remedy=Remedy.USE_ANOTHER_FILE,
            )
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
        return self._delete()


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
