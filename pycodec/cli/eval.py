"""Measure error rates from a score file and a labelled trial list.

Reports the equal error rate, minDCF, Cllr, minCllr and the errors at the threshold, with intervals
bootstrapped by speaker. A trial without a score counts as a rejection.

example:
  pycodec eval scores.txt --trials trials.txt
"""

import argparse
import math
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.options import add_false_accept, add_ubm, load_ubm, warn
from pycodec.cli.output import add_json, report, table
from pycodec.errors import PycodecError, naming
from pycodec.evaluate.bootstrap import CONFIDENCE, MIN_SPEAKERS
from pycodec.evaluate.metrics import DEFAULT_COST, DetectionCost
from pycodec.evaluate.scores import join_scores
from pycodec.evaluate.speakers import speakers_of_list
from pycodec.evaluate.summary import Summary, summarize
from pycodec.evaluate.trials import read_trials
from pycodec.model.thresholds import threshold_for


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scores", type=Path, metavar="SCORES", help="lines of: model segment score")
    parser.add_argument(
        "--trials", type=Path, required=True, metavar="FILE", help="a Kaldi, VoxCeleb or NIST trial list"
    )
    parser.add_argument(
        "--utt2spk",
        type=Path,
        metavar="FILE",
        help="each id's speaker (default: utt2spk beside the trial list, else inferred from target trials)",
    )
    parser.add_argument(
        "--threshold", type=float, help="the lowest score accepted (default: the UBM's, at --false-accept)"
    )
    add_ubm(parser)
    add_false_accept(parser)
    for option, default, meaning in (
        ("--p-target", DEFAULT_COST.p_target, "prior of a target trial"),
        ("--c-miss", DEFAULT_COST.c_miss, "cost of a false reject"),
        ("--c-fa", DEFAULT_COST.c_fa, "cost of a false accept"),
    ):
        parser.add_argument(
            option, type=float, default=default, metavar="X", help=f"minDCF's {meaning} (default {default:g})"
        )
    add_json(parser)


def _describe(summary: Summary, missing: int, utt2spk: Path | None) -> str:
    def row(title: str, name: str, style: str, remark: str = "") -> list[str]:
        bounds = (summary.intervals or {}).get(name, ())
        return [title, style.format(getattr(summary, name)), " to ".join(map(style.format, bounds)), remark]

    rate, cost, dcf = "{:.2f}%", "{:.4f}", summary.dcf
    at_threshold = f"at threshold {summary.threshold:g}"
    rows = [
        ["", "value", f"{CONFIDENCE}% interval" if summary.intervals else "", ""],
        row("EER", "eer", rate),
        row("minDCF", "min_dcf", cost, f"Ptarget {dcf.p_target:g}, Cmiss {dcf.c_miss:g}, Cfa {dcf.c_fa:g}"),
        row("Cllr", "cllr", cost),
        row("minCllr", "min_cllr", cost),
        row("false accepts", "false_accept", rate, at_threshold),
        row("false rejects", "false_reject", rate, at_threshold),
    ]
    counts = f"{summary.targets:,} target and {summary.nontargets:,} non-target trials"
    if missing:
        counts += f"; {missing:,} without a score, counted as rejections"
    source = f"from {utt2spk}" if utt2spk else "inferred from the target trials"
    basis = (
        f"Intervals are bootstrapped over {summary.speakers:,} speakers, {source}."
        if summary.intervals
        else f"No intervals: they need at least {MIN_SPEAKERS} speakers with target trials."
    )
    return f"{counts}\n\n{table(rows)}\n\n{basis}"


def run(args: argparse.Namespace) -> int:
    cost = DetectionCost(args.p_target, args.c_miss, args.c_fa)
    threshold = threshold_for(load_ubm(args), args.false_accept) if args.threshold is None else args.threshold
    if not math.isfinite(threshold):
        raise PycodecError("the threshold must be a finite number")
    trials = read_trials(args.trials)
    listed = len(trials)
    trials = trials.distinct()
    repeated = listed - len(trials)
    speakers = speakers_of_list(trials, args.trials, args.utt2spk)
    joined = join_scores(args.scores, trials)
    with naming(args.trials):
        summary = summarize(joined.scores, trials, speakers, threshold=threshold, cost=cost)

    notes = [f"{args.trials}: duplicate trials, counted once: {repeated}"] if repeated else []
    for note in notes + joined.notes:
        warn(note)
    facts = asdict(summary) | {
        "trials": len(trials),
        "missing": joined.missing,
        "duplicate_scores": joined.duplicates,
        "duplicate_trials": repeated,
        "unused_scores": joined.unused,
    }
    report(args, facts, _describe(summary, joined.missing, speakers.listed_in))
    return 0
