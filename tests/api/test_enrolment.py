"""One person to a model, adding speech to a speaker, and comparing two recordings."""

import shutil

import numpy as np
import pytest

import pycodec
from pycodec.codec.speaker import describe
from pycodec.corpus.listing import by_speaker, find_utterances
from pycodec.pipeline import one_voice
from pycodec.pipeline.evidence import Evidence
from pycodec.pipeline.recording import Recording
from tests.audio.recordings import CLIPS, ENROLMENT, GENUINE, IMPOSTOR, VERSION1, pcm, save, version1_ubm

ANY_SCORE = -1000
TAKES = sorted(CLIPS.glob("passphrase/ljspeech-take*.wav"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def thirds():
    return [save(f"{at}.wav", part) for at, part in enumerate(np.array_split(pcm(ENROLMENT), 3))]


@pytest.fixture
def strict_bar(monkeypatch, thirds):
    """Halfway between one demo voice's score and two's, so that these tests outlive a retraining."""

    def score(*paths):
        evidence = Evidence(pycodec.Ubm.default(), keep_voiceprints=True)
        evidence.listen([Recording(evidence.ubm, path) for path in paths])
        return one_voice.widest_split(
            [one_voice.Voice("", one) for one in evidence.voiceprints.values()]
        ).score

    bar = (score(*thirds) + score(*thirds, IMPOSTOR)) / 2
    monkeypatch.setattr(one_voice, "OTHER_VOICE", bar)


@pytest.mark.parametrize("options", [[], ["--no-compensation"], ["--ubm", VERSION1]])
def test_the_odd_voice_is_named(strict_bar, thirds, cli, options):
    refused = cli("enroll", *thirds, IMPOSTOR, "-o", "a.spk", *options)
    assert refused.status == 2 and f"the voice in {IMPOSTOR} is unlike" in refused.err
    assert not cli("enroll", *thirds, "-o", "a.spk", *options).status
    assert not cli("enroll", *thirds, IMPOSTOR, "--same-speaker", "-o", "b.spk", *options).status


def test_the_check_changes_no_byte():
    assert pycodec.enroll([ENROLMENT, GENUINE]) == pycodec.enroll([ENROLMENT, GENUINE], same_speaker=True)


def test_a_crowd_is_refused_and_each_of_them_enrols(shared, tmp_path):
    speakers = list(by_speaker(find_utterances([shared / "speech/background"])).values())[::20]
    with pytest.raises(pycodec.OtherVoiceError):
        pycodec.enroll([theirs[0].source for theirs in speakers])
    for theirs in speakers:
        microphone = shared / "speech/clean" / theirs[0].speaker
        assert pycodec.enroll([microphone, *(one.source for one in theirs)])


def test_short_clips_of_one_person_enrol(shared):
    assert pycodec.enroll(shared / "audio-forms/reported/half-seconds")
    for folder in sorted((shared / "speech/words/enroll").iterdir())[:10]:
        assert pycodec.enroll(folder)


def test_a_listing_of_several_speakers_is_refused(cli, tmp_path):
    (tmp_path / "wav.scp").write_text(f"u1 {GENUINE}\nu2 {GENUINE}\n")
    assert not cli("enroll", ".", "-o", "a.spk").status
    (tmp_path / "utt2spk").write_text("u1 ann\nu2 bo\n")
    refused = cli("enroll", ".", "-o", "b.spk")
    assert refused.status == 2 and "ann, bo" in refused.err and "--each" in refused.err


def test_subfolders_must_be_shown_to_be_one_person(tmp_path):
    for folder, path in ("monday", ENROLMENT), ("friday", GENUINE):
        save(tmp_path / "long" / folder / "a.wav", pcm(path))
        save(tmp_path / "short" / folder / "a.wav", pcm(path)[:16000])
    assert pycodec.enroll("long")
    with pytest.raises(pycodec.OtherVoiceError, match="subfolders name speakers"):
        pycodec.enroll("short")
    assert pycodec.enroll(["short/monday", "short/friday"])


def test_python_reports_what_the_command_does(cli):
    for takes, enough in (TAKES, True), (TAKES[:2], False):
        reports = []
        data = pycodec.enroll(takes, report=reports.append)
        facts = cli("enroll", *takes, "-o", "a.spk", "--force", "--json").json
        (found,) = reports
        assert found.data == data and found.enough == facts["enough"] == enough
        assert (found.speech_seconds, found.clipped_share) == (facts["speech_seconds"], facts["clipped"])


@pytest.mark.parametrize("compensate", [True, False])
@pytest.mark.parametrize("load", [pycodec.Ubm.default, version1_ubm])
def test_earlier_and_new_speech_count_by_their_amounts(load, compensate):
    ubm = load()

    def shifts(data):
        return ubm.shifts_to(pycodec.decode(data, ubm)).ravel()

    def enrol(audio):
        return pycodec.enroll(audio, ubm, compensate=compensate, uncompressed=True)

    at_once = enrol([ENROLMENT, GENUINE])
    for first, later in (ENROLMENT, GENUINE), (GENUINE, ENROLMENT):
        updated = pycodec.enroll(later, ubm, update=enrol(first), threshold=ANY_SCORE)
        facts = describe(updated)
        assert facts["speech_seconds"] == pytest.approx(describe(at_once)["speech_seconds"], rel=0.1)
        assert facts["normalised"] == compensate and facts["codec"] == "float"
        likeness = np.corrcoef([shifts(data) for data in (at_once, updated, enrol(ENROLMENT))])[0]
        assert likeness[1] > likeness[2]


def test_an_update_in_place_keeps_the_size_and_refuses_a_stranger(cli, tmp_path):
    cli("enroll", GENUINE, "--bytes", 255, "-o", "a.spk")
    before = (tmp_path / "a.spk").read_bytes()
    words = "--update", "a.spk", "-o", "a.spk", "--force"
    refused = cli("enroll", IMPOSTOR, *words)
    assert refused.status == 2 and "does not pass as a.spk" in refused.err
    assert (tmp_path / "a.spk").read_bytes() == before
    assert not cli("enroll", GENUINE, *words).status
    after = (tmp_path / "a.spk").read_bytes()
    assert len(after) == len(before) and after != before
    assert after == pycodec.enroll(GENUINE, update=before)


def test_an_update_brings_a_version_1_speaker_to_the_default(cli, tmp_path):
    old = pycodec.enroll([ENROLMENT, GENUINE], VERSION1)
    with pytest.raises(pycodec.OtherVoiceError):
        pycodec.enroll(IMPOSTOR, update=old)
    assert pycodec.enroll(GENUINE, update=old, size=512) == pycodec.enroll(GENUINE)
    with pycodec.Bank("old.bank", create=True) as bank:
        bank.add({"ann": old})
    assert "moved" in cli("enroll", GENUINE, "--update", "old.bank", "-o", "new.bank", "--name", "ann").out
    assert not cli(
        "enroll", GENUINE, "--update", "old.bank", "-o", "old.bank", "--name", "ann", "--force"
    ).status
    for path, version in ("old.bank", 1), ("new.bank", 2):
        with pycodec.Bank(path) as bank:
            assert describe(bank["ann"])["version"] == version and bank["ann"] != old


def test_what_cannot_be_updated_says_why(cli):
    with pytest.raises(pycodec.PycodecError, match="means alone"):
        pycodec.enroll(GENUINE, update=pycodec.enroll(ENROLMENT, weights=True))
    with pytest.raises(pycodec.FormatError):
        pycodec.enroll(GENUINE, update=b"damaged")
    assert "go with --update" in cli("enroll", GENUINE, "-o", "a.spk", "--threshold", 1).err


def test_compare_enrols_the_longer_and_verifies_the_other(cli):
    for other in GENUINE, IMPOSTOR:
        wanted = pycodec.verify(pycodec.enroll(ENROLMENT), other)
        assert pycodec.compare(ENROLMENT, other) == pycodec.compare(other.read_bytes(), ENROLMENT) == wanted
    shutil.copy(GENUINE, "copy.wav")
    assert cli("compare", GENUINE, "copy.wav", "--json").json["accepted"]
    assert cli("compare", GENUINE, IMPOSTOR).status == 1
    assert cli("compare", GENUINE, IMPOSTOR, "--threshold", ANY_SCORE).status == 0
    silent = cli("compare", GENUINE, save("quiet.wav", np.zeros(16000, np.int16)))
    assert silent.status == 2 and "quiet.wav" in silent.err


def test_an_update_is_taken_exactly_when_verify_accepts():
    data = pycodec.enroll(ENROLMENT)
    score = pycodec.verify(data, GENUINE).score
    assert pycodec.enroll(GENUINE, update=data, threshold=score) != data
    with pytest.raises(pycodec.OtherVoiceError):
        pycodec.enroll(GENUINE, update=data, threshold=score + 0.001)


@pytest.mark.parametrize("ubm", [None, VERSION1])
def test_a_stranger_cannot_hide_in_an_update(ubm):
    data = pycodec.enroll(ENROLMENT, ubm)
    with pytest.raises(pycodec.OtherVoiceError, match=f"{IMPOSTOR.name} does not pass"):
        pycodec.enroll([ENROLMENT, IMPOSTOR], update=data, same_speaker=True)


def test_a_folder_of_people_who_said_single_words_is_refused(shared):
    with pytest.raises(pycodec.OtherVoiceError):
        pycodec.enroll(shared / "speech/words/enroll")
