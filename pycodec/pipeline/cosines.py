"""Compares a version 1 speaker with the attempt's own compensated shifts, as voiceprints are compared.

An unfamiliar microphone, or the enrolment's own words, raise everybody's LLR, but hardly move this cosine.
It needs the `CHAN` section, which a device has no room for; there, a far stricter calibration applies.
"""

from collections.abc import Sequence

import numpy as np

from pycodec import native
from pycodec.format import header, layouts
from pycodec.format.sections import Tag
from pycodec.model import adaptation, compensation
from pycodec.model.gmm import Floats
from pycodec.model.priors import row_scales
from pycodec.model.statistics import Statistics
from pycodec.model.ubm import Ubm

_GAIN = layouts.span(layouts.SPEAKER, "score_gain")
_SPEECH = layouts.span(layouts.SPEAKER, "speech")
_RELEVANCE = 8.0


def attempt_direction(ubm: Ubm, heard: Statistics) -> Floats:
    """[M, D]. Its product with a speaker's shifts, in deviations, is how far they go the attempt's way."""
    shifts = adaptation.mean_shifts(ubm, heard, _RELEVANCE)
    vector = compensation.compensated(ubm, compensation.supervector(ubm, shifts))
    unit = vector.reshape(ubm.means.shape) / max(float(np.linalg.norm(vector)), 1e-9)
    direction: Floats = unit / row_scales(ubm)[:, None]
    return direction


class CosineScores:
    """`places` are those of the compensated speakers among `files`."""

    def __init__(self, ubm: Ubm, files: Sequence[bytes]) -> None:
        self.places = np.flatnonzero([header.is_normalised(data) for data in files])
        chosen = [files[at] for at in self.places.tolist()]
        # A file's gain is about one over the length of its shifts.
        self._gains = np.frombuffer(b"".join(data[_GAIN] for data in chosen), "<u2") / 256
        # Few files differ in both size and amount of speech, so the core is asked once for each pair.
        examples = {(len(data), data[_SPEECH]): data for data in chosen}
        numbers = {key: number for number, key in enumerate(examples)}
        self._examples = list(examples.values())
        self._kinds = np.array([numbers[len(data), data[_SPEECH]] for data in chosen], np.intp)
        fields = layouts.parse(layouts.SCORING, ubm.sections[Tag.SCORING])
        self._weights = np.array([fields.shift_slopes, fields.offsets]) / native.Q16

    def scores(self, products: Floats, frames: int) -> tuple[Floats, Floats]:
        """Cosines and scores at `places`, from every speaker's product with `attempt_direction`."""
        cosines = products[self.places] * self._gains
        quality = np.array([native.quality_terms(data, frames) for data in self._examples])
        slopes, offsets = (self._weights @ quality.T)[:, self._kinds]
        # On the core's grid, so that the order of the sums above hardly ever shows.
        scores = np.rint((np.maximum(slopes, 0) * cosines + offsets) * native.Q16) / native.Q16
        return cosines, scores
