"""Trained networks to the integer sections of a UBM. formats/VOICEPRINT.md defines them."""

import math

import numpy as np
from torch import Tensor, nn

from pycodec.format import layouts
from pycodec.format.sections import Tag
from pycodec.model import bands
from pycodec.model.frontend import BandFrontEnd
from pycodec.model.gmm import Floats
from pycodec.training.networks.layers import Gate, Trunk, Voice

# The summed log odds, beyond doubt, that make a sound speech.
SURENESS = 10
_LARGEST_GAIN = 8191


def _floats(values: Tensor | None) -> Floats:
    assert values is not None
    return np.asarray(values.detach().cpu(), np.float64)


def _int16(values: Floats) -> bytes:
    rounded = np.rint(values)
    if np.abs(rounded).max() > 32767:
        raise OverflowError("a network has a value that its section cannot hold")
    return bytes(rounded.astype("<i2").tobytes())


def _layer(weights: Floats, biases: Floats) -> bytes:
    """A row's weights are its int8 values times its gain, over 2^17."""
    gains = np.maximum(np.ceil(np.abs(weights).max(1) / 127 * 2**17), 1)
    if gains.max() > _LARGEST_GAIN:
        raise OverflowError("a network has a weight that its section cannot hold")
    values = np.rint(weights * 2**17 / gains[:, None]).astype(np.int8)
    return _int16(gains) + _int16(biases / bands.UNIT) + bytes(values.tobytes())


def _normalisation(norm: nn.BatchNorm1d) -> tuple[Floats, Floats]:
    """As a gain and an offset for each channel."""
    gains = 1 / np.sqrt(_floats(norm.running_var) + norm.eps)
    if not norm.affine:
        return gains, -_floats(norm.running_mean) * gains
    gains *= _floats(norm.weight)
    return gains, _floats(norm.bias) - _floats(norm.running_mean) * gains


def _folded(layer: nn.Linear, norm: nn.BatchNorm1d) -> tuple[Floats, Floats]:
    gains, offsets = _normalisation(norm)
    return _floats(layer.weight) * gains[:, None], offsets


def _trunk(trunk: Trunk) -> bytes:
    parts = [_layer(*_folded(trunk.layer, trunk.norm))]
    for block in trunk.blocks.children():
        taps = _floats(block.get_parameter("taps"))
        weights, biases = _folded(block.layer, block.norm)  # type: ignore[arg-type]
        # Taps of one size keep every channel inside the range of the values.
        sizes = np.maximum(np.abs(taps).sum(0), 1e-6)
        parts += [_int16(taps / sizes * 4096), _layer(weights * sizes, biases)]
    return b"".join(parts)


def _cosines(orders: range) -> Floats:
    """Higher orders vary less, so they are raised to use the same range."""
    order = np.array(orders)[:, None]
    rows = np.cos(np.pi * order * (np.arange(bands.BANDS) + 0.5) / bands.BANDS) * math.sqrt(2 / bands.BANDS)
    raised: Floats = rows * (0.7 + 0.2 * order)
    return raised


def _bands(typical: Floats) -> bytes:
    cepstra = _layer(_cosines(range(bands.CEPSTRA)), np.zeros(bands.CEPSTRA))
    # Selection tries the last dimensions first, so the deltas that vary most go there.
    deltas = _layer(_cosines(range(bands.DELTAS, 0, -1)), np.zeros(bands.DELTAS))
    return BandFrontEnd().spectrum_tables() + _int16(typical / bands.UNIT) + cepstra + deltas


def _gate(gate: Gate) -> bytes:
    header = layouts.build(layouts.GATE, sureness=round(SURENESS / bands.UNIT))
    return header + _trunk(gate.trunk) + _layer(_floats(gate.verdict.weight), _floats(gate.verdict.bias))


def _voice(voice: Voice, centre: Floats, whitening: Floats) -> bytes:
    in_bits = 1 / math.log(2)
    attention = _layer(_floats(voice.attention.weight) * in_bits, _floats(voice.attention.bias) * in_bits)
    features = _layer(*_folded(voice.features, voice.features_norm))
    # The core standardises each statistic, so that the last layer's weights are all of one size.
    norm = voice.pooled_norm
    means = _floats(norm.running_mean)
    gains = 1 / np.sqrt(_floats(norm.running_var) + norm.eps)
    weights, biases = _folded(voice.projection, voice.vector_norm)
    biases = biases + weights @ _floats(norm.bias) - centre
    projection = _layer(whitening @ weights * _floats(norm.weight), whitening @ biases)
    standardising = _int16(means * 1024) + _int16(gains * 256)
    return _trunk(voice.trunk) + attention + features + standardising + projection


def sections(gate: Gate, voice: Voice, centre: Floats, whitening: Floats) -> dict[str, bytes]:
    """The core's vector is `whitening` times the network's less `centre`."""
    if np.abs(_floats(gate.typical - voice.typical)).max() > bands.UNIT:
        raise ValueError("the two networks were trained on different speech")
    return {
        Tag.BANDS: _bands(_floats(voice.typical)),
        Tag.GATE: _gate(gate),
        Tag.VOICE: _voice(voice, centre, whitening),
    }
