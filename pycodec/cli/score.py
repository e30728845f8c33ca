"""Score a list of trials, and write lines of: model segment score.

A segment with too little speech is named and gets no line; `eval` counts its trials as rejections.

example:
  pycodec score --models models/ --audio test/ --trials trials.txt -o scores.txt
"""

import argparse
from pathlib import Path

import numpy as np

from pycodec.cli import options
from pycodec.cli.output import add_json, add_output, report
from pycodec.errors import PycodecError
from pycodec.evaluate.batches import TrialScores, score_trials
from pycodec.evaluate.scores import Models, write_scores
from pycodec.evaluate.trials import Trials, read_trials
from pycodec.format.header import is_normalised
from pycodec.model.thresholds import has_two_tables
from pycodec.model.ubm import Ubm
from pycodec.store.collection import open_speakers, protect_speakers
from pycodec.support.files import check_output


def add_trial_set(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--models", type=Path, required=True, metavar="DIR|BANK", help="the speakers")
    parser.add_argument(
        "--audio",
        type=Path,
        required=True,
        metavar="DIR",
        help="a folder, feature archive or Kaldi data directory",
    )
    parser.add_argument(
        "--trials", type=Path, required=True, metavar="FILE", help="a Kaldi, VoxCeleb or NIST list"
    )
    for add in (options.add_ubm, options.add_corpus, options.add_workers, add_json):
        add(parser)


def scored(
    args: argparse.Namespace, ubm: Ubm, trials: Trials, failures: options.Failures, exhaustive: bool = False
) -> TrialScores:
    protect_speakers(args.models, args.output)
    utterances = options.utterances_of(args, [args.audio], ubm)
    with open_speakers(args.models, ubm) as speakers, options.workers_of(args) as workers:
        result = score_trials(ubm, speakers, utterances, trials, workers, failures, exhaustive)
    if np.isnan(result.score).all():
        raise PycodecError(f"{args.trials}: none of the trials could be scored")
    return result


def configure(parser: argparse.ArgumentParser) -> None:
    add_trial_set(parser)
    add_output(parser, "the score file")
    parser.add_argument("--llr", action="store_true", help="write the raw log-likelihood ratio a frame")
    parser.add_argument(
        "--exhaustive", action="store_true", help="visit every Gaussian, not just the shortlists"
    )


def _unusual_models(ubm: Ubm, result: TrialScores) -> Models | None:
    normalised = [is_normalised(data) for data in result.files.values()]
    if all(normalised) or not has_two_tables(ubm):
        return None
    return Models.MIXED if any(normalised) else Models.PLAIN


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.force)
    trials = read_trials(args.trials, labelled=False).distinct()
    failures = options.Failures()
    ubm = options.load_ubm(args, args.models)
    result = scored(args, ubm, trials, failures, args.exhaustive)
    if args.llr:
        write_scores(args.output, trials, result.llr)
    else:
        write_scores(args.output, trials, result.score, _unusual_models(ubm, result))
    count = int(np.isfinite(result.score).sum())
    facts = {"trials": len(trials), "scored": count, "refused": failures.refused, "errors": failures.errors}
    report(args, facts, f"{args.output}: {count:,} of {len(trials):,} trials scored")
    return failures.status
