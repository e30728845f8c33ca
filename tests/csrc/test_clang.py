"""Clang builds the library for every Arm target, and what it builds gives the host's results."""

import pytest

from tests.csrc.cases import case
from tests.csrc.print_cases import print_case
from tests.csrc.targets import CSRC, WARNINGS, call, installed, require

CLANG = "clang-19"
WITH_KERNELS = ["m4", "m7", "m33", "m55"]


def compile_with_clang(folder, sources, *flags):
    require(CLANG)
    includes = [f"-I{CSRC / name}" for name in ("include", "core", "arm", "host")]
    call(
        CLANG, "-c", "-O2", "-ffunction-sections", *WARNINGS.split(), *includes, *flags, *sources, cwd=folder
    )
    return [folder / f"{source.stem}.o" for source in sources]


def library_for(core, folder):
    sources = [*sorted(CSRC.glob("core/*.c")), *sorted(CSRC.glob("arm/*.S"))]
    # The enumerations and the calling convention are those of the GCC that links the test's program.
    abi = "--target=arm-none-eabi", "-ffreestanding", "-fshort-enums", "-mfloat-abi=soft"
    return compile_with_clang(folder, sources, *abi, f"-mcpu=cortex-{core}")


@pytest.mark.parametrize("core", ["m0", "m4"])
def test_a_cortex_m_agrees_with_the_host(tmp_path, core):
    target = installed(f"cortex-{core}")
    # Clang calls the Arm names of memcpy and memset, which newlib has.
    objects, flags = library_for(core, tmp_path), ("-Wl,-z,noexecstack,-z,muldefs", "-lc")
    for program, job in ("core", case("version1")), ("voiceprints", print_case("default")):
        assert target.run(target.link(program, objects, *flags), job.parts()) == job.on_host()


@pytest.mark.parametrize("core", ["m3", "m7", "m33", "m55"])
def test_the_other_cores_build_with_the_kernels_that_suit_them(tmp_path, core):
    defined = installed("cortex-m4").symbols(library_for(core, tmp_path), "--defined-only")
    assert ("gmmc_dsp_rank" in defined) == (core in WITH_KERNELS)


def test_the_neon_kernel_agrees_with_the_host(tmp_path):
    target = installed("aarch64")
    sources = [*sorted(CSRC.glob("core/*.c")), *sorted(CSRC.glob("host/*.c"))]
    flags = "-Wno-pedantic", '-DEXPECTED_KERNEL="neon"'
    objects = compile_with_clang(tmp_path, sources, "--target=aarch64-linux-gnu", *flags)
    for program, job in ("batch", case("version1")), ("gallery", print_case("default")):
        assert target.run(target.link(program, objects, *flags, "-lm"), job.parts()) == job.on_host()
