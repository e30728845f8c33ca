"""The voice network, from centred bands to its vector, beside ONNX Runtime on the same weights."""

import numpy as np
import pytest
from pycodec._gmmc import ffi, lib

import pycodec
from tests.reference.hearing import hear
from tests.reference.voiceprints import read_voice

SECONDS = 2, 60
STEPS_A_SECOND = 50
# The quickest way to run it depends on the CPU and the length, so each is timed.
ONNX_MODELS = [
    ("products", "float"),
    ("convolutions", "float"),
    ("products", "dynamic int8"),
    ("convolutions", "static int8"),
]


def job(seconds):
    return f"voice network on {seconds} s of speech"


@pytest.fixture(scope="module")
def bands_q7(read_pcm):
    """A row for each step."""
    centred = hear(pycodec.Ubm.default(), read_pcm(120, 8000).astype(np.int64)).centred
    assert len(centred) >= 100 * max(SECONDS)
    return centred.reshape(-1, 96).astype(np.int16)


def our_vector(ubm, bands_q7):
    voice, vector = ffi.new("gmmc_voice *"), np.empty(96, np.int8)
    tables = ubm.core.tables()
    lib.gmmc_voice_batch(tables, voice, ffi.from_buffer("int16_t[]", bands_q7), len(bands_q7))
    lib.gmmc_vector_batch(tables, ffi.addressof(voice.pool), ffi.from_buffer("int8_t[]", vector))
    return vector


@pytest.mark.parametrize("seconds", SECONDS)
def test_pycodec(race, kernel, bands_q7, seconds):
    ubm, part = pycodec.Ubm.default(), bands_q7[: seconds * STEPS_A_SECOND]
    race(job(seconds), kernel, lambda: our_vector(ubm, part))


@pytest.mark.parametrize(("form", "numbers"), ONNX_MODELS)
@pytest.mark.parametrize("seconds", SECONDS)
def test_onnx_runtime(race, note, bands_q7, seconds, form, numbers, tmp_path):
    pytest.importorskip("onnxruntime")
    from bench.speed import onnx_voice

    ubm, steps = pycodec.Ubm.default(), seconds * STEPS_A_SECOND
    bands = bands_q7 / np.float32(onnx_voice.UNIT)
    session = onnx_voice.session(read_voice(ubm.sections["VOIC"]), form, numbers, bands, tmp_path)
    inputs = {"bands": bands[:steps]}
    contender = f"ONNX Runtime {numbers.split()[-1]}"
    (theirs,) = race(job(seconds), contender, lambda: session.run(None, inputs)[0])
    ours = our_vector(ubm, bands_q7[:steps]).astype(float)
    cosine = ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs)
    note(f"{job(seconds)}, ONNX Runtime, {numbers} {form}: the vectors' cosine is {cosine:.4f}")
    assert cosine > (0.99 if numbers == "float" else 0.8)
