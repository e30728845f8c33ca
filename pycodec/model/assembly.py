"""Builds a UBM file around a Gmm."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pycodec.format import layouts
from pycodec.format.sections import NETWORK_SECTIONS, Tag, join_sections, sections_id
from pycodec.model import bands, directions, priors
from pycodec.model.calibration import Calibration
from pycodec.model.frontend import FINEST_UNIT, FrontEnd
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.ubm import Ubm
from pycodec.model.units import Units

_FAR_BELOW_ANY_THRESHOLD = 2048


def assemble(
    gmm: Gmm, frontend: FrontEnd | None = None, starts: Floats | None = None, units: Units | None = None
) -> Ubm:
    """The sections that every UBM has. `starts` is where the front end's running normalisation begins."""
    units = units or Units.covering(gmm, FINEST_UNIT if frontend else 0.0)
    sections: dict[str, bytes] = {}
    if frontend:
        starts = np.outer([0, 1], np.ones(frontend.cepstra)) if starts is None else starts
        sections[Tag.FRONT_END] = frontend.section(starts, units.centres, units.sizes)
    sections[Tag.CALIBRATION] = 2 * Calibration.unfitted().to_bytes()
    version = layouts.PROMINENT_VERSION if frontend and frontend.prominent else layouts.FIRST_VERSION
    return _joined(gmm, units, sections, version)


def assemble_for_voiceprints(gmm: Gmm, networks: Mapping[str, bytes]) -> Ubm:
    """A version 2 UBM that removes no directions yet. Its scores are sums of cosines."""
    # Selection gives up on a Gaussian sooner when the likely ones have come first.
    order = np.argsort(-gmm.weights, kind="stable")
    gmm = Gmm(gmm.weights[order], gmm.means[order], gmm.variances[order])
    sections = {str(tag): networks[tag] for tag in NETWORK_SECTIONS}
    sections[Tag.COMPENSATION] = directions.empty_section(gmm.means.size)
    summing = Calibration.unfitted()
    both = replace(summing, slopes=np.repeat(summing.slopes, 2, axis=0))
    sections[Tag.SCORING] = summing.to_scoring_bytes() + both.to_scoring_bytes()
    # Trials compare voiceprints. One that is scored frame by frame must not pass on their thresholds.
    by_frames = summing.stricter(_FAR_BELOW_ANY_THRESHOLD)
    sections[Tag.CALIBRATION] = Calibration.unfitted().to_bytes() + by_frames.to_bytes()
    units = Units(np.zeros(gmm.dimensions), np.full(gmm.dimensions, bands.UNIT))
    return _joined(gmm, units, sections, layouts.VOICEPRINT_VERSION)


def _joined(gmm: Gmm, units: Units, others: Mapping[str, bytes], version: int) -> Ubm:
    reals = gmm.weights, gmm.means, gmm.variances, units.centres, units.sizes
    sections = {Tag.GAUSSIANS: units.records(gmm), **others}
    sections[Tag.REALS] = b"".join(array.astype("<f8").tobytes() for array in reals)
    return Ubm(join_sections(gmm.means.shape, sections_id(sections), sections, version))


def import_gmm(gmm: Gmm) -> Ubm:
    ubm = assemble(gmm)
    return ubm.with_section(Tag.PRIORS, priors.derived_priors(ubm))
