"""Name the speaker of each utterance in a file, or in a stream as it arrives.

Each utterance gets one line. The exit status is 0 if anyone was named, 1 if not, 2 on an error.

examples:
  pycodec listen family.bank hallway.wav
  arecord -f S16_LE -r 16000 -t raw | pycodec listen family.bank - --raw s16le:16000 --json
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import asdict
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from pycodec.audio.decoding import AudioFile
from pycodec.audio.live import Chunk, stream_blocks
from pycodec.audio.samples import PcmReader
from pycodec.cli.options import add_channel, add_strictness, add_ubm, load_ubm
from pycodec.cli.output import add_json, report
from pycodec.errors import naming
from pycodec.pipeline.listening import DEFAULT_PAUSE_SECONDS, Listener, Utterance
from pycodec.pipeline.speech_stream import require_frontend


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("speakers", type=Path, metavar="SPEAKERS", help="a bank, or a folder of .spk files")
    parser.add_argument("audio", type=Path, metavar="AUDIO", help="an audio file, or - for standard input")
    parser.add_argument(
        "--max-failures", type=int, metavar="N", help="from N rejections in a row, pause after each"
    )
    parser.add_argument(
        "--pause",
        type=int,
        default=DEFAULT_PAUSE_SECONDS,
        metavar="SECONDS",
        help="with --max-failures: how long nobody is judged (default %(default)s)",
    )
    for add in (add_ubm, add_strictness, add_channel, add_json):
        add(parser)


def _blocks(args: argparse.Namespace) -> Iterator[tuple[Chunk, int]]:
    """Samples and their rate."""
    if str(args.audio) == "-":
        with naming("standard input"):
            yield from stream_blocks(cast(BufferedIOBase, sys.stdin.buffer), args.raw, args.channel)
    elif args.audio.is_fifo():
        with naming(args.audio), args.audio.open("rb") as pipe:
            yield from stream_blocks(pipe, args.raw, args.channel)
    else:
        settings = require_frontend(load_ubm(args, args.speakers))
        audio = AudioFile(str(args.audio), args.channel, raw=args.raw)
        with naming(args.audio):
            yield from ((pcm, settings.rate) for pcm in PcmReader(audio, settings.rate, settings.high_hz))


def _utterances(args: argparse.Namespace) -> Iterator[Utterance]:
    listener = None
    for samples, rate in _blocks(args):
        listener = listener or Listener(
            args.speakers,
            rate,
            args.ubm,
            false_accept=args.false_accept,
            threshold=args.threshold,
            max_failures=args.max_failures,
            pause=args.pause,
        )
        yield from listener.feed(samples)
    if listener:
        yield from listener.flush()


def _describe(utterance: Utterance) -> str:
    times = f"{utterance.start:.2f} s to {utterance.end:.2f} s"
    if utterance.score is None:
        return f"{times}: not judged"
    verdict = f"identified: {utterance.name}" if utterance else "unknown"
    return f"{times}: {verdict} (score {utterance.score:.2f})"


def run(args: argparse.Namespace) -> int:
    anyone = False
    for utterance in _utterances(args):
        report(args, asdict(utterance), _describe(utterance))
        sys.stdout.flush()
        anyone = anyone or bool(utterance)
    return 0 if anyone else 1
