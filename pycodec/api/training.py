"""A corpus to a UBM."""

import os
from collections.abc import Iterable
from pathlib import Path

from pycodec.api.ubm import Ubm, public_ubm
from pycodec.corpus.listing import find_utterances
from pycodec.corpus.sources import RawAudio
from pycodec.errors import warn_or_raise
from pycodec.model.frontend import FrontEnd
from pycodec.support.files import PathLike
from pycodec.support.workers import open_workers
from pycodec.training import mapping
from pycodec.training.presets import preset_named
from pycodec.training.recipe import Plan, train_on


def train(
    audio: PathLike | RawAudio | Iterable[PathLike | RawAudio],
    preset: str = "device",
    *,
    components: int | None = None,
    frontend: FrontEnd | None = None,
    rate: int | None = None,
    normalise: str | None = None,
    rasta: bool | None = None,
    detect: bool | None = None,
    simulate: int = 0,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    feature_mapping: mapping.Channels | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Ubm:
    """Trains a UBM on many people's speech.

    Args:
        audio: Files, folders or Kaldi data directories. A folder's subfolders name the speakers.
        preset: "device", "telephone2003" or "limited-data". The next six arguments override it.
        components: The number of Gaussians.
        frontend: Any front end. The next four arguments override it too.
        rate: 8000 or 16000. The top of the band is scaled with it.
        normalise: The running normalisation of the cepstra: "none", "mean" or "variance".
        rasta: Filter the cepstra.
        detect: Pass speech only.
        simulate: Also hear each recording through this many simulated channels.
        seed: The same seed and speech give the same UBM.
        checkpoint: A file to save progress in, and to resume from.
        feature_mapping: A number of channels to find, or a file or dict that labels the recordings.
        jobs: Local cores to use; by default, all.
        scheduler: The address of a Dask cluster to run on.

    Example:
        pycodec.train("speakers", rate=16000).save("mine.ubm")
    """
    system = preset_named(
        preset, components, frontend, rate=rate, normalise=normalise, rasta=rasta, detect=detect
    )
    plan = Plan(system, simulate, seed, Path(checkpoint) if checkpoint else None, feature_mapping)
    utterances = find_utterances([audio] if isinstance(audio, str | os.PathLike | RawAudio) else audio)
    with open_workers(jobs, scheduler, progress=True) as workers:
        return public_ubm(train_on(utterances, plan, workers, warn_or_raise).ubm)
