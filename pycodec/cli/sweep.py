"""Measure error against size over codec settings, on your own speech.

DIR is a trial set (enroll/, test/ and trials.txt), or just a folder with a subfolder for each speaker, from
which trials are drawn. Float is always measured, as the reference.

examples:
  pycodec sweep speakers/ -o results/
  pycodec sweep trial-set/ --bytes 255 512 --bits 1 3 --max-components 96 all
"""

import argparse
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from pycodec.cli import options
from pycodec.cli.output import add_json, output_folder, report, table
from pycodec.errors import PycodecError
from pycodec.evaluate import report as views
from pycodec.evaluate import report_html
from pycodec.evaluate.sweep import Sweep, grid, sweep
from pycodec.evaluate.sweep_sets import IMPOSTORS, open_set
from pycodec.format.thresholds import UNREACHABLE
from pycodec.support.files import check_output, write_atomically

CSV = "sweep.csv"
JSON = "sweep.json"
HTML = "report.html"


def cap(text: str) -> int | None:
    return None if text == "all" else int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a trial set, or a folder of speakers")
    parser.add_argument(
        "--trials", type=Path, metavar="FILE", help="a Kaldi, VoxCeleb or NIST list (default: DIR/trials.txt)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help=f"write {CSV}, {JSON} and {HTML} here"
    )
    parser.add_argument("--force", action="store_true", help="replace existing outputs")
    group = parser.add_argument_group("settings (default: 128 to 2048 bytes, and 1 to 5 bits)")
    several = partial(group.add_argument, nargs="+", action="extend", default=[])
    several("--bytes", type=int, metavar="B", help="sizes for the compact codec")
    several("--bits", type=int, metavar="N", help="bits a value for the Lloyd-Max codec")
    several("--max-components", type=cap, metavar="K", help="caps to try with each --bits; `all` is no cap")
    group.add_argument("--epsilon", type=float, metavar="E", help="for every --bits setting")
    group = parser.add_argument_group("drawn trials")
    group.add_argument("--seed", type=int, default=0, help="the same seed and files give the same trials")
    group.add_argument(
        "--impostors",
        type=int,
        default=IMPOSTORS,
        metavar="N",
        help=f"other speakers' models that each test meets (default {IMPOSTORS})",
    )
    for add in (options.add_ubm, options.add_strictness, options.add_corpus, options.add_workers, add_json):
        add(parser)


def _save(folder: Path, result: Sweep, facts: Mapping[str, object], problems: list[str]) -> None:
    write_atomically(folder / CSV, views.as_csv(result).encode())
    write_atomically(folder / JSON, json.dumps(facts, indent=1, allow_nan=False).encode() + b"\n")
    try:
        pictures = report_html.plots(result)
    except PycodecError as error:
        pictures = ""
        problems = [f"{HTML} has no plots: {error}", *problems]
        options.warn(problems[0])
    write_atomically(folder / HTML, report_html.page(result, pictures, problems).encode())


def run(args: argparse.Namespace) -> int:
    ubm = options.load_ubm(args)
    failures = options.Failures()
    codecs = grid(ubm, args.bytes, args.bits, args.max_components, args.epsilon)
    find = partial(options.utterances_of, args, ubm=ubm)
    trial_set = open_set(
        args.folder, failures, args.trials, find=find, seed=args.seed, impostors=args.impostors
    )
    if args.output:
        output_folder(args.output)
        for name in CSV, JSON, HTML:
            check_output(args.output / name, args.force)
    with options.workers_of(args) as workers:
        result = sweep(ubm, trial_set, codecs, workers, failures, strictness=options.strictness_of(args))
    if result.rows[0].summary.threshold == UNREACHABLE:
        options.warn_uncalibrated("every trial is rejected")
    facts = views.facts(result) | {"refused": failures.refused, "errors": failures.errors}
    parts = [views.counts(result), table(views.cells(result)), "\n".join(views.notes(result))]
    if args.output:
        _save(args.output, result, facts, failures.errors + failures.refused)
        parts.append(f"{args.output / HTML} is the report; {CSV} and {JSON} are beside it.")
    report(args, facts, "\n\n".join(parts))
    return failures.status
