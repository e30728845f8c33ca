"""ISO 7816-4 commands and their status words, as short APDUs."""

from enum import IntEnum
from typing import Protocol

from pycodec.errors import PycodecError, Remedy

MAX_COMMAND_DATA = 255


class Link(Protocol):
    """The connection to one card."""

    def __call__(self, apdu: bytes, /) -> bytes:
        """Sends a command, and returns the response with its two status bytes."""

    def reset(self) -> None:
        """Restarts the card, which forgets any PIN and selection."""


class Command(IntEnum):
    VERIFY = 0x20
    SELECT = 0xA4
    READ_BINARY = 0xB0
    GET_RESPONSE = 0xC0
    UPDATE_BINARY = 0xD6
    CREATE_FILE = 0xE0
    DELETE_FILE = 0xE4


DONE = 0x9000
END_OF_FILE = 0x6282  # a warning, which comes with the bytes before the end
WRONG_LENGTH = 0x6700
DENIED = 0x6982
WRONG_DATA = 0x6A80
NOT_FOUND = 0x6A82
PAST_THE_END = 0x6B00
WRONG_PIN = 0x63C0  # plus the tries that are left

# First status bytes of a T=0 card. The second is a length.
_RESPONSE_WAITS = 0x61
_ASK_FOR_THIS_LENGTH = 0x6C

_MEANINGS = {
    0x6581: "its memory failed",
    WRONG_LENGTH: "wrong length",
    0x6981: "the file is not a transparent one",
    DENIED: "access is denied",
    0x6983: "the PIN is blocked",
    0x6985: "its conditions of use are not met",
    WRONG_DATA: "it does not take these parameters",
    NOT_FOUND: "there is no such file or application",
    0x6A84: "it has too little free memory",
    0x6D00: "it does not know this command",
    0x6E00: "it does not take ISO 7816-4 commands",
} | {WRONG_PIN + tries: f"wrong PIN; tries left: {tries}" for tries in range(16)}


class CardError(PycodecError):
    """The card refused a command. `word` is its status word."""

    def __init__(self, command: Command, word: int) -> None:
        name = command.name.replace("_", " ")
        meaning = _MEANINGS.get(word, "see its manual")
        remedy = Remedy.GIVE_THE_PIN if word == DENIED else None
        super().__init__(f"the card refused {name} with {word:04X}: {meaning}", remedy=remedy)
        self.word = word


def send(
    link: Link, command: Command, parameters: int, data: bytes = b"", expected: int | None = None
) -> bytes:
    """Returns the response's data. `parameters` is P1 and P2, and `expected` is Le."""
    apdu = bytes([0, command]) + parameters.to_bytes(2, "big")
    if data:
        apdu += bytes([len(data)]) + data
    response = link(apdu if expected is None else apdu + bytes([expected]))
    if response[-2] == _ASK_FOR_THIS_LENGTH and expected is not None:
        response = link(apdu + response[-1:])
    if response[-2] == _RESPONSE_WAITS:
        response = response[:-2] + link(bytes([0, Command.GET_RESPONSE, 0, 0, response[-1]]))
    word = int.from_bytes(response[-2:], "big")
    if word not in (DONE, END_OF_FILE):
        raise CardError(command, word)
    return response[:-2]


def field(tag: int, value: bytes) -> bytes:
    """A tag, a length and a value of under 128 bytes."""
    return bytes([tag, len(value)]) + value


def fields_in(template: bytes) -> dict[int, bytes]:
    """The values inside a template, by tag."""
    has_long_length = template[1:2] == b"\x81"
    at = 3 if has_long_length else 2
    fields = {}
    while at + 1 < len(template):
        end = at + 2 + template[at + 1]
        fields[template[at]] = template[at + 2 : end]
        at = end
    return fields
