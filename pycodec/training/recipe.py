"""A corpus to a UBM with all its sections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pycodec.corpus.listing import Utterance, by_speaker
from pycodec.errors import Complain, PycodecError
from pycodec.format.sections import Tag
from pycodec.model import shortlists
from pycodec.model.frontend import seconds
from pycodec.model.ubm import Ubm
from pycodec.store.ubms import default_ubm
from pycodec.support.files import scratch_file
from pycodec.support.limits import check_shape
from pycodec.support.workers import Workers
from pycodec.training import extraction, held_out, mapping
from pycodec.training.calibrating import recalibrated
from pycodec.training.inherited import with_inherited_calibration
from pycodec.training.mixture import fit_mixture
from pycodec.training.presets import Preset
from pycodec.training.spool import Spool
from pycodec.training.voices import with_voice_sections

MOST_COPIES = 16
_SHORTLIST_FRAMES = 200_000


@dataclass(frozen=True)
class Plan:
    """`simulate` is how many simulated channels each recording is also heard through.

    `networks` replaces the bundled UBM's. Without `calibrate`, no speaker is held out.
    """

    preset: Preset
    simulate: int = 0
    seed: int = 0
    checkpoint: Path | None = None
    feature_mapping: mapping.Channels | None = None
    networks: Mapping[str, bytes] | None = None
    calibrate: bool = True

    def __post_init__(self) -> None:
        check_shape(self.preset.components, 1)
        if not 0 <= self.simulate <= MOST_COPIES:
            raise PycodecError(f"the number of simulated channels must be from 0 to {MOST_COPIES}")
        if self.seed < 0:
            raise PycodecError("the seed cannot be negative")


@dataclass(frozen=True)
class Trained:
    """`held_out` counts the speakers that it was calibrated on. With none, it has no thresholds."""

    ubm: Ubm
    speakers: int
    held_out: int
    speech_seconds: float
    log_likelihood: float | None


def train_on(utterances: Sequence[Utterance], plan: Plan, workers: Workers, complain: Complain) -> Trained:
    preset = plan.preset
    speakers = by_speaker(utterances)
    frontend = extraction.frontend_for(utterances, preset.frontend)
    if plan.simulate and not frontend:
        raise PycodecError("channels can be simulated only on audio, not on features")
    spared = held_out.choose(speakers, plan.seed) if plan.calibrate else set()
    heard = [utterance for utterance in utterances if utterance.speaker not in spared]
    channels = mapping.checked(plan.feature_mapping, heard)
    if preset.voiceprint_components and frontend and not channels:
        components = preset.voiceprint_components
        extractor = extraction.learnt_extractor(plan.networks or default_ubm().sections)
    else:
        components = preset.components
        extractor = extraction.survey(heard, frontend, workers)
    takes = extraction.extract(extractor.ubm, heard, plan.simulate, plan.seed, workers, complain)
    with (
        scratch_file() as file,
        workers.for_arithmetic() as adders,
        adders.for_arithmetic(here=True) as threads,
    ):
        spool = Spool(file, extractor.ubm.dimensions)
        units = extractor.ubm.units
        for utterance, frames in takes:
            spool.append(utterance.speaker, utterance.name, frames)
        gmm, likelihood = fit_mixture(spool, units, components, plan.seed, adders, plan.checkpoint)
        ubm = extractor.around(gmm)
        if channels:
            ubm = mapping.add_mapping(ubm, spool, channels, plan.seed, adders)
        if ubm.components >= shortlists.FEWEST_COMPONENTS:
            sample = units.features(spool.sample(_SHORTLIST_FRAMES))
            ubm = ubm.with_section(
                Tag.SHORTLISTS, shortlists.shortlist_section(ubm, sample, plan.seed, threads.stream)
            )
        ubm = with_voice_sections(ubm, spool, preset.plain, adders, threads)

    kept = {name: speakers[name] for name in sorted(spared)}
    trials = held_out.outcomes(ubm, kept, preset.plain, plan.simulate, plan.seed, workers, complain)
    calibrated = trials is not None and trials.suffice()
    if trials and calibrated:
        if ubm.makes_voiceprints:
            ubm = with_inherited_calibration(ubm, trials)
        else:
            ubm = recalibrated(ubm, trials, keep_raw=preset.plain)
    return Trained(ubm, len(speakers), len(spared) if calibrated else 0, seconds(spool.frames), likelihood)
