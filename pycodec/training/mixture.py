"""EM over a spool, resuming from a checkpoint."""

import io
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np

from pycodec.errors import PycodecError
from pycodec.model import em
from pycodec.model.gmm import Gmm
from pycodec.model.statistics import Statistics
from pycodec.model.units import Units
from pycodec.support.files import write_atomically
from pycodec.support.workers import Workers
from pycodec.training.spool import Spool

# The passes before the last size only place Gaussians roughly, so they take a sample.
_SAMPLED_FRAMES_A_GAUSSIAN = 300
_FEWEST_SAMPLED_FRAMES = 50_000


def _save(path: Path, job: list[int], passes: int, gmm: Gmm) -> None:
    saved = io.BytesIO()
    np.savez(saved, job=job, passes=passes, weights=gmm.weights, means=gmm.means, variances=gmm.variances)
    write_atomically(path, saved.getvalue())


def _restore(path: Path, job: list[int]) -> tuple[int, Gmm]:
    try:
        with np.load(path) as saved:
            found = saved["job"].tolist()
            passes = int(saved["passes"])
            gmm = Gmm(saved["weights"], saved["means"], saved["variances"])
    except Exception:
        raise PycodecError(f"{path}: is not a training checkpoint, or is damaged") from None
    if found != job:
        raise PycodecError(
            f"{path}: this checkpoint is of other speech or settings; remove it to start again"
        )
    return passes, gmm


def fit_mixture(
    spool: Spool, units: Units, components: int, seed: int, workers: Workers, checkpoint: Path | None
) -> tuple[Gmm, float | None]:
    """Also returns the last pass's log-likelihood a frame, unless the checkpoint had finished them all."""
    em.check_enough(spool.frames, components)

    def expect(gmm: Gmm) -> Statistics:
        wanted = max(_SAMPLED_FRAMES_A_GAUSSIAN * gmm.components, _FEWEST_SAMPLED_FRAMES)
        spans = spool.spans(wanted if gmm.components < components else None)
        work = partial(Statistics.of, units.records(gmm), gmm.dimensions, squares=True)
        return reduce(add, workers.map(work, spans, prepare=spool.read))

    overall = em.single_gaussian(units.features(spool.sample(_FEWEST_SAMPLED_FRAMES)))
    trainer = em.Trainer(overall, expect, units, seed)
    sizes = em.schedule(components)
    job = [spool.checksum, spool.frames, components, seed]
    done = 0
    likelihood = None
    gmm = overall
    if checkpoint and checkpoint.exists():
        done, gmm = _restore(checkpoint, job)
    for number in workers.shown(iter(range(done, len(sizes))), len(sizes) - done, "EM"):
        gmm, likelihood = trainer.step(gmm, number, sizes[number])
        if checkpoint:
            _save(checkpoint, job, number + 1, gmm)
    return gmm, likelihood
