"""Expectation-maximisation with mixture splitting."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pycodec.errors import TooLittleSpeechError
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.statistics import Statistics
from pycodec.model.units import Units
from pycodec.support.limits import check_shape

VARIANCE_FLOOR = 0.02
PASSES_A_SIZE = 5
FINAL_PASSES = 8
FRAMES_A_GAUSSIAN = 2
_SPLIT_DEVIATIONS = 0.8
_EMPTY_COUNT = 1.5


def split(gmm: Gmm, count: int, random: np.random.Generator) -> Gmm:
    """Splits the heaviest Gaussians until there are `count`."""
    while gmm.components < count:
        heaviest = np.argsort(-gmm.weights, kind="stable")[: count - gmm.components]
        direction = random.choice([-1.0, 1.0], (len(heaviest), gmm.dimensions))
        step = direction * np.sqrt(gmm.variances[heaviest] / gmm.dimensions) * _SPLIT_DEVIATIONS
        weights = gmm.weights.copy()
        means = gmm.means.copy()
        weights[heaviest] /= 2
        means[heaviest] -= step
        gmm = Gmm(
            np.r_[weights, weights[heaviest]],
            np.r_[means, gmm.means[heaviest] + step],
            np.r_[gmm.variances, gmm.variances[heaviest]],
        )
    return gmm


def maximise(heard: Statistics, units: Units, floors: Floats, random: np.random.Generator) -> Gmm:
    """The M step. Gaussians that explain nothing are replaced by splitting those that explain most."""
    alive = heard.counts >= min(_EMPTY_COUNT, heard.counts.max())
    counts = heard.counts[alive]
    variances = np.maximum(heard.variances(units)[alive], floors)
    return split(Gmm(counts / counts.sum(), heard.means(units)[alive], variances), len(alive), random)


def schedule(components: int) -> list[int]:
    """The number of Gaussians in each pass."""
    sizes = [2**power for power in range(1, components.bit_length()) if 2**power < components]
    return [size for size in sizes for _ in range(PASSES_A_SIZE)] + [components] * FINAL_PASSES


@dataclass(frozen=True)
class Trainer:
    """`overall` is one Gaussian fitted to all the frames. `expect` gives a Gmm's statistics in `units`."""

    overall: Gmm
    expect: Callable[[Gmm], Statistics]
    units: Units
    seed: int = 0
    floor: float = VARIANCE_FLOOR

    def step(self, gmm: Gmm, number: int, components: int) -> tuple[Gmm, float]:
        """Pass `number`. Returns the new model, and the log-likelihood a frame of the one before it."""
        random = np.random.default_rng([self.seed, number])
        heard = self.expect(split(gmm, components, random))
        floors = self.floor * self.overall.variances[0]
        return maximise(heard, self.units, floors, random), heard.log_likelihood(self.units)


def single_gaussian(features: ArrayLike) -> Gmm:
    values = np.asarray(features, np.float64)
    # A constant dimension still needs a width.
    variances = np.maximum(values.var(0), 1e-10 * np.abs(values).max(0) ** 2 + 1e-20)
    return Gmm([1.0], values.mean(0)[None], variances[None])


def check_enough(frames: int, components: int) -> None:
    if frames < (needed := FRAMES_A_GAUSSIAN * components):
        raise TooLittleSpeechError(
            f"too little speech for {components} Gaussians: {frames} frames, {needed} needed"
        )


def fit(features: ArrayLike, components: int, *, seed: int = 0, floor: float = VARIANCE_FLOOR) -> Gmm:
    """A GMM for frames in memory. Variances stay above `floor` times the frames' own."""
    values = np.asarray(features, np.float32)
    check_shape(components, values.shape[1])
    check_enough(len(values), components)
    overall = single_gaussian(values)
    units = Units.around(overall)
    frames = units.quantise(values)

    def expect(now: Gmm) -> Statistics:
        return Statistics.of(units.records(now), now.dimensions, frames, squares=True)

    trainer = Trainer(overall, expect, units, seed, floor)
    gmm = overall
    for number, size in enumerate(schedule(components)):
        gmm, _ = trainer.step(gmm, number, size)
    return gmm
