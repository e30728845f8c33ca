"""Other shapes and lengths, and the jobs that have no peer."""

from functools import cache

import numpy as np
import pytest
from pycodec._gmmc import ffi, lib

import pycodec
from pycodec.model import em

SHAPES = [(16, 13), (256, 39), (4096, 60)]
LOADS = [(100, 1), (3000, 1), (360_000, 1), (1000, 1000)]


@pytest.fixture(scope="module")
def system(features):
    @cache
    def build(components, dimensions):
        # Real frames, widened with their neighbours' values.
        frames = np.ascontiguousarray(np.hstack([features, np.roll(features, 4, 0)])[:, :dimensions])
        ubm = pycodec.Ubm.from_gmm(em.fit(frames[::3], components))
        return ubm, frames, pycodec.adapt(ubm, frames[:6000])

    return build


@pytest.mark.parametrize("contender", ["pycodec", "numpy"])
@pytest.mark.parametrize(("count", "speakers"), LOADS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_score(race, baseline, system, shape, count, speakers, contender):
    ubm, frames, model = system(*shape)
    job, frames = f"M={shape[0]}, D={shape[1]}: {count:,} frames, {speakers:,} speakers", frames[:count]
    rounds = 2 if count * shape[0] > 10**7 else None
    if contender == "pycodec":
        scorer = pycodec.Scorer(ubm, [pycodec.encode(model, ubm, bits=4)] * speakers, threads=1)
        race(job, contender, lambda: scorer.llr(frames), rounds=rounds)
    else:
        projected, speaker = (baseline.project(gmm.weights, gmm.means, gmm.variances) for gmm in (ubm, model))
        bank = baseline.speaker_bank(projected, [speaker] * speakers)
        race(job, contender, lambda: baseline.top5_llr(frames, projected, bank), rounds=rounds)


@pytest.fixture(scope="module")
def pcm(read_pcm):
    return read_pcm(60, 8000)


def core_verifier(ubm, data, pcm):
    """The device's own C, frame by frame, compiled for this CPU."""
    speaker, workspace = ubm.core._open_speaker(data)
    verifier, tally, samples = (
        ffi.new("gmmc_verifier *"),
        ffi.new("gmmc_tally *"),
        ffi.from_buffer("int16_t[]", pcm),
    )
    lib.gmmc_verifier_start(verifier, ubm.core.view, speaker, tally, 1)
    lib.gmmc_verifier_feed(verifier, samples, len(pcm))
    return tally.frames, workspace


JOBS = {
    "enroll, 60 s": lambda ubm, pcm, data, model: pycodec.enroll((pcm, 8000)),
    "compact encode": lambda ubm, pcm, data, model: pycodec.encode(model, ubm, size=512),
    "voiceprint decode": lambda ubm, pcm, data, model: pycodec.decode(data, ubm),
    "verify, 5 s": lambda ubm, pcm, data, model: pycodec.verify(data, (pcm[:40000], 8000)),
    "verify, 60 s": lambda ubm, pcm, data, model: pycodec.verify(data, (pcm, 8000)),
    "C verifier, 60 s": lambda ubm, pcm, data, model: core_verifier(ubm, data, pcm),
}


@pytest.mark.parametrize("job", JOBS)
def test_bundled(race, job, pcm):
    ubm = pycodec.Ubm.default()
    data, model = pycodec.enroll((pcm, 8000)), pycodec.adapt(ubm, ubm.features(pcm, 8000))
    race(f"bundled UBM: {job}", "pycodec", lambda: JOBS[job](ubm, pcm, data, model))
