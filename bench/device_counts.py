"""Instructions, flash and RAM on emulated devices, beside their budgets. The figures are exact and repeat.

usage: python -m bench.device_counts [UBM]
"""

import sys
import tempfile
from pathlib import Path

import pycodec
from pycodec import native
from pycodec.cli.output import table
from pycodec.device.matching import attempt_message
from pycodec.device.on_card import card_ubm
from tests.csrc.budgets import (
    BUDGETS,
    CARD_RAM,
    SPEAKERS,
    VERSION1_BUDGETS,
    match_on_avr,
    measure,
    run_on_card,
)
from tests.csrc.speech import ENROLMENT, IS_REAL, TEST, pcm_of

ROWS = {
    "speech": "Instructions for 10 ms of speech",
    "worst": "  the worst 10 ms",
    "pause": "  10 ms without speech",
    "a multiply": "The voice network, instructions a multiply",
    "open": "Opening a speaker, instructions",
    "idle 8000": "A listener's 10 ms of quiet",
    "idle 16000": "  at 16 kHz",
    "idle 48000": "  at 48 kHz",
    "code": "Code to enrol and verify, bytes",
    "flash": "  all flash, with the UBM and ten speakers",
    "listen code": "Code to listen, bytes",
    "listen flash": "  all flash",
    "enrol ram": "RAM to enrol",
    "listen ram": "RAM to listen",
    "ram": "RAM to verify",
    "state": "  structures",
    "stack": "  stack",
}


def main(ubm):
    with tempfile.TemporaryDirectory() as folder:
        figures = {each: measure(*each, Path(folder), ubm) for each in BUDGETS}
        frames = native.CoreStream(ubm.core).feed(pcm_of(TEST))[:100]
        printed, code = run_on_card(Path(folder), ubm, frames, [pycodec.enroll(ENROLMENT, ubm, bits=3)])
        holder = pycodec.enroll(ENROLMENT)
        default = pycodec.Ubm.default()
        message = attempt_message(default, TEST)
        command = bytes([0x80, 0x20, 0, 0, len(message)]) + message
        matched, matching_code = match_on_avr(Path(folder), card_ubm(default), holder, [command])
    budgets = {
        each: BUDGETS[each] if ubm.makes_voiceprints else VERSION1_BUDGETS[each[0]] for each in BUDGETS
    }
    rows = [["", *(word for each in BUDGETS for word in (" ".join(each), "budget"))]]
    for key, title in ROWS.items():
        pairs = [(figures[each].get(key), budgets[each].get(key)) for each in BUDGETS]
        rows.append([title, *(f"{value:,}" if value else "" for pair in pairs for value in pair)])
    speakers = f"{SPEAKERS} speakers" if ubm.makes_voiceprints else "one speaker"
    print(f"{'Real' if IS_REAL else 'Synthetic'} speech and {speakers}, in QEMU")
    print(table(rows))
    ram = printed["ram"][0]
    print(f"The speaker half in simavr: {code:,} bytes of code, {ram} of {CARD_RAM:,} bytes of RAM")
    print(f"Matching in one exchange: {matching_code:,} bytes of code, {matched['ram'][0]} bytes of RAM")


if __name__ == "__main__":
    main(pycodec.Ubm.load(sys.argv[1]) if sys.argv[1:] else pycodec.Ubm.default())
