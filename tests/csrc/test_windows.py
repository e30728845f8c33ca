"""The core and the host kernels, built for 64-bit Windows by mingw-w64, and run under Wine."""

import os

import pytest

from pycodec import native
from tests.csrc.cases import WIDE, case
from tests.csrc.print_cases import print_case
from tests.csrc.targets import CSRC, PROGRAMS, Target, call, job, require, values_printed

WINDOWS = Target("x86_64-w64-mingw32-", "-static -Wno-pedantic")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    require(f"{WINDOWS.prefix}gcc")
    folder = tmp_path_factory.mktemp("windows")
    flags = *WIDE, f'-DEXPECTED_KERNEL="{next(iter(native.kernels()))}"'
    objects = WINDOWS.compile(folder, [*CSRC.glob("core/*.c"), *CSRC.glob("host/*.c")], *flags)
    for name in "batch", "gallery":
        WINDOWS.gcc(PROGRAMS / f"{name}.c", *objects, *flags, "-o", f"{name}.exe", folder=folder)
    return folder


def test_it_builds_without_a_warning(programs):
    assert [path.read_bytes()[:2] for path in programs.glob("*.exe")] == [b"MZ", b"MZ"]


def test_it_gives_this_hosts_results(programs):
    require("wine")
    settings = os.environ | {"WINEPREFIX": str(programs / "wine"), "WINEDEBUG": "-all"}
    for name, work in ("batch", case("version1")), ("gallery", print_case("default")):
        output = call("wine", programs / f"{name}.exe", input=job(*work.parts()), env=settings)
        assert values_printed(output) == work.on_host()
