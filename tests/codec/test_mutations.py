"""Files with a good checksum and bad content: only a PycodecError may come out, and no warning."""

import struct
import subprocess
import sys
from contextlib import suppress
from functools import cache
from random import Random

import numpy as np
import pytest

import pycodec
from pycodec import FrontEnd, PycodecError, Scorer, Ubm, decode
from pycodec.codec.speaker import describe
from pycodec.format import layouts
from pycodec.format.sections import join_sections
from pycodec.model import em
from pycodec.model.assembly import assemble
from pycodec.model.priors import derived_priors
from pycodec.support.limits import MAX_MODEL_FILE_BYTES
from tests.codec import vectors
from tests.codec.models import edited, every_kind, frames_of, random_gmm, shortlists, with_thresholds
from tests.csrc.fuzzing import mutated
from tests.csrc.speech import CLIPS, pcm_of

pytestmark = pytest.mark.filterwarnings("error")
ROUNDS = 100
FLOAT_TYPES = {"REAL": "<f8", "CHAN": "<f2"}
EDGES = [0, -1, 4, 1e-300, 2e-32, 2e-30, 1e-15, 1e-7, 1e7, 1e15, 9e29, -9e29, 9e31, 1e300, np.inf, np.nan]


@cache
def speech():
    return pcm_of(CLIPS / "ljspeech-enroll.wav")[:40000], 8000


@cache
def full_ubm(audio):
    """Has every section."""
    frontend = FrontEnd(filters=10, cepstra=5, deltas=2)
    gmm = random_gmm(16, frontend.dimensions)
    if audio:
        gmm = em.fit(
            Ubm(assemble(pycodec.Gmm(gmm.weights, gmm.means, gmm.variances * 900), frontend).data).features(
                *speech()
            ),
            16,
        )
    ubm, random = assemble(gmm, frontend if audio else None), np.random.default_rng(0)
    ubm = ubm.with_sections(
        SLCT=shortlists(ubm, 4, 8),
        CHAN=random.normal(0, 0.05, (3, ubm.means.size)).astype("<f2").tobytes(),
        FMAP=random.integers(-500, 500, (2, 2, ubm.means.size)).astype("<i2").tobytes(),
    )
    return with_thresholds(ubm.with_sections(PRIO=derived_priors(ubm)))


def with_odd_floats(payload, dtype, random):
    values = np.frombuffer(payload, dtype).copy()
    for _ in range(random.choice([1, 1, 2, 3])):
        at = random.choice([random.randrange(len(values)), random.randrange(16), -1 - random.randrange(20)])
        with np.errstate(over="ignore"):
            values[at:][: random.choice([1, 1, 16, 200])] = random.choice(EDGES)
    return values.tobytes()


def finite_or_refused(work, *arguments, **options):
    with suppress(PycodecError):
        result = work(*arguments, **options)
        assert np.isfinite(getattr(result, "llr", 0)).all() and np.isfinite(getattr(result, "score", 0)).all()
        return True
    return False


@pytest.mark.parametrize("tag", ["REAL", "CHAN", "FMAP", "FRNT", "PRIO", "GAUS", "CALB"])
def test_a_ubm_with_a_mutated_section(cli, tmp_path, tag):
    random, path, worked = Random(tag), tmp_path / "mutant.ubm", 0
    speakers = {audio: list(every_kind(full_ubm(audio)).values()) for audio in (False, True)}
    for turn in range(ROUNDS * (3 if tag == "REAL" else 1)):
        audio = tag == "FRNT" or turn % 3 == 0
        good = full_ubm(audio)
        payload, source = good.sections[tag], speech() if audio else frames_of(good, 300)
        odd = tag in FLOAT_TYPES and turn % 4
        payload = with_odd_floats(payload, FLOAT_TYPES[tag], random) if odd else mutated(payload, random)
        path.write_bytes(
            join_sections(good.means.shape, good.id, good.sections | {tag: payload}, good.version)
        )
        if cli("info", path).status:
            with pytest.raises(PycodecError):
                Ubm.load(path)
            continue
        ubm = Ubm.load(path)
        for data in random.sample(speakers[audio], 3):
            finite_or_refused(decode, data, ubm)
            worked += finite_or_refused(pycodec.verify, data, source, ubm)
        for codec in {"size": 200}, {"bits": 3}, {"uncompressed": True}:
            finite_or_refused(pycodec.enroll, source, ubm, **codec)
    assert worked > ROUNDS // 4


@pytest.mark.parametrize("tag", ["BAND", "GATE", "VOIC", "COMP", "SCOR", "GAUS", "REAL"])
def test_a_version_2_ubm_with_a_mutated_section(tag):
    random, good, worked = Random(tag), Ubm.load(vectors.VOICEPRINTS / "valid/whole.ubm"), 0
    speakers = [path.read_bytes() for path in sorted(vectors.VOICEPRINTS.glob("valid/*.spk"))]
    source = speech()[0][:16000], 8000
    for turn in range(ROUNDS):
        payload = good.sections[tag]
        odd = tag in FLOAT_TYPES and turn % 4
        payload = with_odd_floats(payload, FLOAT_TYPES[tag], random) if odd else mutated(payload, random)
        try:
            ubm = Ubm(join_sections(good.means.shape, good.id, good.sections | {tag: payload}, good.version))
        except PycodecError:
            continue
        for data in random.sample(speakers, 3):
            finite_or_refused(decode, data, ubm)
            worked += finite_or_refused(pycodec.verify, data, source, ubm)
        for codec in {"size": 200}, {"uncompressed": True}, {"compensate": False}:
            finite_or_refused(pycodec.enroll, source, ubm, **codec)
    assert worked > ROUNDS // 4


VOICEPRINTS = [f"voiceprints/valid/{kind}.spk" for kind in ("1-bit", "8-bit", "no-vector", "float")]


@pytest.mark.parametrize("name", vectors.names("valid/*.spk") + VOICEPRINTS)
def test_a_mutated_speaker(name):
    random, good, worked = Random(name), vectors.read(name)[:-4], 0
    ubm = Ubm.load(vectors.VOICEPRINTS / "valid/whole.ubm") if name in VOICEPRINTS else vectors.ubm_of(name)
    frames = frames_of(ubm, 20)
    for turn in range(ROUNDS):
        if "float" in name and turn % 2 and len(good) > 100:
            data = layouts.sealed(good[:17] + with_odd_floats(good[17:], "<f4", random))
        else:
            data = layouts.sealed(mutated(good, random))
        finite_or_refused(describe, data)
        decodes = finite_or_refused(decode, data, ubm)
        assert finite_or_refused(lambda data: Scorer(ubm, [data]).scores(frames), data) == decodes
        worked += decodes
    assert worked


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working RLIMIT_AS")
def test_huge_claims_are_refused_under_a_memory_cap(tmp_path):
    ubm, most = vectors.read("valid/plain.ubm"), struct.pack("<BH", 255, 65535)
    priors, lists = ubm.index(b"PRIO") + 12, ubm.index(b"SLCT") + 8
    claims = {
        "shape.ubm": edited(ubm, 5, most),
        "largest.ubm": edited(ubm, 5, struct.pack("<BH", 128, 16384)),
        "section.ubm": edited(ubm, 16, struct.pack("<I", 2**32 - 4)),
        "rank.ubm": edited(ubm, priors, struct.pack("<I", 2**31)),
        "shortlists.ubm": edited(ubm, lists, b"\xf8\xff" * 2),
        "sections.ubm": layouts.sealed(ubm[:-4] + b"NONE\0\0\0\0" * 3_000_000),
        "long.ubm": ubm,
    }
    for kind in "float-own", "lloyd-direct", "lloyd-proxy":
        claims[f"{kind}.spk"] = edited(vectors.read(f"valid/{kind}.spk"), 14, b"\6\xff\xff")
    for name, data in claims.items():
        (tmp_path / name).write_bytes(data)
    with (tmp_path / "long.ubm").open("ab") as file:
        file.truncate(8 * MAX_MODEL_FILE_BYTES)
    script = (
        "import resource, sys; from pycodec.cli import main;"
        "resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30));"
        "print(*[main(['info', name, '--ubm', sys.argv[1]]) for name in sys.argv[2:]])"
    )
    words = [sys.executable, "-c", script, vectors.FOLDER / "valid/plain.ubm", *claims]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.stdout.split() == ["2"] * len(claims)
    for name, line in zip(claims, done.stderr.splitlines(), strict=True):
        assert name in line and ("invalid" in line or "at most" in line)
