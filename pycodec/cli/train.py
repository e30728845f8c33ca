"""Train a background model (UBM) on many people's speech. A folder's subfolders name the speakers.

With 30 speakers or more, some are held out to calibrate scores and thresholds.

examples:
  pycodec train speech/ -o mine.ubm
  pycodec train speech/ --preset telephone2003 --checkpoint t.checkpoint -o t.ubm
"""

import argparse
from pathlib import Path

from pycodec.cli import options
from pycodec.cli.output import add_json, add_output, report
from pycodec.model.frontend import NORMALISATIONS
from pycodec.support.files import Kept, check_output, write_atomically
from pycodec.training.mapping import channels_named
from pycodec.training.presets import PRESETS, preset_named
from pycodec.training.recipe import Plan, train_on


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(parser)
    add_output(parser, "the .ubm file")
    parser.add_argument("--preset", choices=PRESETS, default="device", help="the system (default: device)")
    parser.add_argument("--components", type=int, metavar="M", help="Gaussians (default: the preset's)")
    parser.add_argument(
        "--simulate",
        type=int,
        default=0,
        metavar="N",
        help="also hear each recording through N simulated channels",
    )
    parser.add_argument("--seed", type=int, default=0, help="the same seed and speech give the same file")
    parser.add_argument(
        "--checkpoint", type=Path, metavar="FILE", help="save progress here, and resume from it"
    )
    parser.add_argument(
        "--feature-mapping",
        type=channels_named,
        metavar="N|FILE",
        help="compensate for N clustered channels, or for those in lines of: recording channel (hosts only)",
    )
    group = parser.add_argument_group("front end (default: the preset's)")
    group.add_argument(
        "--rate", type=int, choices=(8000, 16000), help="16000 also doubles the top of the band"
    )
    group.add_argument("--normalise", choices=NORMALISATIONS, help="running normalisation of the cepstra")
    group.add_argument("--rasta", action=argparse.BooleanOptionalAction, help="filter the cepstra")
    group.add_argument("--detect", action=argparse.BooleanOptionalAction, help="pass speech only")
    for add in (options.add_corpus, options.add_workers, add_json):
        add(parser)


def _plan(args: argparse.Namespace) -> Plan:
    preset = preset_named(
        args.preset,
        args.components,
        rate=args.rate,
        normalise=args.normalise,
        rasta=args.rasta,
        detect=args.detect,
    )
    return Plan(preset, args.simulate, args.seed, args.checkpoint, args.feature_mapping)


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.force, Kept.UBM)
    if args.checkpoint:
        check_output(args.checkpoint, force=True)
    plan = _plan(args)
    utterances = options.utterances_of(args, args.audio)
    failures = options.Failures()
    with options.workers_of(args) as workers:
        trained = train_on(utterances, plan, workers, failures)
    write_atomically(args.output, trained.ubm.data)
    if args.checkpoint:
        args.checkpoint.unlink(missing_ok=True)
    facts = {name: value for name, value in vars(trained).items() if name != "ubm"}
    calibration = (
        f"calibrated on {trained.held_out} held-out speakers"
        if trained.held_out
        else "too few speakers to calibrate on, so decisions need `pycodec calibrate` or --threshold"
    )
    text = (
        f"{args.output}: {trained.ubm.components} Gaussians from {trained.speech_seconds / 3600:.2f} hours"
        f" of speech by {trained.speakers:,} speakers; {calibration}"
    )
    facts |= {"output": str(args.output), "refused": failures.refused, "errors": failures.errors}
    report(args, facts, text)
    return failures.status
