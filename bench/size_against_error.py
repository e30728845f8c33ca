"""Sweep several trial sets, and save EER against bytes as one SVG or PNG with a panel for each.

example:
  python bench/size_against_error.py long/ short/ voxforge/ -o size-against-error.svg
"""

import argparse
from pathlib import Path

import papers

from pycodec.cli import options
from pycodec.cli.output import add_output, table
from pycodec.evaluate import report, report_plots
from pycodec.evaluate.sweep import grid, sweep
from pycodec.evaluate.sweep_sets import open_set
from pycodec.support.files import check_output, write_atomically


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+", metavar="DIR", help="trial sets or folders of speakers")
    add_output(parser, "a .svg or .png file")
    parser.add_argument("--bytes", type=int, nargs="+", default=[], metavar="B", help="as for sweep")
    parser.add_argument("--bits", type=int, nargs="+", default=[], metavar="N", help="as for sweep")
    options.add_ubm(parser)
    options.add_workers(parser)
    args = parser.parse_args()
    if (kind := args.output.suffix.lower()[1:]) not in ("svg", "png"):
        parser.error("the output must end in .svg or .png")
    check_output(args.output, args.force)
    ubm, trial_sets = options.load_ubm(args), [open_set(path, papers.strictly) for path in args.sets]
    with options.workers_of(args) as workers:
        codecs = grid(ubm, args.bytes, args.bits)
        results = [sweep(ubm, one, codecs, workers, papers.strictly) for one in trial_sets]
    for result in results:
        print(f"{result.name}: {report.counts(result)}\n\n{table(report.cells(result))}\n")
    write_atomically(args.output, report_plots.error_against_size(results, kind))


if __name__ == "__main__":
    main()
