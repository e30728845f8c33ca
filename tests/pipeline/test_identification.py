from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from pycodec import Bank, Gmm, Identifier, Ubm, identify, verify
from pycodec.codec.speaker import Codec
from pycodec.errors import PycodecError, TooLittleSpeechError
from pycodec.format.header import Header, payload_of
from tests.codec.models import with_thresholds

RANDOM = np.random.default_rng(0)
UBM = with_thresholds(
    Ubm.from_gmm(Gmm(np.full(16, 1 / 16), RANDOM.normal(0, 3, (16, 20)), np.ones((16, 20))))
)
VOICES = [Gmm(UBM.weights, UBM.means + RANDOM.normal(0, 0.4, (16, 20)), UBM.variances) for _ in range(41)]
CODECS = Codec(size=200), Codec(bits=4), Codec(uncompressed=True)
SPEAKERS = {f"s{n:02}": CODECS[n % 3].encode(VOICES[n], UBM) for n in range(40)}


def speech(voice, frames=300):
    random = np.random.default_rng(1)
    return voice.means[random.integers(16, size=frames)] + random.normal(size=(frames, 20))


def test_each_speaker_is_found_from_any_thread_and_a_stranger_is_unknown():
    identifier = Identifier(SPEAKERS, UBM)
    with ThreadPoolExecutor(3) as pool:
        *found, stranger = pool.map(lambda voice: identifier.identify(speech(voice)), VOICES)
    assert [one.name for one in found] == list(SPEAKERS) and all(found)
    assert not stranger and stranger.name is None and len(stranger.candidates) == 5


def test_a_candidate_is_a_verification_at_its_share_of_the_false_accepts():
    frames = speech(VOICES[3])
    for one in identify(SPEAKERS, frames, UBM, false_accept=0.02, top=99).candidates:
        alone = verify(SPEAKERS[one.name], frames, UBM, false_accept=0.02 / len(SPEAKERS))
        assert (one.score, one.llr, one.threshold) == (alone.score, alone.llr, alone.threshold)
        assert one.threshold > UBM.threshold(0.02)


def test_a_weak_match_passes_alone_but_not_among_many():
    speakers = {f"other {n}": SPEAKERS["s01"] for n in range(5000)} | {"s00": SPEAKERS["s00"]}
    own, other = speech(VOICES[0]), speech(UBM)
    mixtures = (np.vstack([own[:count], other[count:]]) for count in range(0, 300, 5))
    weak = next(frames for frames in mixtures if identify({"s00": SPEAKERS["s00"]}, frames, UBM))
    crowd = identify(speakers, weak, UBM)
    assert crowd.name is None and crowd.candidates[0].name == "s00"


def test_raw_and_normalised_speakers_are_ranked_by_margin():
    raw = SPEAKERS["s00"]
    scaled = replace(Header.read(raw), gain=1.5).file(payload_of(raw))
    speakers = {"scaled": scaled, "raw": raw}
    first, second = identify(speakers, speech(VOICES[0]), UBM).candidates
    assert first.name == "raw" and first.score < second.score


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_give_the_loaded_answer(tmp_path, threads):
    with Bank(tmp_path / "b.bank", UBM, create=True) as bank:
        bank.add(
            {f"{name} {copy}": data for name, data in list(SPEAKERS.items())[:2] for copy in range(4200)}
        )
        bank.add(SPEAKERS)
    frames = speech(VOICES[39], 60)
    streamed = identify(bank.path, frames, UBM, top=10**6, threads=threads)
    assert streamed == Identifier(bank.path, UBM, threads=threads).identify(frames, top=10**6)
    assert streamed.name == "s39" and streamed.speakers == len(streamed.candidates) == 8440


def test_no_speakers_and_bad_queries():
    frames = speech(VOICES[0])
    assert identify({}, frames, UBM) == Identifier({}, UBM).identify(frames)
    assert identify({}, frames, UBM).candidates == []
    with pytest.raises(TooLittleSpeechError):
        identify(SPEAKERS, frames[:3], UBM)
    for bad in {"top": 0}, {"false_accept": 0.9}:
        with pytest.raises(PycodecError):
            identify(SPEAKERS, frames, UBM, **bad)
    with pytest.raises(PycodecError, match=r"^bob: damaged"):
        Identifier({"bob": SPEAKERS["s00"][:-1]}, UBM)
