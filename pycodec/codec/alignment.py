"""How a model's Gaussians relate to a UBM's."""

import math

import numpy as np
from numpy.typing import NDArray

from pycodec.model.gmm import Gmm
from pycodec.model.ubm import Ubm

# The core holds shifts of up to 18 deviations.
_FURTHEST_SHIFT = 16
_SAMPLE = 64
_LEAST_SHARE_IN_PLACE = 0.6


def same(values: NDArray[np.float64], reference: NDArray[np.float64]) -> bool:
    """Equal, but for what a trip through a text file or float32 does."""
    return values is reference or bool((np.abs(values - reference) <= 2e-5 * np.abs(reference)).all())


def differs_only_in_means(model: Gmm, ubm: Ubm) -> bool:
    return same(model.variances, ubm.variances) and same(model.weights, ubm.weights)


def closest(model: Gmm, ubm: Ubm) -> NDArray[np.intp]:
    """For each of the model's Gaussians, the UBM's that explains its mean best."""
    unweighted = (ubm.joint_log_densities(block) - ubm.log_weights for block in ubm.blocks(model.means))
    return np.concatenate([table.argmax(1) for table in unweighted])


def is_adapted(model: Gmm, ubm: Ubm) -> bool:
    """Whether Gaussian i of the model is a moved Gaussian i of the UBM, so that they share a selection."""
    if model.means.shape != ubm.means.shape:
        return False
    if (np.abs(model.means - ubm.means) > _FURTHEST_SHIFT * ubm.deviations).any():
        return False
    if same(model.variances, ubm.variances):
        return True
    sample = np.arange(0, ubm.components, math.ceil(ubm.components / _SAMPLE))
    part = Gmm(np.ones(len(sample)), model.means[sample], model.variances[sample])
    return bool((closest(part, ubm) == sample).mean() >= _LEAST_SHARE_IN_PLACE)
