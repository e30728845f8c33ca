"""What the scripts in formats/ derive is what is committed."""

import re
import runpy
import zlib

import numpy as np
import pytest

from pycodec import native
from tests.codec.vectors import FOLDER
from tests.reference import arithmetic, files

FORMATS = FOLDER.parent
# The positive levels. Gaussian: Max (1960), table I. Laplacian: Adams and Giesler (1978), as tabulated by
# Jayant and Noll (1984), table 4.3.
PUBLISHED = {
    (0, 1): [0.707],
    (0, 2): [0.420, 1.834],
    (0, 3): [0.233, 0.833, 1.673, 3.087],
    (0, 4): [0.124, 0.405, 0.729, 1.111, 1.578, 2.178, 3.017, 4.432],
    (1, 1): [0.7980],
    (1, 2): [0.4528, 1.510],
    (1, 3): [0.2451, 0.7560, 1.344, 2.152],
    (1, 4): [0.1284, 0.3881, 0.6568, 0.9424, 1.256, 1.618, 2.069, 2.733],
}


def script(name):
    return runpy.run_path(str(FORMATS / name))


def test_the_header_and_the_pages_have_not_drifted():
    generate = script("generate.py")
    outputs = generate["outputs"]()
    for path, text in outputs.items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name}: run python formats/generate.py"
    assert {*FORMATS.glob("*.md"), FORMATS.parent / "csrc/core/layout.h"} == set(outputs)
    assert set(re.findall(r"<!-- (\w+) -->", "".join(outputs.values()))) >= set(generate["STRUCTS"])


def test_the_frozen_table_is_what_the_script_derives():
    frozen = (FORMATS / "lloyd_max.bin").read_bytes()
    assert frozen == native.level_tables() and zlib.crc32(frozen) == 0x085B961B
    derived = np.frombuffer(script("lloyd_max.py")["tables"](), "<i4")
    assert np.abs(derived - np.frombuffer(frozen, "<i4")).max() <= 1


@pytest.mark.parametrize(("family", "bits"), PUBLISHED)
def test_levels_match_published_values(family, bits):
    levels = np.array(files.levels(family, bits)[1 << bits - 1 :]) / 2**20
    np.testing.assert_allclose(levels, PUBLISHED[family, bits], 0, 1e-3)


@pytest.mark.parametrize("bits", range(1, 17))
@pytest.mark.parametrize("family", [0, 1])
def test_every_level_is_its_cells_centroid(family, bits):
    from scipy.special import erfc

    levels = np.array(files.levels(family, bits)[1 << bits - 1 :]) / 2**20
    edges = np.r_[0, (levels[1:] + levels[:-1]) / 2, 99]
    masses = erfc(edges / 2**0.5) if family else np.exp(-(2**0.5) * edges)
    moments = (2 / np.pi) ** 0.5 * np.exp(-(edges**2) / 2) if family else (edges + 0.5**0.5) * masses
    np.testing.assert_allclose(np.diff(moments) / np.diff(masses), levels, 0, 1.5e-6)


def test_the_specs_two_functions_are_as_close_as_it_says():
    values = np.r_[1:70000, 2**31 - 1]
    assert (
        np.abs([arithmetic.log2_q16(int(v)) for v in values] / np.float64(65536) - np.log2(values)).max()
        < 2e-4
    )
    assert (
        np.abs([arithmetic.exp2_minus_q16(int(x)) / 65536 for x in values] - 2 ** (-values / 4096)).max()
        < 2e-4
    )
