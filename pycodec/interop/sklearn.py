"""scikit-learn's GaussianMixture, as objects: its only file format is pickle, which runs code when loaded."""

from typing import Any

import numpy as np

from pycodec.errors import FormatError, optional_module
from pycodec.interop.common import FULL_COVARIANCE
from pycodec.model.gmm import Gmm


def from_sklearn(mixture: Any) -> Gmm:
    """A fitted GaussianMixture whose covariance_type is "diag" or "spherical"."""
    if not hasattr(mixture, "covariances_"):
        raise FormatError("expected a fitted sklearn.mixture.GaussianMixture")
    if mixture.covariance_type not in ("diag", "spherical"):
        raise FormatError(f"{FULL_COVARIANCE} (covariance_type='diag', not {mixture.covariance_type!r})")
    means = np.array(mixture.means_)
    variances = np.reshape(mixture.covariances_, (len(means), -1)) * np.ones_like(means)
    return Gmm(np.array(mixture.weights_), means, variances)


def to_sklearn(gmm: Gmm) -> Any:
    """A GaussianMixture that is ready to score, predict and sample."""
    mixture = optional_module("sklearn.mixture", "sklearn").GaussianMixture(
        gmm.components, covariance_type="diag"
    )
    # Sampling fails on weights that were stored in single precision and sum to just over one.
    mixture.weights_ = gmm.weights / gmm.weights.sum()
    mixture.means_ = gmm.means.copy()
    mixture.covariances_ = gmm.variances.copy()
    mixture.precisions_ = 1 / gmm.variances
    mixture.precisions_cholesky_ = gmm.variances**-0.5
    mixture.converged_ = True
    mixture.n_iter_ = 0
    mixture.lower_bound_ = -np.inf
    mixture.n_features_in_ = gmm.dimensions
    return mixture
