"""Enrol a voice by a passphrase, then try it and a stranger. The bundled clips are synthetic speech.

example:
  pycodec demo
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.output import add_json, report, table
from pycodec.codec.speaker import Codec
from pycodec.model.frontend import seconds
from pycodec.pipeline.evidence import Evidence
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.verification import verify
from pycodec.store.ubms import default_ubm

CLIPS = Path(__file__).parents[1] / "data/clips"
PASSPHRASE = CLIPS / "passphrase"
_CODECS = {
    "--float": Codec(uncompressed=True),
    "--bits 3": Codec(bits=3),
    "--bytes 512": Codec(size=512),
    "--bytes 255": Codec(size=255),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    evidence = Evidence(default_ubm())
    evidence.listen([Recording(evidence.ubm, take) for take in sorted(PASSPHRASE.glob("*-take*.wav"))])
    speaker = evidence.speaker()
    files = {option: speaker.encode(codec) for option, codec in _CODECS.items()}
    attempts = sorted(PASSPHRASE.glob("*-attempt.wav"), reverse=True)
    decisions = {clip.name: verify(files["--bytes 512"], clip) for clip in attempts}
    sizes = [
        [option, f"{len(data):>6,} bytes", f"{len(files['--float']) / len(data):.0f}:1"]
        for option, data in files.items()
    ]
    verdicts = [
        [name, f"score {found.score:6.2f}", "accept" if found else "reject"]
        for name, found in decisions.items()
    ]
    text = (
        "The synthetic voice 'ljspeech' says \"Open the garden door, please\" three times."
        f" From those {seconds(evidence.frames):.0f} s of speech:\n\n{table(sizes)}\n\n"
        "She and a stranger then say it to the 512-byte model, at 1% false accepts:\n\n"
        f"{table(verdicts)}\n\nThe clips are in {PASSPHRASE}\n"
        "Next: pycodec enroll take1.wav take2.wav take3.wav -o me.spk && pycodec verify me.spk again.wav"
    )
    facts = {
        "bytes": {option: len(data) for option, data in files.items()},
        "decisions": {name: asdict(found) for name, found in decisions.items()},
    }
    report(args, facts, text)
    return 0
