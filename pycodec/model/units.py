"""Between floating point and the integer units that the core works in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec import native
from pycodec.model.gmm import Floats, Frames, Gmm, as_frames
from pycodec.native import IntegerFrames

# The core's z is a distance in deviations times this, so that z squared is in bits.
Z_PER_DEVIATION = float(np.sqrt(0.5 / np.log(2)))
Q6_A_DEVIATION = 64 * Z_PER_DEVIATION
_DEVIATIONS_COVERED = 6


@dataclass(frozen=True, eq=False)
class Units:
    """feature = centre + size x integer, in each dimension."""

    centres: Floats
    sizes: Floats

    @classmethod
    def covering(cls, gmm: Gmm, finest: float = 0.0) -> "Units":
        centres = gmm.weights @ gmm.means / gmm.weights.sum()
        # A dead Gaussian may lie anywhere, and must not cost the others their resolution.
        alive = gmm.weights >= 1e-3 * gmm.weights.mean()
        reach = (np.abs(gmm.means - centres) + _DEVIATIONS_COVERED * np.sqrt(gmm.variances))[alive].max(0)
        # Centres that float32 holds exactly make `quantise` the exact inverse of `features`.
        exact_centres = centres.astype(np.float32).astype(np.float64)
        return cls(exact_centres, np.maximum(reach / native.FRAME_MAX, finest))

    @classmethod
    def around(cls, overall: Gmm, finest: float = 0.0) -> "Units":
        """For training, when only the frames' overall Gaussian is known."""
        return cls.covering(Gmm(overall.weights, overall.means, overall.variances * 4), finest)

    @cached_property
    def _single(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.centres.astype(np.float32), (1 / self.sizes).astype(np.float32)

    def quantise(self, features: ArrayLike) -> IntegerFrames:
        return native.quantise(as_frames(features, len(self.centres)), *self._single)

    def features(self, frames: IntegerFrames) -> Frames:
        features: Frames = np.multiply(frames[:, : len(self.centres)], self.sizes.astype(np.float32))
        features += self._single[0]
        return features

    def records(self, gmm: Gmm) -> bytes:
        """The Gaussians as the core stores them."""
        means = np.clip((gmm.means - self.centres) / self.sizes, -native.FRAME_MAX, native.FRAME_MAX)
        weight_costs = (np.log(gmm.weights.sum()) - gmm.log_weights) / np.log(2)
        return native.build_records(
            np.rint(weight_costs * 4096).astype(np.int32),
            np.rint(means).astype(np.int16),
            np.rint(np.log2(gmm.variances / self.sizes**2) * 2048).astype(np.int32),
        )
