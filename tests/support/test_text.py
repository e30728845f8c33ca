import pytest
from hypothesis import given
from hypothesis import strategies as st

from pycodec.errors import FormatError, LimitError
from pycodec.support.text import SEGMENTS, UTT2SPK, WAV_SCP, quote, read_table

CLEAN = "u1 rec1 0.5 2.25\nü2 rec2 3 4.5\n"
ROWS = [("u1", "rec1", 0.5, 2.25), ("ü2", "rec2", 3, 4.5)]


@pytest.fixture
def read(tmp_path):
    def read(text, columns=SEGMENTS, encoding="utf-8", **options):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return [row for _, row in read_table(tmp_path / "list", columns, **options)]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_marks_and_line_endings(read, encoding, ending):
    assert read("\ufeff" + CLEAN.replace("\n", ending), encoding=encoding) == ROWS


@pytest.mark.parametrize("separator", [" ", "   ", "\t", " \t", ",", ", ", ";", " ; "])
@pytest.mark.parametrize(
    "top",
    [
        "",
        "\n# a comment\n\n",
        "#------\n",
        "Segments\n\nutt rec start end\n",
        "Utt_ID Recording Start End\n",
        "V1 V2 V3 V4\n",
    ],
)
def test_separators_titles_and_headers(read, separator, top):
    assert read((top + CLEAN).replace(" ", separator)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        '"u1","rec1","0.5","2.25"\n"ü2","rec2","3","4.5"',
        "sep=;\nu1;rec1;0,5;2,25\n;;;\nü2;rec2;3;4,5\n",
        ",u1,rec1,0.5,2.25,,\n,ü2,rec2,3,4.5,,\n",
        "u1\trec1\t0.5\t2.25\nü2 rec2 3\t4.5 \n",
        "u1 rec1 0.5 2.25 # noisy\nü2 rec2 3 4.5\n",
        "Title\nend,note,start,recording,utterance\n2.25,,0.5,rec1,u1\n4.5,x y,3,rec2,ü2\n",
        '"utt" "rec" "start" "end"\n"1" "u1" "rec1" 0.5 2.25\n"b" "ü2" "rec2" 3 4.5\n',
        "utt rec start end\n1 u1 rec1 0.5 2.25\n2 ü2 rec2 3 4.5\n",
        '"1" "u1" "rec1" 0.5 2.25\n"2" "ü2" "rec2" 3 4.5\n',
        '"","V1","V2","V3","V4"\n"1","u1","rec1",0.5,2.25\n"2","ü2","rec2",3,4.5\n',
        "utt rec start end\nu1 rec1 0.5 2.25\n\ufeffutt rec start end\nü2 rec2 3 4.5\n",
    ],
)
def test_as_spreadsheets_and_people_save_it(read, text):
    assert read(text) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n# note\nu3 rec3 1\n", "line 5: expected 'utterance recording start end'"),
        (CLEAN + "u3 rec3 1 soon\n", "line 3: 'soon' is not a number"),
        ("u0 rec0 1 soon\n" + CLEAN, "line 1: 'soon'"),
        ("first take begins later\n" + CLEAN, "line 1: 'begins' is not a number; if this line is a title"),
        ("My segments\n" + CLEAN, "line 1: expected .* start it with '# '"),
        (CLEAN + "#3 rec3 1\n", "line 3: expected .* start it with '# '"),
        ("u0 rec0 1 soon\nutt rec start end\n" + CLEAN, "line 1: comes before the header on line 2"),
        ("utt rec start stop end_time\nu1 rec1 0 1 2\n", "line 1: the end may be 'stop' or 'end_time'"),
        ("u0 rec0\n" + CLEAN, "line 1: expected"),
        ("u1,rec1,0,1\nu2,,0,1\n", "line 2: expected"),
        ("u1;rec1;0;1,250\n", "line 1: the comma in '1,250'"),
        ("u1 rec1\0 0 1\n", "line 1: not UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_never_taken_for_a_title(read, text, message):
    with pytest.raises(FormatError, match=f"list: {message}"):
        read(text)


def test_a_legacy_encoding_is_refused_at_its_line(read):
    with pytest.raises(FormatError, match="line 2: not UTF-8"):
        read(CLEAN, encoding="cp1252")


def test_an_endless_line_is_refused(read):
    with pytest.raises(LimitError, match="line 1"):
        read("x" * 100_000)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("path", ["/a/b.wav", "/my  calls/a, b.wav", 'sox "a b.wav" -t wav - remix 1,2 |'])
def test_the_last_field_can_be_the_rest_of_the_line(read, separator, path):
    assert read(f"r1{separator}{path}\r\n", WAV_SCP, rest=True) == [("r1", path)]


def test_the_rest_of_the_line_may_be_quoted_and_have_a_header(read):
    text = 'recording path\nr1 "a b.wav"\n"r 2" c d.wav\n'
    assert read(text, WAV_SCP, rest=True) == [("r1", "a b.wav"), ("r 2", "c d.wav")]


def test_an_id_may_start_with_a_hash(read):
    assert read("#3 ann\n# 4 bo\nu5 #6\n", UTT2SPK) == [("#3", "ann"), ("u5", "#6")]


@pytest.mark.parametrize("text", ['u1 "Ann Lee"\n', "u1\tAnn Lee\n", "u1,Ann Lee\n"])
def test_a_name_with_a_space_needs_quotes_or_another_separator(read, text):
    assert read(text, UTT2SPK) == [("u1", "Ann Lee")]


names = st.text(st.sampled_from("ab1 \"',;#\\é語\u3000"), min_size=1, max_size=6).filter(str.strip)


@given(st.lists(st.tuples(names, names), min_size=1, max_size=4))
def test_quoted_names_read_back(tmp_path_factory, pairs):
    path = tmp_path_factory.mktemp("names") / "list"
    path.write_text("".join(f"{quote(a)} {quote(b)} 0 1\n" for a, b in pairs), "utf-8")
    assert [row[:2] for _, row in read_table(path, SEGMENTS)] == pairs
