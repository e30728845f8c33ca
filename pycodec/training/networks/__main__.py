"""Trains the bundled UBM from the start. Run it again after an interruption, and it resumes.

example:
  python -m pycodec.training.networks speech/ --noise noise/ --teacher pretrained.pt \\
      --calibrate-on sets/* --work work/ -o new.ubm
"""

import argparse
import sys
from pathlib import Path

import torch

from pycodec.corpus.listing import find_utterances
from pycodec.errors import PycodecError
from pycodec.support.files import write_atomically
from pycodec.support.workers import open_workers
from pycodec.training import trial_sets
from pycodec.training.networks import export, gate, voice
from pycodec.training.networks.pool import open_pool, read_bands
from pycodec.training.networks.teacher import Teacher, open_targets
from pycodec.training.networks.whitening import sample_vectors, whitening
from pycodec.training.presets import PRESETS
from pycodec.training.recipe import Plan, train_on


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, nargs="+", help="folders with a subfolder for each speaker")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of sounds that are not speech")
    parser.add_argument("--teacher", type=Path, required=True, help="Resemblyzer's pretrained.pt")
    parser.add_argument(
        "--calibrate-on", type=Path, nargs="+", required=True, metavar="SET", help="other speakers' trials"
    )
    parser.add_argument("--work", type=Path, required=True, help="a folder for checkpoints")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the .ubm file")
    parser.add_argument("--voice-steps", type=int, default=voice.STEPS)
    parser.add_argument("--gate-steps", type=int, default=gate.STEPS)
    parser.add_argument("--device", default="cpu", help="for the networks: cpu or cuda")
    return parser.parse_args()


def _train(args: argparse.Namespace) -> None:
    args.work.mkdir(parents=True, exist_ok=True)
    utterances = find_utterances(args.speech)
    noises = [read_bands(one) for one in find_utterances([args.noise])]
    with open_workers(None, processes=True, progress=True) as workers:
        pool = open_pool(args.work, utterances, workers)
        with torch.device(args.device):
            targets = open_targets(args.work, Teacher.load(args.teacher), utterances, workers)
            finder = gate.train(pool, noises, args.gate_steps, args.work / "gate.pt")
            network = voice.train(pool, noises, targets, args.voice_steps, args.work / "voice.pt")
            networks = export.sections(finder, network, *whitening(sample_vectors(network, pool)))
        plan = Plan(PRESETS["device"], simulate=1, networks=networks, calibrate=False)
        ubm = train_on(utterances, plan, workers, lambda error: print(error, file=sys.stderr)).ubm
        write_atomically(args.output, trial_sets.calibrated_on(ubm, args.calibrate_on, workers).data)


if __name__ == "__main__":
    try:
        _train(_arguments())
    except (PycodecError, OSError) as error:
        sys.exit(f"error: {error}")
