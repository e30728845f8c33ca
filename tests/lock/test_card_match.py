"""Matching on a card: its C in this process, behind pcscd's virtual reader, and on an AVR."""

import subprocess
import sys
from random import Random

import pytest

import pycodec
from pycodec.device.matching import Answer, attempt_message, match_on_card
from pycodec.device.on_card import card_ubm
from pycodec.native import Q16
from tests.codec.models import edited
from tests.conftest import Outcome
from tests.csrc.budgets import CARD_RAM, match_on_avr
from tests.device.readers import READERS, virtual_readers
from tests.lock.core import RATE, CoreCard, card_score
from tests.lock.sounds import UBM, beep, cori, linda, speakers, stream
from tests.lock.test_listener import wav

HOLDER = speakers()["linda"]
GENUINE = attempt_message(UBM, (linda(4), RATE))
IMPOSTOR = attempt_message(UBM, (cori(4), RATE))
ASK_FOR_TRIES = bytes.fromhex("80200000")


def match(message):
    return ASK_FOR_TRIES + bytes([len(message)]) + message


def words(card, *commands):
    return [card(command).hex() for command in commands]


def test_a_match_is_one_short_command_and_two_bytes_back():
    card = CoreCard(UBM, HOLDER)
    assert match_on_card(card, IMPOSTOR) == Answer(False, 2)
    assert not card.view.matched
    assert match_on_card(card, GENUINE) == Answer(True, None)
    assert card.view.matched
    assert [len(command) <= 260 for command in card.commands] == [True, True]
    # Even the accepted attempt spent a try first.
    assert card.stored == [3, 2, 1, 3]
    assert words(card, match(GENUINE[:-1])) == ["6a80"]
    assert not card.view.matched


def test_failures_block_the_card_even_to_its_holder():
    card = CoreCard(UBM, HOLDER)
    commands = ASK_FOR_TRIES, *[match(IMPOSTOR)] * 3, match(GENUINE), ASK_FOR_TRIES
    assert words(card, *commands) == ["63c3", "63c2", "63c1", "63c0", "6983", "6983"]
    with pytest.raises(pycodec.PycodecError, match="no tries left"):
        match_on_card(card, GENUINE)


@pytest.mark.parametrize("message", [GENUINE, IMPOSTOR], ids=["holder", "impostor"])
def test_no_verdict_comes_before_the_try_is_stored(message):
    card = CoreCard(UBM, HOLDER)
    card.writes_left = 0
    assert words(card, match(message)) == ["6581"]
    assert not card.view.matched


def test_a_cut_after_a_match_costs_the_try_and_torn_memory_blocks():
    card = CoreCard(UBM, HOLDER)
    card.writes_left = 1
    assert words(card, match(GENUINE), ASK_FOR_TRIES) == ["6581", "63c2"]
    assert not card.view.matched
    card.stored.append(0xFF)
    assert words(card, match(GENUINE)) == ["6983"]


def test_a_faulty_command_costs_no_try(version1):
    card = CoreCard(UBM, HOLDER)
    plain = pycodec.enroll((linda(4), RATE), compensate=False, size=128)
    faults = {
        b"\x80\x20\x00": "6700",
        match(GENUINE)[:-1]: "6700",
        b"\x00" + match(GENUINE)[1:]: "6e00",
        b"\x80\xb0\x00\x00\x00": "6d00",
        b"\x80\x20\x00\x01": "6a86",
        match(GENUINE[:-1] + bytes([GENUINE[-1] ^ 1])): "6a80",
        match(plain): "6a80",
        match(edited(GENUINE, 12, b"\x08")): "6a80",  # two frames of speech
        match(edited(GENUINE, 4, b"else")): "6a88",
    }
    assert words(card, *faults) == list(faults.values())
    assert card.stored == [3]
    with pytest.raises(pycodec.WrongUbmError):
        match_on_card(card, edited(GENUINE, 4, b"else"))
    with pytest.raises(pycodec.PycodecError, match="makes none"):
        attempt_message(version1, (linda(), RATE))


def test_the_cards_score_is_verifys_for_an_attempt_that_lost_nothing():
    whole = pycodec.enroll((cori(4), RATE), bits=8)
    # The file keeps its amount of speech to within 5%.
    assert card_score(UBM, HOLDER, whole) == pytest.approx(
        pycodec.verify(HOLDER, (cori(4), RATE)).score, abs=0.2
    )


def test_an_avr_matches_as_the_host_does_in_a_kilobyte(tmp_path):
    random = Random(0)
    odd = [edited(IMPOSTOR, random.randrange(12, 200), random.randbytes(20)) for _ in range(6)]
    messages = [IMPOSTOR, GENUINE, *odd, IMPOSTOR, IMPOSTOR, IMPOSTOR, GENUINE]
    commands = [ASK_FOR_TRIES, *map(match, messages)]
    printed, _ = match_on_avr(tmp_path, card_ubm(UBM), HOLDER, commands)
    assert [f"{word:04x}" for word in printed["word"]] == words(CoreCard(UBM, HOLDER), *commands)
    assert printed["word"][2] == 0x9000
    assert printed["score"][:2] == [round(card_score(UBM, HOLDER, one) * Q16) % 2**32 for one in messages[:2]]
    assert 0 < printed["ram"][0] <= CARD_RAM


@pytest.fixture(scope="module")
def pcscd(tmp_path_factory):
    holder = tmp_path_factory.mktemp("card") / "holder.spk"
    holder.write_bytes(HOLDER)
    with virtual_readers([sys.executable, "-m", "tests.lock.matching_card", holder]):
        yield


@pytest.mark.parametrize("reader", READERS, ids=["T=1", "T=0"])
def test_the_command_through_pcscd(pcscd, tmp_path, reader):
    def verify(pcm, *options):
        (tmp_path / "attempt.wav").write_bytes(wav(pcm))
        # This process may already be tied to another test's pcscd.
        words = "card", "verify", tmp_path / "attempt.wav", "--reader", reader, *options
        done = subprocess.run([sys.executable, "-m", "pycodec", *words], capture_output=True, text=True)
        return Outcome(done.returncode, done.stdout, done.stderr)

    assert verify(stream(1, beep(), 1)).status == 2
    rejected = verify(cori(4), "--json")
    assert (rejected.status, rejected.json) == (1, {"accepted": False, "tries_left": 2})
    accepted = verify(linda(4))
    assert (accepted.status, accepted.out) == (0, "accept\n")
    assert [verify(cori(4)).out for _ in range(3)] == [f"reject; tries left: {left}\n" for left in (2, 1, 0)]
    blocked = verify(linda(4))
    assert blocked.status == 2
    assert "no tries left" in blocked.err
