"""MAP adaptation of a UBM to a speaker (Reynolds, Quatieri and Dunn, 2000)."""

import numpy as np
from numpy.typing import ArrayLike

from pycodec.errors import PycodecError, TooLittleSpeechError
from pycodec.format.sections import Tag
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.statistics import Statistics
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames

RELEVANCE = 16.0
_LEAST_VARIANCE_SHARE = 0.01


def statistics(ubm: Ubm, frames: IntegerFrames, squares: bool = False) -> Statistics:
    return Statistics.of(ubm.sections[Tag.GAUSSIANS], ubm.dimensions, frames, squares)


def check_relevance(relevance: float) -> None:
    if not 0 < relevance < np.inf:
        raise PycodecError(f"the relevance factor must be above 0, not {relevance}")


def mean_shifts(ubm: Ubm, heard: Statistics, relevance: float = RELEVANCE) -> Floats:
    """How far MAP moves each mean, in the UBM's deviations."""
    trust = (heard.counts / (heard.counts + relevance))[:, None]
    shifts: Floats = trust * (heard.means(ubm.units) - ubm.means) / ubm.deviations
    return shifts


def shifted(ubm: Ubm, shifts: Floats) -> Gmm:
    return Gmm(ubm.weights, ubm.means + shifts * ubm.deviations, ubm.variances)


def adapt_statistics(ubm: Ubm, heard: Statistics, relevance: float, weights: bool, variances: bool) -> Gmm:
    check_relevance(relevance)
    model = shifted(ubm, mean_shifts(ubm, heard, relevance))
    new_weights = ubm.weights
    new_variances = ubm.variances
    trust = heard.counts / (heard.counts + relevance)
    if weights:
        new_weights = trust * heard.counts / heard.counts.sum() + (1 - trust) * ubm.weights
        new_weights /= new_weights.sum()
    if variances:
        seen = heard.variances(ubm.units) + (heard.means(ubm.units) - model.means) ** 2
        prior = ubm.variances + (ubm.means - model.means) ** 2
        blended = prior + trust[:, None] * (seen - prior)
        new_variances = np.maximum(blended, _LEAST_VARIANCE_SHARE * ubm.variances)
    return Gmm(new_weights, model.means, new_variances) if weights or variances else model


def adapt(
    ubm: Ubm,
    frames: ArrayLike,
    relevance: float = RELEVANCE,
    *,
    weights: bool = False,
    variances: bool = False,
) -> Gmm:
    """Adapts the means to `frames`, which is [T, D], and the weights and variances on request.

    Example:
        model = pycodec.adapt(ubm, ubm.features("alice.wav"))
    """
    integers = ubm.units.quantise(frames)
    if not len(integers):
        raise TooLittleSpeechError("too little speech: there are no frames to adapt to")
    return adapt_statistics(ubm, statistics(ubm, integers, variances), relevance, weights, variances)
