"""Feature mapping. The channels here are two fixed filters on the bundled clips."""

import wave
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pycodec
from pycodec import Gmm, PycodecError, Ubm
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.errors import FormatError, TooLittleSpeechError, WrongUbmError
from pycodec.format.sections import join_sections, sections_id
from pycodec.model.feature_mapping import likeliest_channel, map_features, mapping_section
from pycodec.training import mapping
from pycodec.training.presets import PRESETS

CLIPS = sorted((Path(pycodec.__file__).parent / "data/clips").glob("*.wav"))
FILTERS = {"dull": [0.5, 0.45], "shrill": [0.5, -0.45]}
# Without normalisation, a filter's whole effect reaches the frames.
FRONTEND = replace(PRESETS["limited-data"].frontend, normalise=0)
LABELS = {f"{clip.stem}/{channel}": channel for clip in CLIPS for channel in FILTERS}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("channels")
    for clip in CLIPS:
        pcm = PcmReader(AudioFile(str(clip)), 8000).read()
        (folder / clip.stem).mkdir()
        for channel, taps in FILTERS.items():
            with wave.open(str(folder / clip.stem / f"{channel}.wav"), "wb") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframes(np.convolve(pcm, taps).astype("<i2").tobytes())
    return folder


def train(corpus, channels, **options):
    settings = {"components": 4, "frontend": FRONTEND, "jobs": 1} | options
    return pycodec.train(corpus, "limited-data", feature_mapping=channels, **settings)


@pytest.fixture(scope="module")
def mapped(corpus):
    return train(corpus, LABELS)


def without_mapping(ubm):
    sections = {tag: payload for tag, payload in ubm.sections.items() if tag != "FMAP"}
    return Ubm(join_sections(ubm.means.shape, sections_id(sections), sections, ubm.version))


def test_frames_go_back_through_their_gaussian_in_the_likeliest_channel():
    random = np.random.default_rng(0)
    ubm = Ubm.from_gmm(Gmm(np.full(8, 1 / 8), random.normal(0, 20, (8, 6)), random.uniform(1, 2, (8, 6))))
    shape = ubm.means.shape
    channels = [
        Gmm(
            ubm.weights,
            ubm.means + random.normal(0, 0.5, shape),
            ubm.variances * random.uniform(0.5, 1.5, shape),
        )
        for _ in range(3)
    ]
    ubm = ubm.with_sections(FMAP=mapping_section(ubm, channels))
    rows, noise = random.integers(8, size=5000), random.normal(size=(5000, 6)).clip(-3, 3)
    for number, channel in enumerate(channels):
        frames = ubm.units.quantise(channel.means[rows] + noise * np.sqrt(channel.variances[rows]))
        assert likeliest_channel(ubm, frames) == number
        error = ubm.units.features(map_features(ubm, frames)) - ubm.means[rows] - noise * ubm.deviations[rows]
        assert np.abs(error / ubm.units.sizes).max() < 2


@pytest.mark.parametrize("channels", [LABELS, 2], ids=["labels", "clusters"])
def test_training_finds_the_filters_and_mapping_narrows_them(corpus, channels):
    ubm = train(corpus, channels, components=1)
    plain, found = without_mapping(ubm), set()
    for clip in CLIPS:
        paths = [corpus / clip.stem / f"{channel}.wav" for channel in FILTERS]
        found.add(tuple(likeliest_channel(ubm, ubm.units.quantise(plain.features(path))) for path in paths))
        gaps = [np.subtract(*(one.features(path).mean(0) for path in paths)) for one in (plain, ubm)]
        assert np.linalg.norm(gaps[1]) < np.linalg.norm(gaps[0]) / 3
    assert found in ({(0, 1)}, {(1, 0)})


def test_models_are_bound_to_the_mapping(corpus, mapped):
    plain, path = without_mapping(mapped), corpus / "ljspeech-enroll/dull.wav"
    assert mapped.id != plain.id == train(corpus, None).id
    model = pycodec.enroll(path, mapped, bits=5)
    assert pycodec.verify(model, path, mapped, threshold=0).llr == pytest.approx(
        pycodec.Scorer(mapped, [model]).llr(mapped.features(path))[0], abs=1e-4
    )
    with pytest.raises(WrongUbmError):
        pycodec.Scorer(plain, [model])


def test_the_rest_of_training_sees_the_frames_that_scoring_will(corpus, monkeypatch):
    spooled, original = {}, mapping.add_mapping

    def add_mapping(ubm, spool, *rest):
        ubm = original(ubm, spool, *rest)
        spooled.update({take.name: spool.take(take) for take in spool.takes})
        return ubm

    monkeypatch.setattr(mapping, "add_mapping", add_mapping)
    ubm = train(corpus, 2, jobs=2)
    assert spooled.keys() == LABELS.keys()
    for name, frames in spooled.items():
        assert np.array_equal(ubm.units.features(frames), ubm.features(corpus / f"{name}.wav"))


def test_it_stays_on_the_host(mapped):
    for use in mapped.device_bytes, lambda: pycodec.Enroller(8000, mapped):
        with pytest.raises(PycodecError, match="feature mapping"):
            use()


def test_silence_and_a_damaged_section_are_refused(corpus, mapped):
    with pytest.raises(TooLittleSpeechError):
        pycodec.enroll((np.zeros(40000, np.int16), 8000), mapped)
    with pytest.raises(FormatError, match="FMAP"):
        mapped.with_sections(FMAP=mapped.sections["FMAP"][:-8]).features(corpus / "cori-test1/dull.wav")


def test_the_command_takes_a_spreadsheet_of_labels(cli, corpus, tmp_path):
    rows = "".join(f"{name}.wav,{channel}\r\n" for name, channel in LABELS.items())
    (tmp_path / "labels.csv").write_text(f"\ufefffile,channel\r\n{rows}", "utf-8")
    words = "train", corpus, "--preset", "limited-data", "--components", 4, "--normalise", "none", "-j", 1
    for option, channels in (tmp_path / "labels.csv", LABELS), (2, 2):
        assert cli(*words, "--feature-mapping", option, "-o", tmp_path / "x.ubm", "--force").status == 0
        assert (tmp_path / "x.ubm").read_bytes() == train(corpus, channels).data


@pytest.mark.parametrize(
    ("channels", "cause"),
    [
        (0, "2 to 32 channels"),
        (33, "2 to 32 channels"),
        (6, "needs 12 recordings"),
        ({"dull": "a", "shrill": "a"}, "2 to 32 channels"),
        ({"dull": "a", "shril": "b"}, "no training recording has the channel 'b'"),
    ],
)
def test_impossible_channels_are_refused(corpus, channels, cause):
    with pytest.raises(PycodecError, match=cause):
        train(corpus, channels)


def test_features_and_conflicting_labels_are_refused(corpus, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((500, 4), np.float32))
    with pytest.raises(PycodecError, match="needs audio"):
        train(tmp_path, 2)
    (tmp_path / "labels").write_text("dull a\nshrill b\ndull b\n")
    with pytest.raises(FormatError, match="labels: line 3"):
        train(corpus, tmp_path / "labels")
