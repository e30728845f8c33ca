"""Labelled trials to a recalibrated UBM."""

from collections.abc import Callable

from pycodec.api.ubm import Ubm, public_ubm
from pycodec.corpus.listing import find_utterances
from pycodec.corpus.sources import RawAudio
from pycodec.errors import naming, warn_or_raise
from pycodec.evaluate.batches import score_trials
from pycodec.evaluate.speakers import speakers_of_list
from pycodec.evaluate.trials import read_trials
from pycodec.store.collection import Speakers, speakers_and_ubm
from pycodec.store.ubms import UbmLike
from pycodec.support.files import PathLike
from pycodec.support.workers import open_workers
from pycodec.training.checked_calibration import CalibrationReport, checked_calibration, refuse_if_worse


def calibrate(
    models: Speakers,
    audio: PathLike | RawAudio,
    trials: PathLike,
    ubm: UbmLike = None,
    *,
    utt2spk: PathLike | None = None,
    channel: int | None = None,
    jobs: int | None = None,
    report: Callable[[CalibrationReport], object] | None = None,
) -> Ubm:
    """Refits a UBM's scores on your own trials. It raises if cross-validation finds the new fit worse.

    Args:
        models: A bank, a bank's or folder's path, or a mapping of names to speaker files.
        audio: A folder, feature archive or Kaldi data directory that holds the trials' segments.
        trials: A labelled trial list.
        ubm: A UBM or its path; by default, the speakers' own.
        utt2spk: Each id's speaker; by default the file beside the list, or what target trials show.
        channel: Which channel to use, from 1, where they differ.
        jobs: Local cores to use; by default, all.
        report: Is given the errors before and after, even of a fit that is then refused.

    Example:
        pycodec.calibrate("models", "test", "trials.txt", report=print).save("calibrated.ubm")
    """
    listed = read_trials(trials).distinct()
    speakers = speakers_of_list(listed, trials, utt2spk)
    with speakers_and_ubm(models, ubm) as (files, found_ubm), open_workers(jobs) as workers:
        utterances = find_utterances([audio], channel=channel, features=found_ubm.frontend is None)
        scored = score_trials(found_ubm, files, utterances, listed, workers, warn_or_raise)
    with naming(trials):
        refitted, found = checked_calibration(found_ubm, listed, speakers, scored)
        if report:
            report(found)
        refuse_if_worse(found)
    return public_ubm(refitted)
