"""Options that several verbs take, and what they stand for."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from pycodec.cli import EXIT_ERROR, complain
from pycodec.cli.remedies import explain
from pycodec.errors import Failure, PycodecError, TooLittleSpeechError
from pycodec.model.thresholds import Strictness, uncalibrated
from pycodec.model.ubm import Ubm
from pycodec.store.collection import shared_ubm
from pycodec.store.ubms import is_bundled
from pycodec.support.files import same_file

if TYPE_CHECKING:
    from pycodec.codec.speaker import Codec
    from pycodec.corpus.listing import Utterance
    from pycodec.corpus.sources import RawAudio
    from pycodec.support.workers import Workers


def add_ubm(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ubm",
        type=Path,
        metavar="FILE",
        help="a .ubm file, another toolkit's UBM, or a bank, image or speaker to take it from"
        " (default: the speakers' own, or else the bundled one)",
    )


def load_ubm(args: argparse.Namespace, *speakers: Path) -> Ubm:
    """The one that --ubm names, or else that of these speaker files, folders or banks."""
    return shared_ubm(speakers, args.ubm).ubm


def rate(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def add_strictness(parser: argparse._ActionsContainer) -> None:
    """Pass the arguments through `strictness_of`."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--false-accept",
        type=rate,
        metavar="RATE",
        help="the share of impostors to let in, such as 0.001 or 0.1%% (default 1%%)",
    )
    either.add_argument("--threshold", type=float, metavar="T", help="the least score to accept")


def strictness_of(args: argparse.Namespace) -> Strictness:
    return Strictness(args.false_accept, args.threshold)


def calibration_of(ubm: Ubm) -> str:
    """For showing beside a decision, so that a forgotten --ubm is seen."""
    return "bundled" if is_bundled(ubm) else "own"


def add_utt2spk(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--utt2spk",
        type=Path,
        metavar="FILE",
        help="each id's speaker (default: utt2spk beside the trial list, else inferred from target trials)",
    )


def add_codec(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("codec (default: --bytes 512)")
    group.add_argument("--bytes", type=int, metavar="B", help="the best file of at most B bytes, from 128")
    group.add_argument("--bits", type=int, metavar="N", help="the Lloyd-Max codec: N bits a value, 1 to 16")
    group.add_argument(
        "--max-components", type=int, metavar="K", help="with --bits: code at most K Gaussians"
    )
    group.add_argument(
        "--epsilon", type=float, metavar="E", help="with --bits: skip Gaussians that moved less than E"
    )
    group.add_argument("--float", action="store_true", help="uncompressed, for reference")
    group.add_argument(
        "--route",
        choices=("adapted", "direct", "proxy"),
        help="with --bits: code differences from the same Gaussian of the UBM, the values themselves, or"
        " differences from the nearest Gaussian (default: adapted if the model is, else direct)",
    )


def codec_of(args: argparse.Namespace) -> "Codec":
    from pycodec.codec.speaker import Codec

    return Codec(args.bits, args.max_components, args.epsilon, args.bytes, args.float, args.route)


def add_channel(parser: argparse.ArgumentParser) -> None:
    """How to read the audio: --channel and --raw. Pass each path through `audio_of`."""
    parser.add_argument(
        "--channel", type=int, metavar="N", help="which channel to use, from 1, where they differ"
    )
    parser.add_argument(
        "--raw", metavar="FORMAT", help="the encoding and rate of audio with no header, such as s16le:16000"
    )


def audio_of(args: argparse.Namespace, path: Path) -> "Path | RawAudio":
    from pycodec.corpus.sources import RawAudio

    return path if args.raw is None else RawAudio(path, args.raw)


def add_recordings(parser: argparse.ArgumentParser) -> None:
    kinds = "audio or feature files, folders or Kaldi data directories"
    parser.add_argument("audio", type=Path, nargs="+", metavar="AUDIO", help=kinds)


def add_corpus(parser: argparse.ArgumentParser) -> None:
    add_channel(parser)
    parser.add_argument(
        "--run-commands", action="store_true", help="run the shell commands in a Kaldi wav.scp"
    )


def utterances_of(
    args: argparse.Namespace, paths: Iterable[Path], ubm: Ubm | None = None
) -> "list[Utterance]":
    from pycodec.corpus.listing import find_utterances

    features = ubm is not None and ubm.frontend is None
    audio = [audio_of(args, path) for path in paths]
    found = find_utterances(audio, channel=args.channel, run_commands=args.run_commands, features=features)
    if (output := getattr(args, "output", None)) and output.is_file():
        places = {getattr(one.source, "path", "") for one in found}
        if any(place and same_file(place, output) for place in places):
            raise PycodecError(f"{output}: is one of the recordings; choose another output")
    return found


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="local cores to use (default: all)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def workers_of(args: argparse.Namespace) -> "AbstractContextManager[Workers]":
    from pycodec.support.workers import open_workers

    return open_workers(args.jobs, args.scheduler, processes=True, progress=True)


def warn(message: object) -> None:
    print(f"pycodec: warning: {message}", file=sys.stderr)


def warn_uncalibrated(consequence: str) -> None:
    warn(f"{consequence}: {explain(uncalibrated())}")


class Failures:
    """Names each failure in a batch as it happens. A recording without speech is an outcome, not a fault."""

    def __init__(self, *, speech_needed: bool = False) -> None:
        self.errors: list[str] = []
        self.refused: list[str] = []
        self._speech_needed = speech_needed

    def __call__(self, error: Failure) -> None:
        if isinstance(error, TooLittleSpeechError) and not self._speech_needed:
            self.refused.append(str(error))
            warn(error)
        else:
            self.errors.append(explain(error))
            complain(error)

    @property
    def status(self) -> int:
        return EXIT_ERROR if self.errors else 0
