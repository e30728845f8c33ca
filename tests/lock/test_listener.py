"""The listener, in Python and as a command."""

import io
import json
import subprocess
import sys
import wave
from types import SimpleNamespace

import numpy as np
import pytest
from pycodec._gmmc import ffi, lib

import pycodec
from pycodec import Listener, native
from tests.lock.core import RATE, samples
from tests.lock.sounds import UBM, beep, cori, linda, said, slam, speakers, stream

# Between the two voices' scores, so that these tests do not depend on the UBM's calibration.
SCORES = [
    [pycodec.verify(data, (pcm, RATE)).score for data in speakers().values()] for pcm in (linda(), cori())
]
BETWEEN = (np.diag(SCORES).min() + np.diag(np.fliplr(SCORES)).max()) / 2


def only_linda():
    return {"linda": speakers()["linda"]}


def heard(pcm, members=None, rate=RATE, chunk=10**9, **options):
    listener = Listener(members or only_linda(), rate, threshold=BETWEEN, **options)
    found = [one for at in range(0, len(pcm), chunk) for one in listener.feed(pcm[at : at + chunk])]
    return found + listener.flush()


def names(utterances):
    return [utterance.name for utterance in utterances]


def wav(pcm, rate=RATE, channels=1):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, rate, 0, "NONE", ""))
        writer.writeframes(np.repeat(pcm, channels).astype("<i2").tobytes())
    return file.getvalue()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "family").mkdir()
    for name, data in speakers().items():
        (tmp_path / f"family/{name}.spk").write_bytes(data)
    return tmp_path / "family"


@pytest.mark.parametrize("hiss", [0, 4])
@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_each_utterance_is_reported_once_with_its_times(rate, hiss):
    pcm = stream(2, linda(rate=rate), 2, cori(rate=rate), 2, rate=rate, hiss=hiss)
    found = heard(pcm, speakers(), rate)
    assert names(found) == ["linda", "cori"]
    times = [time for one in found for time in (one.start, one.end)]
    assert times == pytest.approx([2, 4.5, 6.5, 9], abs=0.2)


def test_chunks_of_any_size_give_the_same_result():
    pcm = stream(1, linda(rate=16000), 1, cori(rate=16000), rate=16000)
    whole = heard(pcm, rate=16000)
    assert names(whole) == ["linda", None]
    assert heard(pcm, rate=16000, chunk=77) == whole
    assert heard(pcm.astype("<i2").tobytes(), rate=16000, chunk=333) == whole
    assert heard(pcm / 32768, rate=16000, chunk=1000) == whole


@pytest.mark.parametrize(("sound", "name"), [(linda(), "linda"), (cori(), None)], ids=["member", "stranger"])
def test_the_decision_comes_within_half_a_second(sound, name):
    assert names(Listener(only_linda(), RATE, threshold=BETWEEN).feed(stream(1, sound, 0.5))) == [name]


@pytest.mark.parametrize("hiss", [0, 4])
@pytest.mark.parametrize("gap", [0.6, 60])
def test_evidence_never_outlives_its_utterance(gap, hiss):
    after_member = heard(stream(1, linda(), gap, cori(), 1, hiss=hiss))
    after_quiet = heard(stream(3.5 + gap, cori(), 1, hiss=hiss))
    assert names(after_member) == ["linda", None]
    spread = after_member[0].score - after_quiet[0].score
    assert after_member[1].score == pytest.approx(after_quiet[0].score, abs=spread / 20)


@pytest.mark.parametrize("rate", [0.5, 0.1, None, 1e-4, 1e-9])
def test_the_threshold_is_identifys(rate):
    listener = Listener(speakers(), RATE, false_accept=rate)
    found = listener.feed(stream(1, linda(), 1, linda(1.5), 1, said("ljspeech-test2"), 1))
    least = pycodec.identify(speakers(), (linda(), RATE), false_accept=rate).candidates[0].threshold
    assert len(found) >= 3
    assert [bool(one) for one in found] == [one.score >= least for one in found]


def test_long_talk_is_decided_in_pieces():
    found = heard(stream(1, *[linda()] * 8, *[cori()] * 6, 1))
    assert max(one.end - one.start for one in found) < 5.01
    assert sum(one.end - one.start for one in found) > 32
    assert {one.name for one in found if one.end < 21 and one.end - one.start > 2} == {"linda"}
    assert {one.name for one in found if one.start > 21} == {None}


@pytest.mark.parametrize("threshold", [-1000, 1000], ids=["named", "unknown"])
def test_two_words_with_a_pause_are_reported_once(threshold):
    found = Listener(only_linda(), RATE, threshold=threshold).feed(
        stream(1, linda(0.6), 0.7, linda(0.6), 0.5)
    )
    assert len(found) == 1
    assert found[0].end == pytest.approx(1.6 if found[0] else 2.9, abs=0.2)


def test_a_lone_word_that_barely_passes_waits_for_the_next():
    word = stream(1, linda(0.6), 0.5)
    (clear,) = Listener(only_linda(), RATE, threshold=-1000).feed(word)
    barely = Listener(only_linda(), RATE, threshold=clear.score - 0.5)
    assert barely.feed(word) == []
    assert barely.feed(stream(0.8)) == [clear]


def test_a_lone_word_is_named_at_once_or_rejected_after_a_second():
    word = stream(1, linda(0.6), 0.5)
    assert names(Listener(only_linda(), RATE, threshold=-1000).feed(word)) == ["linda"]
    strict = Listener(only_linda(), RATE, threshold=1000)
    assert strict.feed(word) == []
    assert names(strict.feed(stream(0.8))) == [None]


@pytest.mark.parametrize("noise", [slam(), beep()], ids=["slam", "beep"])
def test_a_noise_changes_nothing_around_it(noise):
    length = len(noise) / RATE
    plain = heard(stream(1, length, 0.5, linda(), 0.5, length, 0.5, cori(), 1))
    noisy = heard(stream(1, noise, 0.5, linda(), 0.5, noise, 0.5, cori(), 1))
    assert names(noisy) == names(plain) == ["linda", None]
    spread = plain[0].score - plain[1].score
    for one, other in zip(plain, noisy, strict=True):
        assert (one.start, one.end) == pytest.approx((other.start, other.end), abs=0.05)
        assert one.score == pytest.approx(other.score, abs=spread / 20)


def test_sleep_loses_none_of_the_first_syllable():
    pcm = stream(3, linda(), 1)
    core = native.CoreListener(UBM.core, RATE, [speakers()["linda"]], ["linda"], 100)
    core.feed(pcm[: 3 * RATE])
    assert not core.awake
    (utterance,) = core.feed(pcm[3 * RATE :])
    never_asleep = native.CoreStream(UBM.core)
    first = next(hop for hop in range(500) if len(never_asleep.feed(pcm[80 * hop : 80 * hop + 80])))
    # The gate gives its first pair of frames 11 hops after their start, and may pair them otherwise.
    assert utterance.start <= first + 1 - 11 + 1
    assert not core.awake


def test_repeated_failures_pause_the_decisions():
    pcm = stream(
        1, cori(), 1, cori(), 1, linda(), 8, cori(), 1, linda(), 8, linda(), 1, cori(), 1, linda(), 1
    )
    found = heard(pcm, max_failures=2, pause=10)
    assert names(found) == [None, None, None, None, None, "linda", None, "linda"]
    assert [at for at, one in enumerate(found) if one.score is None] == [2, 4]


def test_a_banks_changes_are_followed_even_within_an_utterance(cli, folder, tmp_path):
    bank = tmp_path / "family.bank"
    assert cli("bank", "add", bank, folder).status == 0
    listener = Listener(bank, RATE, threshold=BETWEEN)
    pcm = stream(1, linda(), 1)
    assert names(listener.feed(pcm)) == ["linda"]
    assert listener.feed(pcm[: 3 * RATE]) == []
    assert cli("bank", "remove", bank, "linda").status == 0
    assert names(listener.feed(pcm[3 * RATE :])) == [None]
    assert cli("bank", "remove", bank, "cori").status == 0
    assert names(listener.feed(stream(1, cori(), 1))) == [None]
    assert cli("bank", "add", bank, folder).status == 0
    assert names(listener.feed(pcm)) == ["linda"]


def test_a_file_deleted_from_a_folder_names_nobody(folder):
    listener = Listener(folder, RATE, threshold=BETWEEN)
    (folder / "linda.spk").unlink()
    assert names(listener.feed(stream(1, linda(), 1))) == [None]
    assert names(listener.feed(stream(1, cori(), 1))) == ["cori"]


def test_a_float_voiceprint_is_taken():
    assert names(
        heard(stream(1, linda()), {"linda": pycodec.enroll((linda(4), RATE), uncompressed=True)})
    ) == ["linda"]


def test_what_cannot_be_listened_for_is_refused(version1):
    old = pycodec.enroll((linda(4), RATE), version1)
    for members, options, message in [
        ({}, {}, "no speakers"),
        ({"old": old}, {}, "old.*needs voiceprints"),
        (only_linda(), {"max_failures": 0}, "failures must be from 1"),
        (only_linda(), {"false_accept": 0.9}, "at most 0.5"),
    ]:
        with pytest.raises(pycodec.PycodecError, match=message):
            Listener(members, RATE, **options)
    with pytest.raises(pycodec.AudioError, match="NaN"):
        Listener(only_linda(), RATE, threshold=BETWEEN).feed(np.full(80, np.nan))


def piped(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(data)))


def test_the_command_gives_the_listeners_lines(cli, folder, tmp_path, monkeypatch):
    pcm = stream(1, linda(), 1, cori())
    expected = [vars(one) for one in heard(pcm, speakers())]
    assert [one["name"] for one in expected] == ["linda", "cori"]
    (tmp_path / "hall.wav").write_bytes(wav(pcm))
    for data, words in [
        (b"", [tmp_path / "hall.wav"]),
        (wav(pcm), ["-"]),
        (wav(pcm, channels=2), ["-", "--channel", 2]),
        (pcm.astype("<i2").tobytes(), ["-", "--raw", "s16le:8000"]),
    ]:
        piped(monkeypatch, data)
        done = cli("listen", folder, *words, "--json", f"--threshold={BETWEEN}")
        assert (done.status, [json.loads(line) for line in done.out.splitlines()]) == (0, expected)
    done = cli("listen", folder, tmp_path / "hall.wav", "--threshold", 1000)
    assert (done.status, done.out.count("unknown")) == (1, 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (bytes(999), "--raw"),
        (wav(linda(), channels=2), "--channel"),
        (b"RIFF" * 9, "damaged"),
    ],
    ids=["empty", "no header", "stereo", "damaged"],
)
def test_a_bad_stream_is_named(cli, folder, monkeypatch, data, message):
    piped(monkeypatch, data)
    done = cli("listen", folder, "-")
    assert done.status == 2
    assert "standard input" in done.err
    assert message in done.err


@pytest.mark.parametrize("raw", [False, True])
def test_the_command_answers_while_the_pipe_is_open(folder, raw):
    pcm = stream(1, linda(rate=16000), 0.55, rate=16000)
    # A recorder's header cannot know the length.
    data = (b"" if raw else wav(pcm[:0], 16000)) + pcm.astype("<i2").tobytes()
    command = [
        "timeout",
        "120",
        sys.executable,
        "-m",
        "pycodec",
        "listen",
        folder,
        "-",
        "--raw",
        "s16le:16000",
    ]
    command.append(f"--threshold={BETWEEN}")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(data)
        process.stdin.flush()
        assert b"identified: linda" in process.stdout.readline()
    assert process.returncode == 0


def test_on_a_device_changed_speakers_accept_nobody_until_they_are_replaced():
    ubm = native.CoreUbm(UBM.device_bytes(threshold=BETWEEN))
    file = ffi.new("uint8_t[]", speakers()["linda"])
    speaker = ffi.new("gmmc_speaker *")
    listener = ffi.new("gmmc_listener *")
    utterance = ffi.new("gmmc_utterance *")
    size = len(speakers()["linda"])

    def hear(pcm):
        source, count = samples(pcm)
        rest = ffi.new("const int16_t **", source)
        assert lib.gmmc_listener_next(listener, rest, ffi.new("size_t *", count), utterance)
        return utterance.status, utterance.decision.accepted

    assert lib.gmmc_lloyd_open(speaker, ubm.view, file, size, ffi.NULL) == lib.GMMC_OK
    assert lib.gmmc_listener_start(listener, ubm.view, RATE, speaker, 1, 100) == lib.GMMC_OK
    assert hear(stream(1, linda(), 1)) == (lib.GMMC_OK, 1)
    file[size - 1] ^= 1
    assert hear(stream(1, linda(), 1)) == (lib.GMMC_STALE, 0)
    assert lib.gmmc_listener_replace(listener, speaker, 1) == lib.GMMC_STALE
    file[size - 1] ^= 1
    assert lib.gmmc_listener_replace(listener, speaker, 1) == lib.GMMC_OK
    assert hear(stream(1, linda(), 1)) == (lib.GMMC_OK, 1)
    # A count of failures that was kept over a power cut pauses at once.
    lib.gmmc_listener_limit(listener, 3, 30, 3)
    assert hear(stream(1, linda(), 1)) == (lib.GMMC_PAUSED, 0)


def test_a_change_to_the_bank_counts_from_the_very_next_chunk(tmp_path):
    pcm, chunk = np.r_[linda(), np.zeros(2 * RATE, np.int16)], RATE // 50
    chunks = [pcm[at : at + chunk] for at in range(0, len(pcm), chunk)]
    with pycodec.Bank(tmp_path / "family.bank", create=True) as bank:
        bank.add(speakers())
        listener = Listener(bank, RATE, threshold=BETWEEN)
        naming = next(at for at, each in enumerate(chunks) if "linda" in names(listener.feed(each)))
        listener = Listener(bank, RATE, threshold=BETWEEN)
        for each in chunks[:naming]:
            listener.feed(each)
        bank.remove("linda")
        assert "linda" not in names(listener.feed(chunks[naming]))
