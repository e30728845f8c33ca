"""A short, seeded run of programs/fuzz.c under ASan and UBSan."""

import struct

import pytest

from tests.csrc.fuzzing import DEFINES, SOURCES, inputs, seeds, voiceprint_seeds
from tests.csrc.targets import call, installed, values_printed

LOCK = {"utterances": 0.01, "enrolments": 0.002, "matches": 0.01}
# The seeds, the number of runs, and the share of those that must get as far as each stage.
VERSIONS = {
    1: (seeds, 8000, {"ubms": 0.3, "speakers": 0.15, "verified": 0.04, "images": 0.02, "updates": 0.005}),
    2: (voiceprint_seeds, 1500, {"ubms": 0.5, "speakers": 0.3, "voiceprints": 0.1, "images": 0.005} | LOCK),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    target, flags = installed("native"), [*DEFINES, "-DREPLAY", "-g1", "-Og"]
    return target.link(
        "fuzz", target.compile(tmp_path_factory.mktemp("fuzz"), SOURCES, *flags), *flags, "-lm"
    )


@pytest.mark.parametrize("version", VERSIONS)
def test_no_file_upsets_the_core_or_parts_it_from_a_kernel(program, version):
    pairs, runs, shares = VERSIONS[version]
    stream = b"".join(struct.pack("<I", len(data)) + data for data in inputs(pairs(), runs))
    reached = values_printed(call(program, input=stream))
    for stage, share in shares.items():
        assert reached[stage][0] > share * runs, f"too few inputs got as far as {stage}"
