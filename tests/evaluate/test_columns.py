"""The quick reader of large tables must give what the careful one gives, errors included."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycodec import PycodecError, native
from pycodec.evaluate import columns
from pycodec.evaluate.matching import first_places
from pycodec.evaluate.trials import LABEL, MODEL, SCORE, SEGMENT
from pycodec.support.text import lines, read_table, tables

COLUMNS = (MODEL, SEGMENT, SCORE, LABEL)
TITLES = ["model", "segment", "score", "label"]
ODD_FIELDS = [
    *TITLES,
    *[
        "",
        " ",
        "#",
        "#3",
        "# a",
        "sep=;",
        '"a b"',
        '"',
        "a b",
        "é語",
        "a\xa0b",
        "\u3000",
        "\x1a",
        "\x0c",
        "\0",
    ],
    *[
        ",",
        ";",
        "\t",
        "\n",
        "\r",
        "\r\n",
        "\ufeff",
        "\ufeffa",
        "\ufffd",
        "x" * 70_000,
        "Target",
        "non-target",
    ],
    *[
        "NA",
        "nan",
        "-inf",
        "Infinity",
        "nan(1)",
        "0x10",
        "1_0",
        "1e3",
        "1e",
        "1,5",
        "1,250",
        "\u22121",
        "+.5",
    ],
    *["-", ".", "-0", "1.2.3", "1" * 70, "\x0c1"],
]


def outcome(read):
    try:
        return repr(list(read()))
    except PycodecError as error:
        return type(error), str(error)


def by_columns(path):
    for line_numbers, found in columns.read_columns(path, COLUMNS, [COLUMNS]):
        cells = [np.array(values, object)[codes].tolist() for values, codes in found]
        yield from zip(line_numbers.tolist(), zip(*cells, strict=True), strict=True)


@settings(max_examples=600, deadline=None, derandomize=True)
@given(
    st.sampled_from([" ", "  ", "\t", ",", ", ", ";"]),
    st.booleans(),
    st.lists(st.tuples(st.integers(5, 19), st.integers(0, 3), st.sampled_from(ODD_FIELDS)), max_size=2),
    st.sampled_from(["", "\n", " \n", "\n\n"]),
)
def test_both_readers_agree(tmp_path_factory, separator, has_header, oddities, ending):
    rows = [[f"m{row % 3}", f"s{row}", str(row / 7), "target"] for row in range(20)]
    for row, place, field in oddities:
        rows[row][place] = field
    if has_header:
        rows[0] = rows[12] = TITLES
    path = tmp_path_factory.getbasetemp() / "both readers"
    path.write_bytes(("\n".join(map(separator.join, rows)) + ending).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_HEAD_LINES", 4)
        patch.setattr(lines, "_BLOCK_CHARACTERS", 70)
        assert outcome(lambda: by_columns(path)) == outcome(lambda: read_table(path, COLUMNS))


@pytest.mark.parametrize("separator", [None, "\t", ","])
def test_plain_lines_are_split_in_c_and_numbers_rounded_as_by_python(separator):
    draw = random.Random(0)
    numbers = [repr(draw.gauss(0, 10 ** draw.randint(-6, 18))) for _ in range(20_000)]
    numbers += [f"{draw.uniform(-9, 9):.{draw.randint(0, 20)}f}" for _ in range(20_000)]
    numbers += [
        "9007199254740993",
        "9007199254740993.001",
        "4503599627370497.5",
        "9" * 19,
        "." + "0" * 18 + "1",
    ]
    names = [f"name{draw.randrange(5000)}" for _ in numbers]
    text = "".join(f"{name}{separator or ' '}{number}\n" for name, number in zip(names, numbers, strict=True))
    words, found = native.split_rows(text.encode(), len(names), separator, [False, True], 100)
    assert words.values == list(dict.fromkeys(names))
    assert [words.values[code] for code in words.codes] == names
    assert found.values.tolist() == list(map(float, numbers))


@pytest.mark.parametrize("spacing", [1, 10**9])
def test_a_key_is_found_where_it_first_occurs(spacing):
    keys = np.array([5, 2, 5, 0, 2]) * spacing
    assert first_places(np.array([2, 7, 5, 0, 1]) * spacing, keys).tolist() == [1, -1, 0, 3, -1]
