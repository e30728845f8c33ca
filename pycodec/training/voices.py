"""The sections that are learnt from models of the training speakers: channel directions and codec priors."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pycodec import native
from pycodec.corpus.listing import by_speaker
from pycodec.format.sections import Tag
from pycodec.model import adaptation, compensation, directions, priors
from pycodec.model.compensation import Supervectors
from pycodec.model.gmm import Floats
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames
from pycodec.support.files import scratch_file
from pycodec.support.sampling import spread
from pycodec.support.workers import Workers
from pycodec.training.spool import Spool, Take

_MOST_VALUES = 50_000_000
_TAKES_A_SPEAKER = 16
_FEWEST_FRAMES = 150
_MOST_FRAMES = 12_000
# Short takes differ more by their words than by their channels, so long ones are better where they abound.
_LONG_FRAMES = 1000
_ENOUGH_LONG_TAKES = 400


def _takes_by_speaker(spool: Spool, most: int, fewest_frames: int) -> Sequence[Sequence[Take]]:
    speakers = by_speaker(take for take in spool.takes if take.count >= fewest_frames)
    groups = [spread(takes, _TAKES_A_SPEAKER) for takes in speakers.values()]
    return spread(groups, max(1, len(groups) * most // max(1, sum(map(len, groups)))))


def _supervectors(ubm: Ubm, relevance: float, takes: list[IntegerFrames]) -> Supervectors:
    shifts = (adaptation.mean_shifts(ubm, adaptation.statistics(ubm, frames), relevance) for frames in takes)
    return np.array([compensation.supervector(ubm, one) for one in shifts])


def _voiceprint_shifts(ubm: Ubm, takes: list[IntegerFrames]) -> Supervectors:
    """As the core finds them, in units of z."""
    rows = []
    for frames in takes:
        statistics = native.VoiceStatistics(ubm.core)
        statistics.add(frames, ubm.core.select(frames), None)
        rows.append(statistics.shifts_q11.ravel() / np.float32(2048))
    return np.array(rows)


def with_voice_sections(ubm: Ubm, spool: Spool, plain: bool, workers: Workers, threads: Workers) -> Ubm:
    """`threads` are in this process, for work that is too large to send."""
    size = ubm.means.size
    most = max(4 * priors.FEWEST_MODELS, _MOST_VALUES // size)
    groups = _takes_by_speaker(spool, most, _LONG_FRAMES)
    if not ubm.makes_voiceprints or sum(map(len, groups)) < _ENOUGH_LONG_TAKES:
        groups = _takes_by_speaker(spool, most, _FEWEST_FRAMES)
    if sum(map(len, groups)) < priors.FEWEST_MODELS:
        return ubm.with_section(Tag.PRIORS, priors.derived_priors(ubm))

    def frames_of(takes: Sequence[Take]) -> list[IntegerFrames]:
        return [spool.take(take, _MOST_FRAMES) for take in takes]

    work = partial(_supervectors, ubm, adaptation.RELEVANCE if plain else compensation.RELEVANCE)
    if ubm.makes_voiceprints:
        work = partial(_voiceprint_shifts, ubm)
    with scratch_file() as shelf:
        for rows in workers.map(work, groups, "speakers", prepare=frames_of):
            shelf.write(rows.data)

        def speakers() -> Iterator[Supervectors]:
            shelf.seek(0)
            return (
                np.frombuffer(shelf.read(4 * size * len(takes)), np.float32).reshape(-1, size)
                for takes in groups
            )

        if ubm.makes_voiceprints:
            ubm = ubm.with_section(Tag.COMPENSATION, directions.fitted_section(size, speakers))
            # Only plain models take the compact codec here, and they are rare.
            return ubm.with_section(Tag.PRIORS, priors.derived_priors(ubm))
        if not plain and (section := compensation.fitted_section(ubm, speakers)):
            ubm = ubm.with_section(Tag.CHANNELS, section)

        def shifts() -> Iterator[Floats]:
            for rows in compensation.regrouped(speakers()):
                voices = compensation.compensated(ubm, rows) if Tag.CHANNELS in ubm.sections else rows
                yield compensation.shifts_of(ubm, voices)

        return ubm.with_section(Tag.PRIORS, priors.fitted_priors(ubm, shifts, threads.stream))
