import numpy as np
import pytest

from pycodec.errors import FormatError
from pycodec.evaluate.scores import join_scores, read_scores, write_scores
from pycodec.evaluate.trials import Trials


def trials_of(*segments, model="m"):
    count = len(segments)
    return Trials([model], list(segments), np.zeros(count, np.int32), np.arange(count, dtype=np.int32), None)


@pytest.fixture
def join(tmp_path):
    def join(text, *segments):
        (tmp_path / "scores").write_text(text)
        return join_scores(tmp_path / "scores", trials_of(*segments))

    return join


def test_a_refused_trial_writes_no_line_and_reads_as_a_rejection(tmp_path):
    path, trials = tmp_path / "scores", trials_of("a", "b", "c")
    write_scores(path, trials, [0.25, np.nan, -3])
    assert path.read_text() == "m a 0.25\nm c -3.0\n"
    with pytest.warns(UserWarning, match="missing for 1 of 3 trials.*'m' against 'b'"):
        assert read_scores(path, trials).tolist() == [0.25, -np.inf, -3]


@pytest.mark.parametrize("model", ["Ann Lee", '"x"', "O'Neil", "#1", "a,b;c", "李\u3000明", "model"])
def test_names_and_scores_read_back_exactly(tmp_path, model):
    trials, scores = trials_of("test", 'say "hi"', " 1", model=model), [1 / 3, -1e-9, 7]
    write_scores(tmp_path / "scores", trials, scores)
    assert read_scores(tmp_path / "scores", trials).tolist() == scores


@pytest.mark.parametrize(
    "text",
    [
        "m b -2\nm a 1.5\n",
        "m.spk a.wav 1.5\nm b.WAV -2\n",
        "1.5 m a\n-2 m b\n",
        "m a 1.5 target\nm b -2 nontarget\n",
        "m a 1 1.5\nm b 0 -2\n",
        "enrol test label score\nm a 1 1.5\nm b -1 -2\n",
        "model,segment,llr,score\nm,a,9,1.5\nm,b,8,-2\n",
        '"V1" "V2" "V3"\n"1" "m" "a" 1.5\n"2" "m" "b" -2\n',
        "m;a;1,5\nm;b;-2\n",
        "modelid\tsegmentid\tside\tLLR\nm\ta\ta\t1.5\nm\tb\ta\t-2\n",
    ],
)
def test_scores_join_by_id(join, text):
    joined = join(text, "a", "b.wav")
    assert (joined.scores.tolist(), joined.notes) == ([1.5, -2], [])


def test_an_exact_id_wins(join):
    assert join("m a 1\nm a.wav 2\nm a.flac 3\n", "a.wav", "a").scores.tolist() == [2, 1]


def test_oddities_are_counted(join):
    joined = join("m a 1\nm z 5\nm a 1.0\nm b nan\nm z 6\n", "a", "b", "c")
    assert joined.scores.tolist() == [1, -np.inf, -np.inf]
    assert (joined.missing, joined.duplicates, joined.unused, len(joined.notes)) == (2, 1, 2, 3)


@pytest.mark.parametrize(
    ("text", "segments", "message"),
    [
        ("m a 1\nm b 1\nm a 2\n", "ab", "line 3: duplicate of 'm' against 'a' on line 1"),
        ("m a.wav 1\nm a.flac 2\n", "a", "line 2: duplicate"),
        ("m a 1\n", ["a.wav", "a.flac"], "ambiguous"),
        ("a m 1\n", "a", "no score matches a trial"),
        ("m a nan\n", "a", "missing or NaN"),
        ("m a 1\nm b high\n", "ab", "line 2: 'high' is not a number"),
        ("model,segment,llr,similarity\nm,a,1,2\n", "a", "line 1: the score may be 'llr' or 'similarity'"),
        ("", "a", "holds no scores"),
    ],
)
def test_bad_score_files(join, text, segments, message):
    with pytest.raises(FormatError, match=message):
        join(text, *segments)
