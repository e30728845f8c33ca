"""The compact codec: a transform across Gaussians, then a sparse residual, range-coded to fit a budget."""

from collections.abc import Callable

import numpy as np

from pycodec import native
from pycodec.errors import PycodecError
from pycodec.format import header, layouts
from pycodec.model.gmm import Floats
from pycodec.model.priors import priors_of
from pycodec.model.ubm import Ubm
from pycodec.model.units import Z_PER_DEVIATION

SMALLEST_FILE = 128
DEFAULT_SIZE = 512
_OVERHEAD = header.SIZE + layouts.COMPACT.sizeof() + layouts.CHECKSUM_BYTES
_COARSEST_STEP = 16
# Coarse enough to turn the largest shift into zero.
_EMPTY_STEP = -128
# In squared steps. It sets how readily a value is rounded towards zero to save bits.
_BIT_PRICE = 0.12
_PRICE_TRIES = 9
_FULL_ENOUGH = 0.995
# The share of the energy lost to quantisation that the decoder's gain gives back.
_RESTORED = 0.3
_MAX_RESIDUAL_LEVEL = 255
# These two are in units of z.
_MAX_COEFFICIENT = 4.0
_MAX_SHIFT = 1016 / 64
_HEADROOM = 0.9
_FINEST_STEP = 208
_STEPS_AN_OCTAVE = 16
_UNIT_GAIN = 64


def _last_that_holds(holds: Callable[[int], object], lowest: int, highest: int) -> int:
    while lowest < highest:
        middle = (lowest + highest + 1) // 2
        if holds(middle):
            lowest = middle
        else:
            highest = middle - 1
    return lowest


class _Attempts:
    """Codes one model in one way after another. `fitted` is the last payload that fitted."""

    def __init__(self, shifts: Floats, ubm: Ubm, capacity: int) -> None:
        self._ubm = ubm
        self._capacity = capacity
        self._priors = priors_of(ubm)
        limited = (shifts * Z_PER_DEVIATION).clip(-_MAX_SHIFT, _MAX_SHIFT)
        self._target = (limited / self._priors.scales).astype(np.float32)
        limit = _MAX_COEFFICIENT * _HEADROOM
        self._coefficients = (self._priors.analysis @ self._target).clip(-limit, limit)
        self.fitted = b""

    def finest_step(self) -> int:
        """A finer one would clip the largest residual."""
        residual = self._target - self._priors.basis @ self._coefficients
        largest = max(float(np.abs(residual).max()), 1e-9)
        step = _STEPS_AN_OCTAVE * np.log2(_MAX_RESIDUAL_LEVEL * _HEADROOM / largest)
        return int(np.clip(step, _COARSEST_STEP, _FINEST_STEP))

    def is_full(self) -> bool:
        used: int = len(self.fitted) - layouts.COMPACT.sizeof()
        return used >= _FULL_ENOUGH * self._capacity

    def fits(self, step: int, price: float = _BIT_PRICE) -> bool:
        unit = np.float32(2 ** (-step / _STEPS_AN_OCTAVE))
        # A step coarser than a file can state is stated as the coarsest, which shrinks the shifts.
        stated_step = max(step, _COARSEST_STEP)
        encoder = native.CompactEncoder(self._ubm.core, stated_step, price, self._capacity)
        levels = self._coefficients / unit
        encoder.quantise(levels)
        shared = self._priors.basis @ levels
        residual = self._target / unit - shared
        encoder.quantise(residual)
        payload = encoder.finish()
        if payload is None:
            return False
        decoded = (shared + residual) * unit
        energy = max(float(np.vdot(self._target, self._target)), 1e-30)
        kept_share = float(np.vdot(decoded, self._target)) / energy
        gain = round(_UNIT_GAIN * min(max(kept_share, 0.1), 1) ** -_RESTORED)
        self.fitted = layouts.build(layouts.COMPACT, step=stated_step, gain=gain) + payload
        return True


def encode(shifts: Floats, ubm: Ubm, size: int) -> bytes:
    """`shifts` is [M, D], in the UBM's deviations. `size` is at least SMALLEST_FILE."""
    ample_bytes = 4 * shifts.size + 64
    attempts = _Attempts(shifts, ubm, min(size - _OVERHEAD, ample_bytes))
    step = _last_that_holds(attempts.fits, _COARSEST_STEP - 1, attempts.finest_step())
    if not attempts.fitted:
        step = _last_that_holds(attempts.fits, _EMPTY_STEP - 1, step)
    if not attempts.fitted:
        raise PycodecError(f"this UBM's priors fit no model in {size} bytes")
    # Sizes jump from step to step, so spend what is left by making bits cheaper. A small cut often does it.
    fitting = 0.0
    overflowing = 1.0
    for _ in range(_PRICE_TRIES):
        if attempts.is_full():
            break
        cut = (fitting + overflowing) / 2
        if attempts.fits(step, _BIT_PRICE * (1 - cut**2)):
            fitting = cut
        else:
            overflowing = cut
    return attempts.fitted


def decode(data: bytes, ubm: Ubm) -> Floats:
    """The shifts, in the UBM's deviations."""
    return ubm.core.shifts_q6(data) / (64 * Z_PER_DEVIATION)
