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
_MAX_RESIDUAL_LEVEL, _MAX_COEFFICIENT, _MAX_SHIFT = 255, 4.0, 1016 / 64


def _last_that_holds(holds: Callable[[int], object], lowest: int, highest: int) -> int:
    while lowest < highest:
        middle = (lowest + highest + 1) // 2
        lowest, highest = (middle, highest) if holds(middle) else (lowest, middle - 1)
    return lowest


def encode(shifts: Floats, ubm: Ubm, size: int) -> bytes:
    """`shifts` is [M, D], in the UBM's deviations. `size` is at least SMALLEST_FILE."""
    priors, capacity = priors_of(ubm), min(size - _OVERHEAD, 4 * shifts.size + 64)
    target = ((shifts * Z_PER_DEVIATION).clip(-_MAX_SHIFT, _MAX_SHIFT) / priors.scales).astype(np.float32)
    coefficients = (priors.analysis @ target).clip(-_MAX_COEFFICIENT * 0.9, _MAX_COEFFICIENT * 0.9)
    fitted = b""  # the last attempt that fitted

    def attempt(step: int, price: float) -> bool:
        nonlocal fitted
        # A step coarser than a file can state is stated as the coarsest, which shrinks the shifts.
        unit, step = np.float32(2 ** (-step / 16)), max(step, _COARSEST_STEP)
        encoder, levels = native.CompactEncoder(ubm.core, step, price, capacity), coefficients / unit
        encoder.quantise(levels)
        spread = priors.basis @ levels
        residual = target / unit - spread
        encoder.quantise(residual)
        payload = encoder.finish()
        if payload is not None:
            decoded = (spread + residual) * unit
            kept = float(np.vdot(decoded, target)) / max(float(np.vdot(target, target)), 1e-30)
            gain = round(64 * min(max(kept, 0.1), 1) ** -_RESTORED)
            fitted = layouts.build(layouts.COMPACT, step=step, gain=gain) + payload
        return payload is not None

    # A step finer than this would clip the largest residual.
    largest = max(float(np.abs(target - priors.basis @ coefficients).max()), 1e-9)
    finest = int(np.clip(16 * np.log2(_MAX_RESIDUAL_LEVEL * 0.9 / largest), _COARSEST_STEP, 208))
    step = _last_that_holds(lambda step: attempt(step, _BIT_PRICE), _COARSEST_STEP - 1, finest)
    if not fitted:
        step = _last_that_holds(lambda step: attempt(step, _BIT_PRICE), _EMPTY_STEP - 1, step)
    if not fitted:
        raise PycodecError(f"this UBM's priors fit no model in {size} bytes")
    # Sizes jump from step to step, so spend what is left by making bits cheaper. A small cut often does it.
    fitting, overflowing = 0.0, 1.0
    for _ in range(_PRICE_TRIES):
        if len(fitted) - layouts.COMPACT.sizeof() >= _FULL_ENOUGH * capacity:
            break
        cut = (fitting + overflowing) / 2
        holds = attempt(step, _BIT_PRICE * (1 - cut**2))
        fitting, overflowing = (cut, overflowing) if holds else (fitting, cut)
    return fitted


def decode(data: bytes, ubm: Ubm) -> Floats:
    """The shifts, in the UBM's deviations."""
    return ubm.core.shifts_q6(data) / (64 * Z_PER_DEVIATION)
