"""Refit a UBM's scores and thresholds on labelled trials of your own. Existing models stay valid.

example:
  pycodec calibrate --models models/ --audio test/ --trials trials.txt -o mine.ubm
"""

import argparse

from pycodec.cli import options
from pycodec.cli.output import add_output, report
from pycodec.cli.score import add_trial_set, scored
from pycodec.errors import naming
from pycodec.evaluate.trials import read_trials
from pycodec.store.ubms import check_keeps_priors
from pycodec.support.files import Kept, check_output, write_atomically
from pycodec.training.calibrating import Outcomes, recalibrated


def configure(parser: argparse.ArgumentParser) -> None:
    add_trial_set(parser)
    add_output(parser, "the new .ubm file")
    parser.set_defaults(updates="ubm")


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.force, Kept.UBM)
    ubm = options.load_ubm(args, args.models)
    check_keeps_priors(args.output, ubm)
    trials = read_trials(args.trials).distinct()
    failures = options.Failures()
    outcomes = Outcomes.of_trials(trials, scored(args, ubm, trials, failures))
    with naming(args.trials):
        write_atomically(args.output, recalibrated(ubm, outcomes).data)
    targets, others = int(outcomes.is_target.sum()), int((~outcomes.is_target).sum())
    text = f"{args.output}: calibrated on {targets:,} target and {others:,} non-target trials"
    report(args, {"targets": targets, "nontargets": others, "errors": failures.errors}, text)
    return failures.status
