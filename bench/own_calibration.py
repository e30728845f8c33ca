"""Errors on one half of a set's speakers, after `calibrate` on the other half, over many random halves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import papers

from pycodec import Ubm
from pycodec.evaluate.batches import TrialScores
from pycodec.evaluate.metrics import error_rates
from pycodec.evaluate.speakers import speakers_of_list
from pycodec.evaluate.trials import Trials
from pycodec.parallel import Workers, open_workers
from pycodec.training.checked_calibration import checked_calibration
from pycodec.training.trial_sets import hear_set, tried

SETS = ("long", "short", "studio", "phrase", "words")
DEFAULT_SIZE = 0  # its place among the sizes that a set is heard at
MOST_FALSE_ACCEPTS = 2


def part_of(trials: Trials, rows: np.ndarray) -> Trials:
    indices = {name: getattr(trials, name)[rows] for name in ("model_index", "segment_index", "is_target")}
    return replace(trials, **indices)


def measure(ubm: Ubm, folder: Path, halves: int, workers: Workers) -> list[str]:
    heard = hear_set(ubm, folder, workers)
    trials = heard.trials
    speakers = speakers_of_list(trials, folder / "trials.txt")
    scores, outcomes = tried(heard, DEFAULT_SIZE, by_frames=False)
    files = {at: each[DEFAULT_SIZE] for at, each in enumerate(heard.files) if each}
    frames = np.array([len(test.frames) if test else 0 for test in heard.tests])[trials.segment_index]
    values = np.full((3, len(trials)), np.nan)
    values[:, np.isfinite(scores)] = [outcomes.values, *outcomes.cosines.T]
    owners = np.stack([speakers.of_model[trials.model_index], speakers.of_segment[trials.segment_index]])
    random = np.random.default_rng(0)
    rates = []
    refused = 0
    for _ in range(halves):
        in_half = (random.permutation(speakers.count) < speakers.count // 2)[owners]
        rows = in_half.all(0)
        scored = TrialScores(scores[rows], values[0, rows], frames[rows], values[1:, rows], files)
        refitted, report = checked_calibration(ubm, part_of(trials, rows), speakers, scored)
        refused += report.is_worse
        used = ubm if report.is_worse else refitted
        others = ~in_half.any(0)
        after, _ = tried(replace(heard, ubm=used), DEFAULT_SIZE, by_frames=False)
        rates.append(error_rates(after[others], trials.labels[others], used.threshold()))
    accepts, rejects = np.transpose(rates)
    before = error_rates(scores, trials.labels, ubm.threshold())
    return [
        f"{before.false_accept:.1f} / {before.false_reject:.0f}",
        f"{accepts.mean():.1f} / {rejects.mean():.0f}",
        f"{np.median(accepts):.1f} / {np.median(rejects):.0f}",
        f"{(accepts > MOST_FALSE_ACCEPTS).sum()} of {halves}",
        f"{refused} of {halves}",
    ]


def main() -> None:
    parser = papers.parser_for(__doc__)
    parser.add_argument("--ubm", help="default: the bundled one")
    parser.add_argument("--halves", type=int, default=20)
    args = papers.parsed(parser)
    ubm = Ubm.load(args.ubm) if args.ubm else Ubm.default()
    with open_workers(args.jobs, processes=True, progress=True) as workers:
        columns = [measure(ubm, args.speech / name, args.halves, workers) for name in SETS]
    titles = [
        "Before, on all the speakers",
        "After, mean",
        "After, median",
        f"Halves with over {MOST_FALSE_ACCEPTS}% false accepts",
        "Fits refused as worse",
    ]
    print("False accepts / false rejects, in per cent, at the default threshold.\n")
    print(papers.markdown(["", *(f"`{name}`" for name in SETS)], zip(titles, *columns, strict=True)))


if __name__ == "__main__":
    main()
