"""A short, seeded run of programs/fuzz.c under ASan and UBSan."""

import struct

from tests.csrc.fuzzing import DEFINES, SOURCES, inputs
from tests.csrc.targets import call, installed, values_printed

RUNS = 8000


def test_no_file_upsets_the_core_or_parts_it_from_a_kernel(tmp_path):
    target, flags = installed("native"), [*DEFINES, "-DREPLAY", "-g1", "-Og"]
    program = target.link("fuzz", target.compile(tmp_path, SOURCES, *flags), *flags, "-lm")
    stream = b"".join(struct.pack("<I", len(data)) + data for data in inputs(RUNS))
    reached = values_printed(call(program, input=stream))
    for stage, share in {
        "ubms": 0.3,
        "speakers": 0.15,
        "verified": 0.04,
        "images": 0.02,
        "updates": 0.005,
    }.items():
        assert reached[stage][0] > share * RUNS, f"too few inputs got as far as {stage}"
