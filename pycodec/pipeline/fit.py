"""Stored features may be of another kind or scale than the UBM's. Their scores would mean nothing."""

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import TooLittleSpeechError
from pycodec.model.gmm import Floats, Frames, Gmm

_SAMPLED_FRAMES = 512
# In natural logs of a ratio of spreads. bench/feature_fit.py measures how near real speech comes.
LARGEST_MISFIT = 0.65
# One constant or wild dimension must not refuse the rest.
_MOST_FROM_A_DIMENSION = 1.5
# Neighbouring frames of speech overlap, and correlate by 0.5 or more.
_LEAST_CORRELATION = 0.15
_STANDARD_ERRORS = 3


def _overall(ubm: Gmm) -> Gmm:
    weights = ubm.weights / ubm.weights.sum()
    mean = weights @ ubm.means
    variance = weights @ (ubm.variances + (ubm.means - mean) ** 2)
    return Gmm([1.0], [mean], [variance])


def _places(features: Frames) -> NDArray[np.intp]:
    """Evenly spread frames, each of which has one after it."""
    return np.linspace(0, len(features) - 2, min(len(features) - 1, _SAMPLED_FRAMES)).astype(np.intp)


def misfit(ubm: Gmm, features: Frames) -> float:
    """How far the features' spread about the UBM's centre is from its own, over all dimensions."""
    overall = _overall(ubm)
    energies = ((features[_places(features)] - overall.means) ** 2 / overall.variances).mean(0)
    with np.errstate(divide="ignore"):
        distances = np.minimum(np.abs(np.log(energies) / 2), _MOST_FROM_A_DIMENSION)
    return float(np.sqrt(np.mean(distances**2)))


def _standardised(frames: Frames) -> Floats:
    centred = frames - frames.mean(0, np.float64)
    standard: Floats = centred / np.maximum(centred.std(0), np.finfo(np.float64).tiny)
    return standard


def is_noise(ubm: Gmm, features: Frames) -> bool:
    """Noise has no order in time. Nor have frames drawn from the UBM, but those fit it closely."""
    places = _places(features)
    sample = features[places]
    if np.mean(_standardised(sample) * _standardised(features[places + 1])) >= _LEAST_CORRELATION:
        return False
    if misfit(ubm, features) > LARGEST_MISFIT / 2:
        return True
    gains = ubm.log_likelihood(sample) - np.log(ubm.weights.sum()) - _overall(ubm).log_likelihood(sample)
    return bool(gains.mean() + _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)) < 0)


def check_fit(ubm: Gmm, features: Frames) -> None:
    # Training reads its corpus with one Gaussian, before there is a UBM to fit.
    if ubm.components == 1:
        return
    if misfit(ubm, features) > LARGEST_MISFIT:
        raise TooLittleSpeechError(
            "the features do not fit the UBM: they are on another scale, or were normalised in another way"
        )
    if is_noise(ubm, features):
        raise TooLittleSpeechError("the features do not fit the UBM: they are like random noise")
