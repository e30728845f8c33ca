from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pycodec.corpus.listing import Utterance
from pycodec.evaluate.sweep_sets import draw_trials, open_set


def utterances(names):
    """Each name stands for its own source."""
    return [Utterance(name, name.split("/")[0], name) for name in names]


@given(st.lists(st.integers(1, 5), min_size=1, max_size=8), st.integers(1, 9), st.integers(0, 9))
def test_drawn_trials_are_sound(counts, impostors, seed):
    names = [f"s{speaker}/{take}" for speaker, count in enumerate([*counts, 2]) for take in range(count)]
    drawn = draw_trials("x", utterances(names), seed, impostors)
    trials, speakers = drawn.trials, drawn.speakers
    assert sorted([*(one for sources in drawn.enrolments for one in sources), *drawn.tests]) == sorted(names)
    assert len(trials.distinct()) == len(trials)
    for segment, name in enumerate(drawn.tests):
        rows = trials.segment_index == segment
        met, own = [trials.models[at] for at in trials.model_index[rows]], name.split("/")[0]
        enrolled = own in trials.models
        assert trials.labels[rows].tolist() == [model == own for model in met]
        assert (own in met, len(met) - enrolled) == (enrolled, min(impostors, len(trials.models) - enrolled))
    same = speakers.of_model[trials.model_index] == speakers.of_segment[trials.segment_index]
    assert np.array_equal(same, trials.labels)


def test_the_seed_settles_the_split():
    found = utterances(f"{speaker}/{take}" for speaker in "ab" for take in range(10))
    assert (
        draw_trials("x", found, 1).tests == draw_trials("x", found, 1).tests != draw_trials("x", found).tests
    )


def test_a_session_is_never_on_both_sides():
    found = utterances(f"{who}/{day}/{take}" for who in "ab" for day in ("mon", "fri") for take in range(5))
    drawn = draw_trials("x", found)
    enrolled = {Path(one).parent for sources in drawn.enrolments for one in sources}
    assert len(enrolled) == 2 and enrolled.isdisjoint(Path(one).parent for one in drawn.tests)


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("1 a/1.wav a/2.wav\n0 a/2.wav b/1.wav\n", [["a/1.wav"], ["a/2.wav"]]),
        ("a a/2 target\na b/1 nontarget\n", [["a/1.wav", "a/3.wav"]]),
    ],
)
def test_models_in_one_folder_are_recordings_or_speakers_less_their_tests(tmp_path, listing, expected):
    for name in "a/1.wav", "a/2.wav", "a/3.wav", "b/1.wav":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "trials.txt").write_text(listing)
    found = open_set(tmp_path, pytest.fail).enrolments
    assert [[Path(one.path).relative_to(tmp_path).as_posix() for one in own] for own in found] == expected
