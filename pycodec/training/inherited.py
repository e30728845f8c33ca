"""Calibrates a user's voiceprint UBM.

Held-out speakers are of the training corpus, so they cannot show how high an impostor scores on another
microphone, or with the owner's words. The voice network is the bundled UBM's, though, and that was calibrated
for such impostors. So its calibration is inherited, and held-out speakers can only make it stricter.
"""

import numpy as np

from pycodec.format import layouts
from pycodec.format.sections import Tag
from pycodec.model.calibration import Calibration
from pycodec.model.thresholds import DEFAULT_FALSE_ACCEPT, threshold_for
from pycodec.model.ubm import Ubm
from pycodec.store.ubms import default_ubm
from pycodec.training.calibrating import Kind, Outcomes, with_calibration

# In nats. Gaussians from one corpus find everybody from another somewhat alike.
_FUSED_MARGIN = 0.5
_SHIFTS_MARGIN = 9.0


def with_inherited_calibration(ubm: Ubm, held_out: Outcomes) -> Ubm:
    """Plain models stay without a calibration, since no margin is enough for them."""
    bundled = default_ubm()
    inherited = Calibration.from_scoring_bytes(bundled.sections[Tag.SCORING][layouts.SCORING.sizeof() :])
    for kind, rows, values in held_out.kinds():
        quality = held_out.quality[rows]
        is_target = held_out.is_target[rows]
        if kind is Kind.SHIFTS:
            fitted = Calibration.fit(values, quality, is_target, held_out.conditions[rows])
            ubm = with_calibration(ubm, kind, fitted.stricter(_SHIFTS_MARGIN))
        elif kind is Kind.FUSED:
            bar = np.quantile(inherited.scores(values, quality)[~is_target], 1 - DEFAULT_FALSE_ACCEPT)
            excess = max(float(bar) - threshold_for(bundled), 0)
            ubm = with_calibration(ubm, kind, inherited.stricter(excess + _FUSED_MARGIN))
    return ubm
