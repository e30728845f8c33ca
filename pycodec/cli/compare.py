"""Say whether two recordings are of one person. The exit status is 0 if so, 1 if not, 2 on an error.

example:
  pycodec compare monday.wav friday.wav
"""

import argparse
from pathlib import Path

from pycodec.cli.options import add_channel, add_strictness, add_ubm, audio_of, load_ubm
from pycodec.cli.output import add_json
from pycodec.cli.verify import report_decision
from pycodec.pipeline.comparison import compare


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A", help="an audio or feature file")
    parser.add_argument("second", type=Path, metavar="B", help="another")
    for add in (add_ubm, add_strictness, add_channel, add_json):
        add(parser)


def run(args: argparse.Namespace) -> int:
    ubm = load_ubm(args)
    decision = compare(
        audio_of(args, args.first),
        audio_of(args, args.second),
        ubm,
        false_accept=args.false_accept,
        threshold=args.threshold,
        channel=args.channel,
    )
    return report_decision(args, decision, ubm)
