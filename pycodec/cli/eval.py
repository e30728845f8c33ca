"""Measure error rates from a score file and a labelled trial list.

Reports the equal error rate, minDCF, Cllr, minCllr and the errors at the threshold, with intervals
bootstrapped by speaker, and the thresholds for a few rates of false accepts.
A trial without a score counts as a rejection.

examples:
  pycodec eval scores.txt --trials trials.txt
  pycodec eval scores.txt --trials trials.txt --plot errors.svg
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.options import (
    add_strictness,
    add_ubm,
    add_utt2spk,
    load_ubm,
    strictness_of,
    warn,
    warn_uncalibrated,
)
from pycodec.cli.output import add_json, report, table
from pycodec.errors import PycodecError, naming
from pycodec.evaluate.bootstrap import CONFIDENCE, MIN_SPEAKERS
from pycodec.evaluate.metrics import DEFAULT_COST, DetectionCost
from pycodec.evaluate.operating_points import OperatingPoint, operating_points
from pycodec.evaluate.plots import PICTURE_KINDS, det_and_histograms
from pycodec.evaluate.scores import Models, join_scores, models_of
from pycodec.evaluate.speakers import speakers_of_list
from pycodec.evaluate.summary import Summary, summarize
from pycodec.evaluate.trials import read_trials
from pycodec.format.thresholds import UNREACHABLE
from pycodec.support.files import check_output, write_atomically


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scores", type=Path, metavar="SCORES", help="lines of: model segment score")
    parser.add_argument(
        "--trials", type=Path, required=True, metavar="FILE", help="a Kaldi, VoxCeleb or NIST trial list"
    )
    add_utt2spk(parser)
    add_ubm(parser)
    add_strictness(parser)
    for option, default, meaning in (
        ("--p-target", DEFAULT_COST.p_target, "prior of a target trial"),
        ("--c-miss", DEFAULT_COST.c_miss, "cost of a false reject"),
        ("--c-fa", DEFAULT_COST.c_fa, "cost of a false accept"),
    ):
        parser.add_argument(
            option, type=float, default=default, metavar="X", help=f"minDCF's {meaning} (default {default:g})"
        )
    parser.add_argument(
        "--plot",
        dest="output",
        type=Path,
        metavar="FILE",
        help="draw the DET curve and score histograms, as .svg, .png or .pdf",
    )
    parser.add_argument("--force", action="store_true", help="replace an existing plot")
    add_json(parser)


def _describe(summary: Summary, missing: int, utt2spk: Path | None) -> str:
    def row(title: str, name: str, style: str, remark: str = "") -> list[str]:
        bounds = (summary.intervals or {}).get(name, ())
        return [title, style.format(getattr(summary, name)), " to ".join(map(style.format, bounds)), remark]

    rate = "{:.2f}%"
    cost = "{:.4f}"
    dcf = summary.dcf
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


def _describe_points(points: Sequence[OperatingPoint]) -> str:
    rows = [["for at most", "threshold", "false accepts", "false rejects"]]
    for point in points:
        rates = [f"{point.false_accept:.2f}%", f"{point.false_reject:.2f}%"]
        rows.append([f"{point.false_accept_limit:g}%", str(point.threshold), *rates])
    return f"Operating points, chosen on these trials:\n\n{table(rows)}"


def _picture_kind(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in PICTURE_KINDS:
        raise PycodecError(f"{path}: a plot's name must end in .{', .'.join(PICTURE_KINDS)}")
    return kind


def _threshold(args: argparse.Namespace) -> float:
    """The one that `verify` would use for these scores."""
    if args.threshold is not None:
        # Another system's scores may be on any scale.
        if not math.isfinite(args.threshold):
            raise PycodecError("the threshold must be a finite number")
        return float(args.threshold)
    models = models_of(args.scores)
    if models is Models.MIXED:
        raise PycodecError(f"{args.scores}: its {models.value} have different thresholds; pass --threshold")
    threshold = strictness_of(args).least_score(load_ubm(args), False if models is Models.PLAIN else None)
    if threshold == UNREACHABLE:
        warn_uncalibrated("every trial is rejected")
    return threshold


def run(args: argparse.Namespace) -> int:
    if args.output:
        _picture_kind(args.output)
        check_output(args.output, args.force)
    cost = DetectionCost(args.p_target, args.c_miss, args.c_fa)
    threshold = _threshold(args)
    trials = read_trials(args.trials)
    listed = len(trials)
    trials = trials.distinct()
    repeated = listed - len(trials)
    speakers = speakers_of_list(trials, args.trials, args.utt2spk)
    joined = join_scores(args.scores, trials)
    with naming(args.trials):
        summary = summarize(joined.scores, trials, speakers, threshold=threshold, cost=cost)
    points = operating_points(joined.scores, trials.labels)
    if args.output:
        picture = det_and_histograms(joined.scores, trials.labels, threshold, _picture_kind(args.output))
        write_atomically(args.output, picture)

    notes = [f"{args.trials}: duplicate trials, counted once: {repeated}"] if repeated else []
    for note in notes + joined.notes:
        warn(note)
    facts = asdict(summary) | {
        "operating_points": [asdict(point) for point in points],
        "trials": len(trials),
        "missing": joined.missing,
        "duplicate_scores": joined.duplicates,
        "duplicate_trials": repeated,
        "unused_scores": joined.unused,
    }
    text = _describe(summary, joined.missing, speakers.listed_in)
    if points:
        text += "\n\n" + _describe_points(points)
    report(args, facts, text)
    return 0
