"""Enrol a voice, compress it, and verify clips against it. The bundled clips are synthetic speech.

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
    evidence.listen([Recording(evidence.ubm, CLIPS / "ljspeech-enroll.wav")])
    speaker = evidence.speaker()
    files = {option: speaker.encode(codec) for option, codec in _CODECS.items()}
    decisions = {clip.name: verify(files["--bytes 512"], clip) for clip in sorted(CLIPS.glob("*-test*.wav"))}
    sizes = [
        [option, f"{len(data):>6,} bytes", f"{len(files['--float']) / len(data):.0f}:1"]
        for option, data in files.items()
    ]
    verdicts = [
        [name, f"score {found.score:6.2f}", "accept" if found else "reject"]
        for name, found in decisions.items()
    ]
    text = (
        f"Enrolled the synthetic voice 'ljspeech' from {seconds(speaker.frames):.0f} s of speech:\n\n"
        f"{table(sizes)}\n\n"
        f"Verified against the 512-byte model, at 1% false accepts:\n\n{table(verdicts)}\n\n"
        f"The clips are in {CLIPS}\nNext: pycodec enroll me.wav -o me.spk && pycodec verify me.spk again.wav"
    )
    facts = {
        "bytes": {option: len(data) for option, data in files.items()},
        "decisions": {name: asdict(found) for name, found in decisions.items()},
    }
    report(args, facts, text)
    return 0
