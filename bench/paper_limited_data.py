"""Reproduce the limited-data paper on `long`: GMMs trained alone against GMM-UBM, on 4 to 6 s of speech."""

from dataclasses import replace
from functools import partial

import numpy as np
import papers

from pycodec.codec.speaker import FALLBACK_BITS, Codec
from pycodec.evaluate.sweep import sweep
from pycodec.evaluate.sweep_sets import open_set
from pycodec.model.frontend import FRAMES_PER_SECOND
from pycodec.parallel import open_workers
from pycodec.pipeline.evidence import Method

# Gaussians, then seconds: the paper's EER for a GMM alone and for GMM-UBM.
PAPER = {
    16: {4: (44.30, 39.52), 5: (42.68, 38.34), 6: (42.09, 36.72)},
    32: {4: (45.70, 38.66), 5: (44.12, 37.85), 6: (41.96, 37.12)},
    64: {4: (47.40, 39.06), 5: (45.21, 37.75), 6: (44.98, 37.17)},
}
TITLES = (
    f"Gaussians; Seconds; GMM; GMM at {FALLBACK_BITS} bits; GMM-UBM; Reduction; Paper's GMM; Paper's GMM-UBM;"
    " Paper's reduction"
)


def opening(ubm, seconds, source):
    return ubm.features(source)[: seconds * FRAMES_PER_SECOND]


def compare(ubm, trial_set, workers):
    """For each length of speech: the rows of a GMM alone, of the same encoded, and of GMM-UBM."""
    lengths = PAPER[ubm.components]
    heard = partial(opening, ubm, max(lengths))
    enrolments = list(workers.map(heard, [sources[0] for sources in trial_set.enrolments]))
    tests = list(workers.map(heard, trial_set.tests))
    for seconds in lengths:
        count = seconds * FRAMES_PER_SECOND
        cut = replace(
            trial_set, enrolments=[[one[:count]] for one in enrolments], tests=[one[:count] for one in tests]
        )
        run = partial(sweep, ubm, cut, workers=workers, complain=papers.strictly)
        alone = run([Codec(FALLBACK_BITS)], method=Method(alone=ubm.components))
        yield seconds, *alone.rows, run([]).rows[0]


def main() -> None:
    args, lines, reductions = papers.parsed(papers.parser_for(__doc__)), [], []
    print(papers.OTHER_CORPUS)
    trial_set = open_set(args.speech / "long", papers.strictly)
    with open_workers(args.jobs, processes=True, progress=True) as workers:
        for components, figures in PAPER.items():
            ubm = papers.trained(args.speech, workers, "limited-data", components)
            for seconds, alone, encoded, adapted in compare(ubm, trial_set, workers):
                theirs = figures[seconds]
                reductions.append((1 - adapted.summary.eer / alone.summary.eer, 1 - theirs[1] / theirs[0]))
                ours = (
                    papers.with_interval(alone),
                    f"{encoded.summary.eer:.1f}",
                    papers.with_interval(adapted),
                )
                gains = [f"{gain:.0%}" for gain in reductions[-1]]
                lines.append([components, seconds, *ours, gains[0], *(f"{x:.2f}" for x in theirs), gains[1]])
    ahead, (mean, paper_mean) = sum(gain > 0 for gain, _ in reductions), np.mean(reductions, 0)
    verdict = (
        f"GMM-UBM is ahead in {ahead} of {len(lines)} cases. It lowers the EER by {mean:.0%} on average,"
        f" and in the paper by {paper_mean:.0%}."
    )
    papers.publish(args, "limited data", f"{papers.markdown(TITLES.split('; '), lines)}\n\n{verdict}")


if __name__ == "__main__":
    main()
