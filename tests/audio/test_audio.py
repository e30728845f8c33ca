"""Whatever form the same speech comes in, the result is the same, or the message names the cause."""

import io
import os
import shutil
import struct
import threading

import numpy as np
import pytest

import pycodec
from pycodec.audio import decoding, seekable
from pycodec.audio.decoding import BLOCK_SAMPLES, AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.corpus.listing import find_utterances
from pycodec.errors import AudioError, LimitError
from pycodec.support import limits
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, VERSION1, model, pcm, reference, save

LOSSLESS = {
    "a.wav": (44100, "pcm_s24le"),
    "a.w64": (11025, "pcm_f32le"),
    "a.aiff": (22050, "pcm_s16be"),
    "a.flac": (16000, "flac"),
    "a.caf": (48000, "alac"),
}
LOSSY = {
    "a.mp3": (44100, "mp3"),
    "a.m4a": (44100, "aac"),
    "a.aac": (44100, "aac"),
    "a.ogg": (48000, "libopus"),
    "a.webm": (48000, "libopus"),
}


def verify(audio, **options):
    return pycodec.verify(model(), audio, **options)


def saved(folder, name):
    rate, codec = (LOSSLESS | LOSSY)[name]
    return save(folder / name, pcm(rate=rate), rate, codec)


# A voiceprint's `llr` is a small difference of large terms, so it has no useful relative tolerance.
BOTH_VERSIONS = pytest.mark.parametrize(
    ("ubm", "measure"), [(VERSION1, "llr"), (None, "score")], ids=["1", "2"]
)


@BOTH_VERSIONS
def test_every_shared_form_scores_as_the_reference_does(shared, ubm, measure):
    forms = shared / "audio-forms"
    speaker = pycodec.enroll(forms / "enroll.flac", ubm)
    expected = getattr(pycodec.verify(speaker, forms / "reference.wav"), measure)
    found = find_utterances([forms / "same"])
    assert len(found) == len(list((forms / "same").iterdir()))
    for one in found:
        lossy = any(word in str(one.source) for word in ("law", "m4a", "mp3", "ogg", "webm"))
        decision = pycodec.verify(speaker, one.source)
        assert decision.accepted, one.source
        assert getattr(decision, measure) == pytest.approx(expected, rel=0.25 if lossy else 0.1), one.source


@BOTH_VERSIONS
def test_real_speech_scores_alike_at_every_level(shared, ubm, measure):
    forms = shared / "audio-forms"
    speaker, samples = pycodec.enroll(forms / "enroll.flac", ubm), pcm(forms / "reference.wav", 16000)
    peaks = np.r_[1.0, 1 / 63, 1 / 65, 1.5, np.geomspace(1e-6, 1e6, 12)]
    decisions = [pycodec.verify(speaker, (samples * (peak / abs(samples).max()), 16000)) for peak in peaks]
    found = [getattr(decision, measure) for decision in decisions]
    assert found == pytest.approx([found[0]] * len(found), rel=0.1)


@pytest.mark.parametrize("name", [*LOSSLESS, *LOSSY])
def test_a_format_scores_as_the_original_does(tmp_path, name):
    path = saved(tmp_path, name).rename(tmp_path / "any name: ü.WAV")
    assert verify(path).score == pytest.approx(reference().score, rel=0.25 if name in LOSSY else 0.05)


@pytest.mark.parametrize("name", [*LOSSLESS, *LOSSY])
def test_a_span_is_that_part_of_the_whole(tmp_path, name):
    path = str(saved(tmp_path, name))
    whole, part, beyond = (
        PcmReader(AudioFile(path, span=span), 8000).read() for span in (None, (2, 4), (20, 30))
    )
    assert len(part) == pytest.approx(16000, abs=2)
    # WebM keeps time to the millisecond.
    start = np.correlate(whole[15000:25000], part[:8000].astype(float)).argmax() + 15000
    assert start == pytest.approx(16000, abs=8)
    assert not len(beyond)


SAME_SAMPLES = {
    "float32": lambda x: (x / 32768).astype(np.float32),
    "float64": lambda x: x / 32768,
    "unscaled float": lambda x: x.astype(np.float32),
    "int32": lambda x: x.astype(np.int32) << 16,
    "narrow int32": lambda x: x.astype(np.int32),
    "big-endian": lambda x: x.astype(">i2"),
    "unsigned": lambda x: (x.astype(int) + 32768).astype(np.uint16),
    "list": lambda x: x.tolist(),
    "column": lambda x: x[:, None],
    "row": lambda x: x[None],
    "both channels": lambda x: np.c_[x, x],
    "one channel inverted": lambda x: np.c_[x, -x],
    "right channel only": lambda x: np.stack([0 * x, x]),
    "faint": lambda x: x / 2.0**35,
}
NEARLY_SAME_SAMPLES = {
    "offset": lambda x: x / 65536 + 0.4,
    "faint on an offset": lambda x: x / 2.0**25 + 0.5,
    "padded": lambda x: np.pad(x, 12345),
    "faint after a long silence": lambda x: np.pad(x / 2.0**30, (BLOCK_SAMPLES - 100, 0)),
    "beside a humming channel": lambda x: np.c_[0.3 * np.sin(np.arange(len(x)) * np.pi / 80), x / 32768],
}


@pytest.mark.parametrize("form", SAME_SAMPLES)
def test_an_array_gives_exactly_the_files_result(form):
    assert verify((SAME_SAMPLES[form](pcm()), 8000)) == reference()


@pytest.mark.parametrize("form", NEARLY_SAME_SAMPLES)
def test_offset_and_silence_do_not_matter(form):
    assert verify((NEARLY_SAME_SAMPLES[form](pcm()), 8000)).score == pytest.approx(reference().score, rel=0.1)


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (np.zeros(800), "need their rate"),
        (np.zeros((800, 2), np.int16), "need their rate"),
        ((8000, np.zeros(800)), r"\(samples, rate\)"),
        ((np.zeros(800), None), "sample rate is None"),
        ((np.zeros(800), 10**9), "the limit is"),
        ((np.zeros(800), 4000), "narrower than the UBM's band"),
        ((np.zeros((800, 65)), 8000), "65 channels"),
        ((np.zeros((8, 8, 8)), 8000), "samples must be"),
        ((np.zeros((0, 2)), 8000), "too little speech"),
        ((np.zeros(800, complex), 8000), "real numbers"),
        ((np.r_[np.zeros(800), np.nan], 8000), "NaN or infinite"),
        ((np.full((800, 2), np.inf), 8000), "NaN or infinite"),
        (np.full((100, pycodec.Ubm.default().dimensions), np.nan), "NaN or infinite"),
        (object(), "must be a path"),
        (b"", "audio bytes: the file is empty"),
        (io.StringIO("text"), "binary mode"),
    ],
)
def test_a_bad_array_is_refused_by_cause(audio, cause):
    for use in verify, pycodec.enroll:
        with pytest.raises(pycodec.PycodecError, match=cause):
            use(audio)


def calls():
    one, other = pcm()[:32000], pcm(IMPOSTOR)[:32000]
    in_turn = np.stack([np.r_[one, 0 * other], np.r_[0 * one, other]])
    return {
        "at once": np.stack([one, other]),
        "at once, amid silence": np.pad([one, other], ((0, 0), (160000, 160000))),
        "in turn": in_turn,
        "with crosstalk": in_turn + in_turn[::-1] // 10,
        "after a long wait": np.pad(in_turn, ((0, 0), (2 * BLOCK_SAMPLES, 0))),
    }


@pytest.mark.parametrize("kind", calls())
def test_two_talkers_are_never_mixed(tmp_path, cli, kind):
    call, speaker = save(tmp_path / "call.wav", calls()[kind]), tmp_path / "a.spk"
    speaker.write_bytes(model())
    for asked in cli("verify", speaker, call), cli("enroll", call, "-o", tmp_path / "b.spk"):
        assert asked.status == 2 and "call.wav" in asked.err and "--channel" in asked.err
    first, second = (cli("verify", speaker, call, "--channel", side, "--json").json for side in (1, 2))
    assert first["llr"] > second["llr"]
    if kind == "with crosstalk":
        assert first["score"] == pytest.approx(verify((calls()["in turn"][0], 8000)).score, rel=0.1)
    else:
        assert first["llr"] == verify((calls()[kind][0], 8000)).llr
    assert "there is no channel 3" in cli("verify", speaker, call, "--channel", 3).err


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.mp3", "a.aac", "a.ogg", "a.webm"])
def test_a_file_cut_short_gives_what_it_still_holds(tmp_path, name):
    path = saved(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 1])
    assert 0.45 < verify(path).speech_seconds / reference().speech_seconds < 0.75


@pytest.mark.parametrize("name", [*LOSSLESS, *LOSSY])
def test_any_damage_gives_a_result_or_names_the_file(tmp_path, name):
    path, random = saved(tmp_path, name), np.random.default_rng(0)
    whole, refused = path.read_bytes(), 0
    cuts = [whole[:size] for size in (0, 1, 11, 44, 200)]
    places = [*random.integers(0, 120, 6), *random.integers(0, len(whole), 2)]
    for data in cuts + [whole[:at] + random.bytes(4) + whole[at + 4 :] for at in places]:
        path.write_bytes(data)
        try:
            assert np.isfinite(verify(path).score)
        except pycodec.PycodecError as error:
            assert str(error).startswith(str(path))
            refused += 1
    assert refused >= len(cuts)


def test_heavy_damage_is_refused(tmp_path):
    path = saved(tmp_path, "a.m4a")
    data = path.read_bytes()
    path.write_bytes(data[:9000] + bytes(9000) + data[18000:])
    with pytest.raises(AudioError, match="damaged"):
        verify(path)


def test_joined_files_are_read_unless_their_format_changes(tmp_path):
    path = saved(tmp_path, "a.mp3")
    first = path.read_bytes()
    path.write_bytes(first + first)
    assert verify(path).speech_seconds == pytest.approx(2 * reference().speech_seconds, rel=0.1)
    path = saved(tmp_path, "a.aac")
    first = path.read_bytes()
    for samples, rate in (pcm(rate=16000), 16000), (np.stack([pcm(rate=44100)] * 2), 44100):
        path.write_bytes(first + save(tmp_path / "b.aac", samples, rate, "aac").read_bytes())
        with pytest.raises(AudioError, match=r"change midway.*ffmpeg -i"):
            verify(path)


def test_tags_in_another_encoding_do_no_harm(tmp_path):
    tag = b"INFOINAM" + struct.pack("<I", 6) + "mémo\0\0".encode("latin-1")
    data = GENUINE.read_bytes()
    (tmp_path / "a.wav").write_bytes(data[:36] + b"LIST" + struct.pack("<I", len(tag)) + tag + data[36:])
    assert verify(tmp_path / "a.wav") == reference()


def test_an_unknown_encoding_is_named_with_a_command(tmp_path):
    data = GENUINE.read_bytes()
    (tmp_path / "it's.wav").write_bytes(data[:20] + b"\x34\x12" + data[22:])
    with pytest.raises(AudioError, match=r"encoding 0x1234.*sox '.*it'\"'\"'s.wav' converted.wav"):
        verify(tmp_path / "it's.wav")
    header = "NIST_1A\n   1024\nsample_rate -i 8000\nchannel_count -i 1\nsample_n_bytes -i 1\n"
    header += "sample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    (tmp_path / "a.sph").write_bytes(header.encode().ljust(1024) + bytes(5000))
    with pytest.raises(AudioError, match=r"ulaw,embedded-shorten-v2.00.*sph2pipe"):
        verify(tmp_path / "a.sph")


@pytest.fixture
def pipe(tmp_path):
    def fill(data):
        os.mkfifo(path := tmp_path / "pipe")
        threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
        return path

    return fill


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "alac")])
def test_a_pipe_of_long_stereo_reads_as_its_file_does(tmp_path, pipe, name, codec):
    path = save(tmp_path / name, np.stack([np.resize(pcm(), 3 * BLOCK_SAMPLES)] * 2), codec=codec)
    assert verify(pipe(path.read_bytes())) == verify(path)


def test_an_overlong_pipe_is_refused(pipe, monkeypatch):
    monkeypatch.setattr(seekable, "MAX_PIPED_BYTES", limits.MAX_PIPED_BYTES >> 20)
    with pytest.raises(LimitError, match="a pipe may bring"):
        verify(pipe(GENUINE.read_bytes()))


def test_a_playlist_cannot_open_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(GENUINE, "other.wav")
    playlists = {
        "list.wav": "ffconcat version 1.0\nfile other.wav\n",
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n"
        f"{saved(tmp_path, 'a.aac')}\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(AudioError, match="not audio"):
            verify(name)
    # Without the guard, FFmpeg does follow them.
    monkeypatch.setitem(decoding._OPTIONS, "protocol_whitelist", "file")
    assert all(verify(name).speech_seconds > 4 for name in playlists)


def test_a_folder_search_takes_audio_and_nothing_else(tmp_path):
    for name in "ann/1.WAV", "ann/day/2.Flac", "bo.wav", "ann/1.txt", "ann/._1.wav", ".trash/3.wav":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "ann/again").symlink_to(tmp_path)
    found = [(one.speaker, one.name) for one in find_utterances([tmp_path])]
    assert found == [("bo", "bo"), ("ann", "ann/1"), ("ann", "ann/day/2")]


def test_enrolment_reports_speech_and_clipping_and_refuses_too_little(tmp_path, cli):
    def enroll(samples):
        return cli("enroll", save(tmp_path / "a.wav", samples), "-o", tmp_path / "a.spk", "--force", "--json")

    clean = enroll(pcm(ENROLMENT))
    assert (clean.json["enough"], clean.json["clipped"], clean.err) == (True, 0, "")
    loud = (pcm() * 8.0).clip(-32768, 32767).astype(np.int16)
    clipped = enroll(loud)
    assert clipped.json["clipped"] == pytest.approx(np.mean(abs(loud / 32768) > 0.98), rel=0.5)
    assert "clipped" in clipped.err and not clipped.json["enough"]
    scant = enroll(pcm()[:7000])
    assert scant.status == 2 and "a.wav: too little speech to enrol" in scant.err
