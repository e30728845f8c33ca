"""The core's files keep to their layers."""

import re

import pytest

from tests.csrc.targets import CSRC

CORE = {path.name: path.read_text() for path in (CSRC / "core").iterdir()}


def stage(name):
    return name.partition(".")[0]


def stages_under(top):
    """Every stage that the source or header of `top` includes, at any depth."""
    found, waiting = set(), [top]
    while waiting:
        current = waiting.pop()
        text = CORE.get(f"{current}.c", "") + CORE.get(f"{current}.h", "")
        included = {stage(name) for name in re.findall(r'#include "(.+)"', text) if name in CORE}
        waiting += included - found - {current}
        found |= included - {current}
    return found


def test_only_the_port_header_names_a_processor_or_a_compiler():
    naming = [name for name, text in CORE.items() if re.search(r"^# *(el)?if.*(__|ARM)", text, re.MULTILINE)]
    assert naming == ["port.h"]


def test_no_stage_depends_on_itself():
    assert [name for name in CORE if stage(name) in stages_under(stage(name))] == []


@pytest.mark.parametrize("name", ["framing", "power_spectrum", "filter_bank", "project"])
def test_the_first_stages_stand_alone(name):
    assert stages_under(name) <= {"lanes", "bytes", "port"}
