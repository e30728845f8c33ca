"""The terminal's side of a match on a card. formats/CARD.md defines the command."""

from dataclasses import dataclass

from pycodec import native
from pycodec.corpus.sources import Source
from pycodec.device.apdu import DONE, MAX_COMMAND_DATA, WRONG_PIN, CardError, Command, Link
from pycodec.device.card import select_application
from pycodec.errors import PycodecError, Remedy, WrongUbmError, require
from pycodec.model.ubm import Ubm
from pycodec.pipeline.recording import Recording

_MATCH = bytes([0x80, Command.VERIFY, 0, 0])
_BLOCKED = 0x6983
_OTHER_UBM = 0x6A88
_UNKNOWN_COMMAND = 0x6D00, 0x6E00
_TRIES = 0x000F


@dataclass(frozen=True)
class Answer:
    """All that a card gives out. `tries_left` is None after an accept, which restores them all."""

    accepted: bool
    tries_left: int | None


def attempt_message(ubm: Ubm, audio: Source, channel: int | None = None) -> bytes:
    """The recording's voiceprint, as a speaker file that fits one command."""
    require(ubm.makes_voiceprints, "a card matches voiceprints, and this UBM makes none")
    statistics = native.VoiceStatistics(ubm.core)
    for block in Recording(ubm, audio, channel):
        statistics.add(*block)
    voiceprint = statistics.voiceprint()
    return voiceprint.file(*voiceprint.plan(MAX_COMMAND_DATA))


def match_on_card(link: Link, message: bytes, aid: bytes | None = None) -> Answer:
    if aid is not None:
        select_application(link, aid)
    word = int.from_bytes(link(_MATCH + bytes([len(message)]) + message)[-2:], "big")
    if word == DONE:
        return Answer(True, None)
    if word & ~_TRIES == WRONG_PIN:
        return Answer(False, word & _TRIES)
    if word == _BLOCKED:
        raise PycodecError("the card has no tries left, so its issuer must unblock it")
    if word == _OTHER_UBM:
        raise WrongUbmError("the card's speaker was made with another UBM", remedy=Remedy.NAME_THE_UBM)
    if word in _UNKNOWN_COMMAND:
        raise PycodecError("this card does not match voices; read its speaker, and verify with that")
    raise CardError(Command.VERIFY, word)
