import pytest

from pycodec.errors import FormatError
from pycodec.evaluate.speakers import find_speakers, speakers_of_list
from pycodec.evaluate.trials import read_trials


def listed(folder, text):
    (folder / "trials").write_text(text)
    return read_trials(folder / "trials"), folder / "trials"


def test_target_trials_link_ids_across_both_roles(tmp_path):
    speakers = speakers_of_list(
        *listed(tmp_path, "1 a.wav b.wav\n1 c.wav d.wav\n1 b.wav c.wav\n0 a.wav e.wav\n")
    )
    assert (speakers.of_model.tolist(), speakers.of_segment.tolist()) == ([0, 0, 0], [0, 0, 0, 1])


def test_numbered_models_are_not_the_segments_of_the_same_number(tmp_path):
    assert speakers_of_list(*listed(tmp_path, "5 6 target\n6 7 target\n")).count == 2


def test_utt2spk_beside_the_list_joins_what_the_trials_cannot(tmp_path):
    trials = listed(tmp_path, "ann a1.wav target\nann b1.wav nontarget\nann b2.wav nontarget\n")
    assert speakers_of_list(*trials).count == 3
    (tmp_path / "utt2spk").write_text("a1 ann\nb1 bo\nb2 bo\nc1 cy\n")
    assert speakers_of_list(*trials).count == 2


def test_a_chosen_utt2spk_must_be_for_these_trials(tmp_path):
    (tmp_path / "other").write_text("x y\n")
    with pytest.raises(FormatError, match="names none"):
        speakers_of_list(*listed(tmp_path, "a b target\n"), tmp_path / "other")


def test_the_speakers_of_a_real_list(shared):
    trials = read_trials(shared / "speech/long/trials.txt")
    assert (trials.is_target.sum(), len(trials)) == (1208, 16366)
    assert find_speakers(trials, shared / "speech/long/utt2spk").count == 28


@pytest.mark.parametrize("top", ["", "utt spk\n"])
def test_a_third_word_in_utt2spk_is_refused(tmp_path, top):
    (tmp_path / "trials").write_text("alice u1 target\n")
    (tmp_path / "utt2spk").write_text(top + "u1 alice mon\n")
    with pytest.raises(FormatError, match="expected 'utterance speaker'"):
        find_speakers(read_trials(tmp_path / "trials"), tmp_path / "utt2spk")
