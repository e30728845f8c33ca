"""Headers that are unusual, wrong or absent, and files that are not on disk."""

import io
import os
import struct
import tempfile
import threading

import numpy as np
import pytest

import pycodec
from pycodec.audio import decoding
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from tests.audio.recordings import ENROLMENT, GENUINE, model, pcm, reference, save

FLOAT = 3
TAG = b"LIST" + struct.pack("<I", 400) + b"INFO" + b"\x7f" * 396


def wav(data, *, order="<", encoding=1, bits=16, channels=1, stated=None):
    stated = len(data) if stated is None else stated
    frame = channels * bits // 8
    header = (b"RIFX" if order == ">" else b"RIFF") + struct.pack(order + "I", 36 + stated) + b"WAVEfmt "
    header += struct.pack(order + "IHHIIHH", 16, encoding, channels, 8000, 8000 * frame, frame, bits)
    return header + b"data" + struct.pack(order + "I", stated) + data


def decoded(data, **options):
    return PcmReader(AudioFile("test", content=data, **options), 8000).read()


def verify(audio):
    return pycodec.verify(model(), audio)


@pytest.mark.parametrize(
    ("encode", "options"),
    [
        (lambda x: x.astype(">i2"), {}),
        (lambda x: np.c_[x, x].astype(">i2"), {"channels": 2}),
        (lambda x: (x.astype(int) << 16).astype(">i4").view("u1").reshape(-1, 4)[:, :3], {"bits": 24}),
        (lambda x: (x / 32768).astype(">f4"), {"bits": 32, "encoding": FLOAT}),
    ],
)
def test_a_big_endian_wav_gives_the_same_samples(encode, options):
    data = wav(encode(pcm()).tobytes(), order=">", **options)
    assert np.array_equal(decoded(data), pcm())
    assert np.array_equal(decoded(data, span=(2, 3)), pcm()[16000:24000])


@pytest.mark.parametrize("stated", [0, 2, 4404, 16001])
def test_samples_past_a_stale_length_are_read(stated):
    data = wav(pcm().tobytes(), stated=stated)
    assert np.array_equal(decoded(data), pcm())
    assert np.array_equal(decoded(data, span=(3, 4)), pcm()[24000:32000])


def test_samples_past_a_stale_rf64_length_are_read():
    sizes = b"ds64" + struct.pack("<IQQQI", 28, 4472, 4400, 2200, 0)
    rest = wav(pcm().tobytes(), stated=2**32 - 100)[12:]
    assert np.array_equal(decoded(b"RF64\xff\xff\xff\xffWAVE" + sizes + rest), pcm())


@pytest.mark.parametrize("codec", ["pcm_s16be", "pcm_s16le"])
def test_samples_past_a_stale_aiff_length_are_read(tmp_path, codec):
    opening = save(tmp_path / "a.aiff", pcm()[:2000], codec=codec).read_bytes()
    rest = pcm()[2000:].astype(">i2" if codec.endswith("be") else "<i2")
    assert np.array_equal(decoded(opening + rest.tobytes()), pcm())


@pytest.mark.parametrize("tag", [TAG, b"ID3\3\0" + b"\x7f" * 300, b"TAG" + b"x" * 125])
def test_a_tag_after_the_samples_is_not_read_as_sound(tag):
    assert np.array_equal(decoded(wav(pcm().tobytes()) + tag), pcm())


@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_a_tag_may_follow_an_odd_length(padding):
    assert len(decoded(wav(bytes(range(255)), bits=8) + padding + TAG)) == 255


def test_joined_wav_files_are_refused_and_not_cut_short():
    with pytest.raises(pycodec.AudioError, match="several files"):
        verify(GENUINE.read_bytes() * 2)


@pytest.mark.parametrize("channels", [3, 8, 64])
def test_the_last_of_many_channels_is_read(channels):
    samples = np.zeros((8000, channels), np.int16)
    samples[:, -1] = pcm()[:8000]
    assert np.array_equal(decoded(wav(samples.tobytes(), channels=channels)), pcm()[:8000])


def test_too_many_channels_are_called_that():
    assert len(decoded(wav(bytes(64 * 1600), channels=64))) == 800
    with pytest.raises(pycodec.LimitError, match="65 channels; the limit is 64"):
        verify(wav(bytes(65 * 1600), channels=65))


@pytest.mark.parametrize("header_is_true", [True, False])
def test_too_many_hours_are_refused_before_any_is_decoded(tmp_path, monkeypatch, header_is_true):
    size = 101 * 3600 * 8000
    path = tmp_path / "long.wav"
    path.write_bytes(wav(b"", bits=8, stated=size if header_is_true else 8000))
    os.truncate(path, 44 + size)
    assert len(PcmReader(AudioFile(str(path), span=(0, 1)), 8000).read()) == 8000
    monkeypatch.setattr(decoding, "_frames", lambda *_: pytest.fail("it was decoded"))
    with pytest.raises(pycodec.LimitError, match=r"long\.wav: over 100 hours"):
        verify(path)


def test_a_short_wav_that_claims_an_endless_length_is_read():
    assert len(decoded(wav(bytes(range(256)) * 10, bits=8, stated=2**32 - 100))) == 2560


@pytest.mark.parametrize("name", ["a.raw", "a.PCM", "a.sw", "a.ul", "a.al", "a.bin"])
def test_a_headerless_file_needs_its_format(tmp_path, cli, name):
    speaker = tmp_path / "a.spk"
    speaker.write_bytes(model())
    (tmp_path / name).write_bytes(pcm().tobytes())
    refused = cli("verify", speaker, tmp_path / name)
    assert refused.status == 2 and "no header" in refused.err and "--raw" in refused.err
    assert (
        cli("verify", speaker, tmp_path / name, "--raw", "s16le:8000", "--json").json["llr"]
        == reference().llr
    )


def test_a_raw_format_gives_the_encoding_rate_and_channels():
    stereo = np.c_[0 * pcm(), pcm() / 32768].astype(">f4")
    assert verify(pycodec.RawAudio(stereo.tobytes(), "f32be:8000:2")) == reference()
    wide = pcm(rate=16000)
    assert verify(pycodec.RawAudio(io.BytesIO(wide.tobytes()), "s16le:16000")) == verify((wide, 16000))


def test_a_header_overrules_a_raw_format_and_a_raw_name(tmp_path):
    assert verify(pycodec.RawAudio(GENUINE, "mulaw:48000")) == reference()
    (tmp_path / "a.raw").write_bytes(GENUINE.read_bytes())
    assert verify(tmp_path / "a.raw") == reference()


@pytest.mark.parametrize("format", ["s16le", "16000", "mp3:8000", "s16le:16", "s16le:8000:0", "u8:8000:65"])
def test_a_bad_raw_format_is_refused(format):
    with pytest.raises(pycodec.PycodecError, match=r"not a raw format|the limit"):
        pycodec.RawAudio("a.raw", format)


def test_a_folder_of_headerless_files(tmp_path, cli):
    folder = tmp_path / "ann"
    folder.mkdir()
    (folder / "1.pcm").write_bytes(pcm(ENROLMENT).tobytes())
    assert "--raw" in cli("enroll", folder, "-o", tmp_path / "ann.spk").err
    assert cli("enroll", folder, "-o", tmp_path / "ann.spk", "--raw", "s16le:8000").status == 0
    assert (tmp_path / "ann.spk").read_bytes() == pycodec.enroll(ENROLMENT)
    assert pycodec.enroll(pycodec.RawAudio(folder, "s16le:8000")) == pycodec.enroll(ENROLMENT)
    found = cli("identify", tmp_path, folder / "1.pcm", "--raw", "s16le:8000", "--json")
    assert found.json["name"] == "ann"


def test_the_reported_files(shared):
    reported = shared / "audio-forms/reported"
    speaker = pycodec.enroll(shared / "audio-forms/enroll.flac")
    expected = pycodec.verify(speaker, reported / "phrase.wav")
    for name in "big-endian.wav", "stale-length.wav":
        assert pycodec.verify(speaker, reported / "same" / name) == expected
    formats = {".pcm": "s16le:16000", ".raw": "s16le:16000", ".sw": "s16le:8000", ".ul": "mulaw:8000"}
    for suffix, format in formats.items():
        (path,) = reported.glob(f"ambiguous/*{suffix}")
        assert pycodec.verify(speaker, pycodec.RawAudio(path, format)).accepted


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, io.BytesIO])
def test_audio_in_memory_reads_as_its_file_does(tmp_path, kind):
    memo = save(tmp_path / "memo.m4a", pcm(rate=44100), 44100, "aac")
    assert verify(kind(memo.read_bytes())) == verify(memo)
    assert pycodec.enroll(kind(ENROLMENT.read_bytes())) == pycodec.enroll(ENROLMENT)
    assert pycodec.enroll([kind(ENROLMENT.read_bytes())]) == pycodec.enroll(ENROLMENT)
    assert pycodec.identify({"ann": model()}, kind(GENUINE.read_bytes())).name == "ann"


@pytest.mark.parametrize(
    "kind", [tempfile.TemporaryFile, tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile]
)
def test_an_open_file_is_read_from_its_start_and_left_open(kind):
    with kind() as file:
        file.write(GENUINE.read_bytes())
        assert verify(file) == reference()
        assert verify(file) == reference()
    with pytest.raises(pycodec.AudioError, match="must be open"):
        verify(file)


def test_an_open_pipe_is_read():
    reading, writing = os.pipe()

    def send():
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(GENUINE.read_bytes())

    threading.Thread(target=send, daemon=True).start()
    with os.fdopen(reading, "rb") as pipe:
        assert verify(pipe) == reference()
