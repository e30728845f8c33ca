"""The core gives the frames and the verdicts that formats/FRONTEND.md defines."""

import random
from collections import Counter

import numpy as np
import pytest
from pycodec._gmmc import ffi, lib

from tests.csrc.cases import CEPSTRAL_NAMES, case
from tests.reference import detector, files, frontend

VERDICTS = {
    lib.GMMC_OK: "speech",
    lib.GMMC_NOT_SPEECH: "not speech",
    lib.GMMC_TOO_LITTLE_SPEECH: "too little speech",
}
COUNTS = "passed", "voiced", "gliding", "moving", "tonal"


def section_of(name):
    return files.read_ubm(case(name).ubm.device_bytes()).sections["FRNT"]


def run_core(name, pcm):
    """What frontend.run returns, from the core."""
    data = ffi.new("uint8_t[]", case(name).ubm.device_bytes())
    ubm, state = ffi.new("gmmc_ubm *"), ffi.new("gmmc_frontend *")
    assert lib.gmmc_ubm_open(ubm, data, len(data) - 1) == lib.GMMC_OK
    assert lib.gmmc_frontend_start(state, ubm) == lib.GMMC_OK
    samples = ffi.new("int16_t[]", pcm.tolist())
    cursor, left = ffi.new("int16_t **", samples), ffi.new("size_t *", len(pcm))
    frame, frames = ffi.new("int16_t[]", lib.GMMC_MAX_DIMENSIONS), []
    while lib.gmmc_frontend_next(state, cursor, left, frame):
        frames.append(list(frame)[: ubm.dimensions])
    heard = state.state.cepstral.detector
    counts = {count: getattr(heard, count) for count in COUNTS}
    signs = detector.Signs(state.speech, state.repeated, lead=heard.envelope_lead, **counts)
    return frames, signs, list(heard.mismatch)


@pytest.mark.parametrize("name", CEPSTRAL_NAMES)
def test_the_reference_gives_the_cores_frames(name):
    expected = frontend.run(section_of(name), case(name).pcm, case(name).ubm.version)
    assert len(expected[0]) > 100
    assert run_core(name, case(name).pcm) == expected


@pytest.mark.parametrize("name", ["version1", "rasta", "prominent"])
def test_they_agree_on_loops_tones_silence_and_noise(name):
    speech = case(name).pcm
    chord = sum(np.sin(np.arange(6000) * 2 * np.pi * 200 * harmonic / 8000) for harmonic in (1, 2, 3, 4))
    noise = np.random.default_rng(0).normal(0, 30, 56000)
    pieces = speech, 4000 * chord, np.zeros(500), np.tile(speech[8000:10400], 10), noise, speech[:8000] * 9.0
    pcm = np.concatenate(pieces).clip(-32768, 32767).astype(np.int16)
    frames, signs, mismatch = frontend.run(section_of(name), pcm, case(name).ubm.version)
    assert signs.repeated > 0 and signs.tonal > 0
    assert run_core(name, pcm) == (frames, signs, mismatch)


def near_the_bounds(chance):
    speech = chance.randrange(40, 600)
    passed = speech if chance.random() < 0.95 else 0
    voiced = int(passed * chance.uniform(0.04, 0.3))
    return detector.Signs(
        speech=speech,
        repeated=int(speech * chance.uniform(0, 0.27)),
        passed=passed,
        voiced=voiced,
        gliding=int(voiced * chance.uniform(0.2, 1)),
        moving=int(passed * chance.uniform(0.6, 0.85)),
        lead=chance.choice([0, 3072 * passed, 3072 * passed - 1, chance.randrange(-100, 6000) * speech]),
        tonal=int(speech * chance.uniform(0, 0.07)),
    )


def test_the_speech_checks_agree_near_every_bound():
    chance, verdicts = random.Random(0), Counter()
    for _ in range(20000):
        signs = near_the_bounds(chance)
        mismatch = [100] + [chance.randrange(120, 220)] * 103
        components = chance.choice([64, 256, 1024])
        visited = int(min(signs.speech, 448) * min(components, 256) / 256 * chance.uniform(0.12, 0.3))
        heard = {count: getattr(signs, count) for count in COUNTS}
        heard |= {"envelope_lead": signs.lead, "mismatch": mismatch}
        ubm = ffi.new("gmmc_ubm *", {"components": components})
        state = ffi.new("gmmc_frontend *", {"speech": signs.speech, "repeated": signs.repeated, "ubm": ubm})
        state.state.cepstral.detector = heard
        verdict = VERDICTS[lib.gmmc_check_speech(ubm, state, ffi.new("gmmc_variety *", {"count": visited}))]
        assert verdict == detector.judge(signs, mismatch, visited, components)
        assert lib.gmmc_heard_enough(state) == detector.heard_enough(signs, mismatch)
        verdicts[verdict] += 1
    assert min(verdicts[verdict] for verdict in VERDICTS.values()) > 100


def combs():
    k = np.arange(40)
    hz = 31.25 * (k + 3)
    f0 = 70 * 6 ** (np.arange(48)[:, None] / 47)
    rows = np.where(hz > f0 / 4, np.cos(2 * np.pi * hz / f0) * np.sqrt(np.minimum(1, 400 / hz)), 0)
    for n in range(4):
        shape = np.cos(np.pi * n * (k + 0.5) / 40)
        rows -= np.outer(rows @ shape, shape) / (shape @ shape)
    return 1024 * rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("name", CEPSTRAL_NAMES)
def test_the_tables_follow_the_pages_formulas(name):
    s = frontend.read_section(section_of(name))
    angles = 2 * np.pi * np.arange(3 * s.points // 4) / s.points
    orders = np.arange(s.cepstra)[:, None] + 1
    lengths = sorted({s.points, s.window_ms * s.rate // 1000}, reverse=True)
    knots = np.linspace(np.log1p(s.low_hz / s.warp_hz), np.log1p(s.high_hz / s.warp_hz), s.filters + 2)
    bins = np.log1p(31.25 * np.arange(s.points // 2) / s.warp_hz)
    formulas = {
        "twiddles": 4096 * np.c_[np.cos(angles), -np.sin(angles)],
        "windows": [np.pad(32767 * np.hamming(length), (s.points - length) // 2) for length in lengths],
        "dct": 4096
        * np.sqrt(2 / s.filters)
        * np.cos(np.pi * orders * (np.arange(s.filters) + 0.5) / s.filters),
        "edges": [max((bins < knot).sum(), 1) for knot in knots],
        "rises": 256 * ((bins - knots[0]) / (knots[1] - knots[0]) % 1),
        "tilts": 2 * np.log2(np.maximum(s.warp_hz * np.expm1(knots[1:-1]) / 375, 1)),
        "combs": combs(),
    }
    for table, values in formulas.items():
        np.testing.assert_allclose(getattr(s, table), values, rtol=0, atol=0.501, err_msg=table)
