"""Builds a UBM file around a Gmm."""

import numpy as np

from pycodec.format.sections import Tag, join_sections, sections_id
from pycodec.model import priors
from pycodec.model.calibration import Calibration
from pycodec.model.frontend import FINEST_UNIT, FrontEnd
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.ubm import Ubm
from pycodec.model.units import Units

# With no trials to go by, the 1% threshold is a raw LLR of 0.35, at the strict end of those measured.
ASSUMED_RAW_DEVIATION = 0.15
ASSUMED_NORMALISED_DEVIATION = 1.5


def assemble(
    gmm: Gmm, frontend: FrontEnd | None = None, starts: Floats | None = None, units: Units | None = None
) -> Ubm:
    """The sections that every UBM has. `starts` is where the front end's running normalisation begins."""
    units = units or Units.covering(gmm, FINEST_UNIT if frontend else 0.0)
    sections: dict[str, bytes] = {Tag.GAUSSIANS: units.records(gmm)}
    if frontend:
        starts = np.outer([0, 1], np.ones(frontend.cepstra)) if starts is None else starts
        sections[Tag.FRONT_END] = frontend.section(starts, units.centres, units.sizes)
    raw, normalised = map(Calibration.assumed, (ASSUMED_RAW_DEVIATION, ASSUMED_NORMALISED_DEVIATION))
    sections[Tag.CALIBRATION] = raw.to_bytes() + normalised.to_bytes()
    reals = gmm.weights, gmm.means, gmm.variances, units.centres, units.sizes
    sections[Tag.REALS] = b"".join(array.astype("<f8").tobytes() for array in reals)
    return Ubm(join_sections(gmm.means.shape, sections_id(sections), sections))


def import_gmm(gmm: Gmm) -> Ubm:
    ubm = assemble(gmm)
    return ubm.with_section(Tag.PRIORS, priors.derived_priors(ubm))
