"""Rank a bank's speakers for a recording. The exit status is 0 if one is named, 1 for unknown, 2 on an error.

The threshold rises with the bank's size, so --false-accept is the share of strangers taken for anyone in it.

example:
  pycodec identify staff.bank call.wav --top 3
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.options import (
    add_channel,
    add_strictness,
    add_ubm,
    audio_of,
    calibration_of,
    load_ubm,
    warn_uncalibrated,
)
from pycodec.cli.output import add_json, report, table
from pycodec.pipeline.identification import DEFAULT_TOP, identify


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bank", type=Path, metavar="BANK", help="a bank, or a folder of .spk files")
    parser.add_argument("audio", type=Path, metavar="AUDIO", help="an audio or feature file")
    parser.add_argument(
        "--top", type=int, default=DEFAULT_TOP, metavar="N", help="speakers to rank (default %(default)s)"
    )
    for add in (add_ubm, add_strictness, add_channel, add_json):
        add(parser)


def run(args: argparse.Namespace) -> int:
    ubm = load_ubm(args, args.bank)
    found = identify(
        args.bank,
        audio_of(args, args.audio),
        ubm,
        false_accept=args.false_accept,
        threshold=args.threshold,
        top=args.top,
        channel=args.channel,
    )
    rows = [
        (f"{one.score:8.2f}", f"{one.threshold:9.2f}", f"{one.llr:7.3f}", one.name)
        for one in found.candidates
    ]
    verdict = f"identified: {found.name}" if found else "unknown"
    if found.only_ranked:
        verdict = "ranked only"
        warn_uncalibrated("nobody can be named")
    calibration = calibration_of(ubm)
    basis = f"among {found.speakers:,} speakers, from {found.speech_seconds:.1f} s of speech"
    text = f"{verdict} ({basis}; {calibration} calibration)"
    if rows:
        text += "\n" + table([("   score", "threshold", "    llr", "name"), *rows])
    report(args, {"identified": bool(found), "calibration": calibration} | asdict(found), text)
    return 0 if found else 1
