"""Accept or reject a recording as a speaker's. The exit status is 0 to accept, 1 to reject, 2 on an error.

examples:
  pycodec verify alice.spk attempt.wav
  pycodec verify alice.spk attempt.wav --false-accept 0.1% --json
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.options import add_channel, add_strictness, add_ubm, audio_of, calibration_of, strictness_of
from pycodec.cli.output import add_json, report
from pycodec.model.ubm import Ubm
from pycodec.pipeline.verification import Claim, Decision
from pycodec.store.collection import one_speaker


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "speaker", type=Path, metavar="SPEAKER", help="a .spk file, or with --name a bank or folder"
    )
    parser.add_argument("audio", type=Path, metavar="AUDIO", help="an audio or feature file")
    parser.add_argument("--name", help="which speaker of a bank or folder")
    for add in (add_ubm, add_strictness, add_channel, add_json):
        add(parser)


def report_decision(args: argparse.Namespace, decision: Decision, ubm: Ubm) -> int:
    """Returns the exit status."""
    calibration = calibration_of(ubm)
    text = (
        f"{'accept' if decision else 'reject'}: score {decision.score:.2f},"
        f" threshold {decision.threshold:.2f} (llr {decision.llr:.3f}"
        f" over {decision.speech_seconds:.1f} s of speech; {calibration} calibration)"
    )
    report(args, asdict(decision) | {"calibration": calibration}, text)
    return 0 if decision else 1


def run(args: argparse.Namespace) -> int:
    data, label, ubm = one_speaker(args.speaker, args.name, args.ubm)
    decision = Claim(data, ubm, strictness_of(args), label).test(audio_of(args, args.audio), args.channel)
    return report_decision(args, decision, ubm)
