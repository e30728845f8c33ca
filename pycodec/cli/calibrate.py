"""Refit a UBM's scores and thresholds on labelled trials of your own. Existing models stay valid.

The fit is cross-validated by speaker, and is not written if it is worse than what the UBM has.

example:
  pycodec calibrate --models models/ --audio test/ --trials trials.txt -o mine.ubm
"""

import argparse
import shlex
from dataclasses import asdict

from pycodec.cli import options
from pycodec.cli.output import add_output, report, table
from pycodec.cli.score import add_trial_set, scored
from pycodec.errors import naming
from pycodec.evaluate.speakers import speakers_of_list
from pycodec.evaluate.trials import read_trials
from pycodec.store.bank_file import is_bank
from pycodec.store.ubms import check_keeps_priors
from pycodec.support.files import Kept, check_output, write_atomically
from pycodec.training.checked_calibration import CalibrationReport, checked_calibration, refuse_if_worse


def configure(parser: argparse.ArgumentParser) -> None:
    add_trial_set(parser)
    options.add_utt2spk(parser)
    add_output(parser, "the new .ubm file")
    parser.set_defaults(updates="ubm")


def _describe(found: CalibrationReport) -> str:
    rows = [["at the default threshold", "false accepts", "false rejects"]]
    after = f"after, cross-validated by {'speaker' if found.by_speaker else 'recording'}"
    for title, rates in ("before", found.before), (after, found.after):
        rows.append([title, f"{rates.false_accept:.2f}%", f"{rates.false_reject:.2f}%"])
    counts = f"{found.targets:,} target and {found.nontargets:,} non-target trials"
    return f"{counts} of {found.speakers:,} speakers\n\n{table(rows)}"


def _next_step(args: argparse.Namespace) -> str:
    if is_bank(args.models):
        command = shlex.join(["pycodec", "bank", "set-ubm", str(args.models), "--ubm", str(args.output)])
        return f"To make the bank keep it: {command}"
    return "Give it as --ubm from now on, or keep the speakers in a bank, which carries it."


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.force, Kept.UBM)
    ubm = options.load_ubm(args, args.models)
    check_keeps_priors(args.output, ubm)
    trials = read_trials(args.trials).distinct()
    speakers = speakers_of_list(trials, args.trials, args.utt2spk)
    failures = options.Failures()
    scores = scored(args, ubm, trials, failures)
    with naming(args.trials):
        refitted, found = checked_calibration(ubm, trials, speakers, scores)
    text = _describe(found)
    if not found.is_worse:
        write_atomically(args.output, refitted.data)
        text += f"\n\n{args.output}: calibrated. {_next_step(args)}"
    rates = {"before": found.before._asdict(), "after": found.after._asdict()}
    report(args, asdict(found) | rates | {"written": not found.is_worse, "errors": failures.errors}, text)
    with naming(args.trials):
        refuse_if_worse(found)
    return failures.status
