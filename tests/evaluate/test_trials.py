import pytest

from pycodec.errors import FormatError, PycodecError
from pycodec.evaluate.trials import read_trials
from pycodec.support.ids import IdIndex


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "trials").write_text(text, "utf-8")
        trials = read_trials(tmp_path / "trials", **options)
        labels = [None] * len(trials) if trials.is_target is None else trials.is_target
        rows = zip(trials.model_index, trials.segment_index, labels, strict=True)
        return [(trials.models[model], trials.segments[segment], label) for model, segment, label in rows]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "ann x/1.wav target\nbo x/1.wav nontarget\n",
        "1 ann x/1.wav\n0 bo x/1.wav\n",
        "modelid\tsegmentid\tside\ttargettype\tgender\nann\tx/1.wav\ta\ttarget\tf\nbo\tx/1.wav\ta\tnontarget\t\n",
        "# Speaker trial list\nann x/1.wav TARGET\nbo x/1.wav Non-Target\n",
        "Test file;Label;Model ID\nx/1.wav;TRUE;ann\nx/1.wav;FALSE;bo\n",
        "model,segment,answer\nann,x/1.wav,tgt\nbo,x/1.wav,imp\n",
        "ann x/1.wav 1\nbo x/1.wav -1\n",
        "+1 ann x/1.wav\n-1 bo x/1.wav\n",
        "ann x/1.wav 1 0.75\nbo x/1.wav 0 -0.25\n",
        '"model" "segment" "label"\n"1" "ann" "x/1.wav" TRUE\n"2" "bo" "x/1.wav" FALSE\n',
        "model segment target\nann x/1.wav 1\nbo x/1.wav 0\n",
    ],
)
def test_every_style_gives_the_same_trials(read, text):
    assert read(text) == [("ann", "x/1.wav", True), ("bo", "x/1.wav", False)]


def test_ids_that_look_like_labels_or_titles_stay_ids(read):
    assert read("1 5 1\n0 5 0\n") == [("1", "5", True), ("0", "5", False)]
    assert read("1 5 6\n0 5 7\n") == [("5", "6", True), ("5", "7", False)]
    assert read("enroll test target\nenroll b nontarget\n") == [
        ("enroll", "test", True),
        ("enroll", "b", False),
    ]


def test_the_two_sides_of_a_call_are_two_segments(read):
    text = "modelid\tsegment\tside\ttargettype\nm\ts\ta\ttarget\nm\ts\tb\tnontarget\n"
    assert read(text) == [("m", "s", True), ("m", "s:b", False)]


@pytest.mark.parametrize("text", ["a b\n", "model,segment\na,b\n", "modelid\tsegmentid\tside\na\tb\ta\n"])
def test_labels_are_optional_only_on_request(read, text):
    assert read(text, labelled=False) == [("a", "b", None)]
    with pytest.raises(FormatError, match="no label"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no trials"),
        ("ann one targt\nbo two target\n", "line 1: the label 'targt'"),
        ("alice monday maybe\nbo friday target\ncy sunday nontarget\n", "line 1: the label 'maybe'"),
        ("a b maybe\n", "line 1: the label 'maybe'"),
        ("a b\na c target\na d target\n", "line 1: expected 'model segment label'"),
        (
            "a b target\na c target\na b nontarget\n",
            "line 3: 'a' against 'b' has the opposite label on line 1",
        ),
    ],
)
def test_bad_lists(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


def test_ids_match_with_or_without_an_extension():
    index = IdIndex(["a.1", "a.2.wav", "b", "b.wav", "id1/x/001.M4A", "john.doe", "Zoe\u0308.spk"])
    wanted = {"a.1.flac": 0, "a.2": 1, "b": 2, "b.wav": 3, "id1/x/001.wav": 4, "Zo\xeb": 6}
    wanted |= dict.fromkeys(["a", "a.3", "john", "john.smith", "001"])
    assert {id: index.find(id) for id in wanted} == wanted


def test_an_ambiguous_id_is_an_error():
    with pytest.raises(PycodecError, match=r"'a\.wav' or 'a\.flac'"):
        IdIndex(["a.wav", "a.flac"]).find("a")
