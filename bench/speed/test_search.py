"""A loaded Identifier among a million distinct voiceprints, beside FAISS's flat search of 128 floats each.

The Identifier starts from samples, and FAISS from a finished embedding.
bench/large_banks.py checks the answers.
"""

import random
from contextlib import suppress

import numpy as np
import pytest

import pycodec
from bench import crowd
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

SPEAKERS = 1_000_000
REAL_SPEAKERS = 1000
FLOATS = 128
TOP = 5
QUERIES = 20
JOB = f"{QUERIES} searches of {SPEAKERS:,} speakers"


@pytest.fixture(scope="module")
def identifier(speech):
    files = crowd.blended_files(crowd.real_values(speech, REAL_SPEAKERS), SPEAKERS)
    return pycodec.Identifier(dict(crowd.named(files)), threads=1)


@pytest.fixture(scope="module")
def attempts(speech):
    """About 4 s each. All are strangers, for whom the fewest speakers can be passed over. None is refused."""
    heard = []
    for path in random.Random(0).sample(sorted((speech / "short/test").iterdir()), 2 * QUERIES):
        audio = PcmReader(AudioFile(str(path)), 8000).read(), 8000
        with suppress(pycodec.TooLittleSpeechError):
            pycodec.identify({}, audio)
            heard.append(audio)
    return heard[:QUERIES]


def test_search(race, kernel, identifier, attempts):
    found = race(JOB, kernel, lambda: [identifier.identify(one, top=TOP) for one in attempts], rounds=10)
    assert [one.speakers for one in found] == [SPEAKERS] * QUERIES


def test_search_faiss(race):
    faiss = pytest.importorskip("faiss")
    faiss.omp_set_num_threads(1)
    generator = np.random.default_rng(0)
    index = faiss.IndexFlatIP(FLOATS)
    index.add(generator.standard_normal((SPEAKERS, FLOATS), np.float32))
    queries = generator.standard_normal((QUERIES, 1, FLOATS), np.float32)
    race(JOB, "FAISS", lambda: [index.search(query, TOP) for query in queries], rounds=10)
