"""Compensated speakers of a version 2 UBM: the paper's mask and indices, with the voice network's vector."""

import numpy as np

from pycodec import native
from pycodec.format.header import Enrolment
from pycodec.model.adaptation import shifted
from pycodec.model.gmm import Gmm
from pycodec.model.ubm import Ubm
from pycodec.model.units import Q6_A_DEVIATION

# A voiceprint holds 8 bits a value, so this many lose nothing.
MOST_BITS = 8
_LARGEST_SHIFT_Q6 = 127


def model_of(voiceprint: native.Voiceprint, ubm: Ubm) -> Gmm:
    return shifted(ubm, voiceprint.shifts_q6 / Q6_A_DEVIATION)


def from_model(model: Gmm, ubm: Ubm, enrolment: Enrolment, epsilon: float = 0.0) -> native.Voiceprint:
    """Gaussians that moved no further than `epsilon` are left where they were."""
    shifts_q6 = np.rint(ubm.shifts_to(model) * Q6_A_DEVIATION).clip(-_LARGEST_SHIFT_Q6, _LARGEST_SHIFT_Q6)
    shifts_q6[np.linalg.norm(model.means - ubm.means, axis=1) <= epsilon] = 0
    return native.Voiceprint.of(ubm.core, shifts_q6.astype(np.int8), enrolment.vector, enrolment.frames)


def decode(data: bytes, ubm: Ubm) -> Gmm:
    return shifted(ubm, ubm.core.shifts_q6(data) / Q6_A_DEVIATION)
