"""Random UBMs, speakers and frames, of any shape."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from pycodec import Gmm, Ubm, encode, native
from pycodec.format import layouts
from pycodec.format.header import Header
from pycodec.model.calibration import Calibration
from pycodec.model.priors import priors_of


def random_gmm(components, dimensions, seed=0):
    random, shape = np.random.default_rng(seed), (components, dimensions)
    sizes = np.geomspace(3, 0.3, dimensions)
    return Gmm(
        random.dirichlet(np.full(components, 5.0)),
        (1 + random.normal(size=shape)) * sizes,
        random.uniform(0.3, 1, shape) * sizes**2,
    )


def random_ubm(components, dimensions, seed=0):
    return Ubm.from_gmm(random_gmm(components, dimensions, seed))


def with_thresholds(ubm):
    """Scores stay as they are. Impostors' are taken as normal, and ten times as wide once normalised."""
    tail = np.array([-NormalDist().inv_cdf(min(0.5**step, 0.75)) for step in range(layouts.THRESHOLD_STEPS)])
    halves = [replace(Calibration.unfitted(), thresholds=deviation * tail) for deviation in (0.16, 1.6)]
    return ubm.with_sections(CALB=b"".join(half.to_bytes() for half in halves))


def moved(ubm, seed=0, size=0.3, mask=1, everything=False):
    """A speaker whose shifts are Laplacian, with a deviation of `size`, where `mask` is set."""
    random, size = np.random.default_rng(seed), size * np.reshape(mask, (-1, 1)) / 2**0.5
    means = ubm.means + size * random.laplace(size=ubm.means.shape) * ubm.deviations
    if not everything:
        return Gmm(ubm.weights, means, ubm.variances)
    weights = ubm.weights * np.exp(size[:, 0] * random.laplace(size=ubm.components))
    variances = ubm.variances * np.exp(size / 2 * random.laplace(size=ubm.means.shape))
    return Gmm(weights / weights.sum(), means, variances)


def frames_of(gmm, count, seed=0):
    random = np.random.default_rng(seed)
    rows = random.choice(gmm.components, count, p=gmm.weights / gmm.weights.sum())
    noise = random.normal(size=(count, gmm.dimensions))
    return (gmm.means[rows] + noise * np.sqrt(gmm.variances[rows])).astype(np.float32)


def shortlists(ubm, roots, length):
    """A `SLCT` section whose roots are the UBM's first Gaussians."""
    gmm = Gmm(ubm.weights[:roots], ubm.means[:roots], ubm.variances[:roots])
    order = np.argsort(-ubm.joint_log_densities(gmm.means))[:, :length].astype("<u2")
    header = layouts.build(layouts.SHORTLISTS, roots=roots, length=length)
    return header + ubm.units.records(gmm) + order.tobytes()


def every_kind(ubm, seed=0, size=0.3):
    """A speaker file for each codec and route."""
    means, whole = moved(ubm, seed, size), moved(ubm, seed, size, everything=True)
    some = np.arange(ubm.components)[::-2]
    own = Gmm(whole.weights[some] / whole.weights[some].sum(), whole.means[some], whole.variances[some])
    return {
        "compact": encode(means, ubm, size=128 if size < 1 else 1024, route="adapted"),
        "lloyd-means": encode(means, ubm, bits=3, max_components=len(some), route="adapted"),
        "lloyd-everything": encode(whole, ubm, bits=5, route="adapted"),
        "lloyd-direct": encode(own, ubm, bits=7, route="direct"),
        "lloyd-proxy": encode(own, ubm, bits=4, route="proxy"),
        "float-means": encode(means, ubm, uncompressed=True, route="adapted"),
        "float-everything": encode(whole, ubm, uncompressed=True, route="adapted"),
        "float-own": encode(own, ubm, uncompressed=True, route="direct"),
    }


def from_levels(ubm, levels, step, gain):
    """A compact file that holds exactly these levels."""
    encoder = native.CompactEncoder(ubm.core, step, 0, 50_000)
    encoder.quantise(levels.astype(np.float32))
    return Header("compact", priors_of(ubm).id).file(bytes([step, gain]) + encoder.finish())


def edited(data, at, patch):
    """Replaces bytes, and repairs the checksum."""
    return layouts.sealed(data[:at] + patch + data[at + len(patch) : -4])
