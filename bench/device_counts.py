"""Instructions, flash and RAM on emulated devices, beside their budgets. The figures are exact and repeat.

usage: python -m bench.device_counts [UBM]
"""

import sys
import tempfile
from pathlib import Path

import pycodec
from pycodec import native
from pycodec.cli.output import table
from tests.csrc.budgets import BUDGETS, CARD_RAM, SPEAKERS, VERSION1_BUDGETS, measure, run_on_card
from tests.csrc.speech import ENROLMENT, IS_REAL, TEST, pcm_of

ROWS = {
    "speech": "Instructions for 10 ms of speech",
    "worst": "  the worst 10 ms",
    "pause": "  10 ms without speech",
    "open": "Opening a speaker, instructions",
    "code": "Code and constant tables, bytes",
    "flash": "All flash, with the UBM and ten speakers",
    "ram": "RAM",
    "state": "  structures",
    "stack": "  stack",
}


def main(ubm):
    with tempfile.TemporaryDirectory() as folder:
        figures = {each: measure(*each, Path(folder), ubm) for each in BUDGETS}
        frames = native.CoreStream(ubm.core).feed(pcm_of(TEST))[:100]
        printed, code = run_on_card(Path(folder), ubm, frames, [pycodec.enroll(ENROLMENT, ubm, bits=3)])
    budgets = {
        each: BUDGETS[each] if ubm.makes_voiceprints else VERSION1_BUDGETS[each[0]] for each in BUDGETS
    }
    rows = [["", *(word for each in BUDGETS for word in (" ".join(each), "budget"))]]
    for key, title in ROWS.items():
        pairs = [(figures[each][key], budgets[each].get(key)) for each in BUDGETS]
        rows.append([title, *(f"{value:,}" if value else "" for pair in pairs for value in pair)])
    speakers = f"{SPEAKERS} speakers" if ubm.makes_voiceprints else "one speaker"
    print(f"{'Real' if IS_REAL else 'Synthetic'} speech and {speakers}, in QEMU")
    print(table(rows))
    ram = printed["ram"][0]
    print(f"The speaker half in simavr: {code:,} bytes of code, {ram} of {CARD_RAM:,} bytes of RAM")


if __name__ == "__main__":
    main(pycodec.Ubm.load(sys.argv[1]) if sys.argv[1:] else pycodec.Ubm.default())
