"""What the reproductions share: their options, their UBMs, and writing their results into docs/papers.md."""

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pycodec import Ubm
from pycodec.cli.options import warn
from pycodec.corpus.listing import find_utterances
from pycodec.errors import TooLittleSpeechError
from pycodec.evaluate.sweep import Row
from pycodec.parallel import Workers
from pycodec.support.files import write_atomically
from pycodec.training.presets import preset_named
from pycodec.training.recipe import Plan, train_on

ROOT = Path(__file__).resolve().parents[1]
OTHER_CORPUS = "The corpus is not the paper's. Compare shapes and ratios, not absolute error rates.\n"


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--speech",
        type=Path,
        default=ROOT.parent / "shared/speech",
        help="holds background/ and the trial sets",
    )
    parser.add_argument("--write", action="store_true", help="put the results into the docs too")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the folder of papers.md")
    parser.add_argument("-j", "--jobs", type=int, help="cores to use (default: all)")
    return parser


def parsed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    args = parser.parse_args()
    if not args.speech.is_dir():
        parser.error(f"no speech under {args.speech}")
    return args


def strictly(error: Exception) -> None:
    """A refused recording is part of a result. Any other failure would falsify it."""
    if not isinstance(error, TooLittleSpeechError):
        raise error
    warn(error)


def trained(speech: Path, workers: Workers, preset: str, components: int | None = None, **options) -> Ubm:
    plan = Plan(preset_named(preset, components), **options)
    return Ubm(train_on(find_utterances([speech / "background"]), plan, workers, strictly).ubm.data)


def markdown(titles: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def with_interval(row: Row) -> str:
    bounds = row.summary.intervals and " ({:.1f}-{:.1f})".format(*row.summary.intervals["eer"])
    return f"{row.summary.eer:.1f}{bounds or ''}"


def publish(args: argparse.Namespace, name: str, text: str, page_name: str = "papers.md") -> None:
    """Prints `text`. With --write, it also replaces what lies between `<!-- name -->` and `<!-- end -->`."""
    print(f"## {name}\n\n{text}\n", flush=True)
    if args.write:
        page, mark = args.docs / page_name, f"<!-- {name} -->"
        block = re.compile(f"{re.escape(mark)}.*?<!-- end -->", re.DOTALL)
        updated, count = block.subn(lambda _: f"{mark}\n{text}\n\n<!-- end -->", page.read_text("utf-8"))
        if count != 1:
            raise SystemExit(f"{page}: needs one {mark}")
        write_atomically(page, updated.encode())


def illustrate(args: argparse.Namespace, name: str, picture: bytes) -> None:
    if args.write:
        (args.docs / "plots").mkdir(exist_ok=True)
        write_atomically(args.docs / "plots" / name, picture)
