"""Top-C scoring in float64, for uncompressed models."""

import numpy as np
from numpy.typing import NDArray

from pycodec.model.gmm import Floats, Gmm, log_sum
from pycodec.native import TOP


def best_gaussians(gmm: Gmm, features: Floats) -> tuple[NDArray[np.intp], Floats]:
    """For each frame, its best Gaussians and their joint log-densities."""
    indices = []
    terms = []
    for block in gmm.blocks(features):
        joint = gmm.joint_log_densities(block)
        rows = np.arange(len(block))
        best = []
        values = []
        for _ in range(min(TOP, gmm.components)):
            winners = joint.argmax(1)
            best.append(winners)
            values.append(joint[rows, winners])
            joint[rows, winners] = -np.inf
        indices.append(np.transpose(best))
        terms.append(np.transpose(values))
    return np.concatenate(indices), np.concatenate(terms)


class FloatFrames:
    """What all float speakers share for one block of frames."""

    def __init__(self, ubm: Gmm, features: Floats) -> None:
        self._ubm = ubm
        self._features = features
        self._chosen, self._terms = best_gaussians(ubm, features)
        self._pulls = (features[:, None] - ubm.means[self._chosen]) / ubm.variances[self._chosen]
        self._ubm_total = log_sum(self._terms).sum()

    def total_llr(self, model: Gmm, adapted: bool) -> float:
        ubm = self._ubm
        chosen = self._chosen
        if not adapted:
            terms = best_gaussians(model, self._features)[1]
        elif model.variances is ubm.variances and model.weights is ubm.weights:
            moves = model.means - ubm.means
            costs = 0.5 * np.einsum("gd,gd->g", moves, moves / ubm.variances)
            terms = self._terms + np.einsum("tcd,tcd->tc", moves[chosen], self._pulls) - costs[chosen]
        else:
            constants = model.log_weights - 0.5 * np.log(2 * np.pi * model.variances).sum(1)
            distances = (self._features[:, None] - model.means[chosen]) ** 2 / model.variances[chosen]
            terms = constants[chosen] - 0.5 * distances.sum(2)
        # As on the integer path, each mixture's weights count as shares of their sum.
        excess = len(terms) * np.log(model.weights.sum() / ubm.weights.sum())
        return float(log_sum(terms).sum() - excess - self._ubm_total)
