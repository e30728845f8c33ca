"""Frames, selections and scores are the same, bit for bit, wherever they are computed."""

from functools import cache

import pytest

from pycodec import native
from tests.csrc.cases import NAMES, WIDE, case
from tests.csrc.print_cases import SMALL, UBMS, print_case
from tests.csrc.targets import CSRC, PROGRAMS, Target, installed

# The run-time helpers that a compiler may call. 64-bit division and floating point are not among them.
HELPERS = {
    "cortex-m0": {"memcpy", "memset"}
    | {f"__aeabi_{name}" for name in ("idiv", "uidiv", "idivmod", "uidivmod", "lmul", "llsl")},
    "cortex-m4": {"memcpy", "memset"},
    "rv32": {"memcpy", "memset", "__clzsi2"},
}


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    @cache
    def compiled(name, flags):
        return installed(name).compile_core(tmp_path_factory.mktemp(name), *flags)

    @cache
    def build(name, flags=(), program="core"):
        return compiled(name, flags), installed(name).link(program, compiled(name, flags), *flags)

    return build


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kernel", ["avx512", "avx2", "neon", "scalar"])
def test_each_host_kernel_agrees_with_the_core(core, kernel, name, monkeypatch):
    if kernel not in native.kernels():
        pytest.skip(f"this CPU has no {kernel}")
    monkeypatch.setenv("PYCODEC_KERNEL", kernel)
    _, program = core("native", WIDE)
    assert installed("native").run(program, case(name).parts()) == case(name).on_host()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", ["powerpc", "cortex-m0", "cortex-m4", "rv32"])
def test_each_target_agrees_with_the_host(core, target, name):
    _, program = core(target, WIDE if name == "wideband" or target == "powerpc" else ())
    assert installed(target).run(program, case(name).parts()) == case(name).on_host()


@pytest.mark.parametrize("flag", ["-O0", "-mno-unaligned-access"])
def test_a_cortex_m4_agrees_whatever_the_flags(core, flag):
    _, program = core("cortex-m4", (flag,))
    assert installed("cortex-m4").run(program, case("version1").parts()) == case("version1").on_host()
    _, program = core("cortex-m4", (flag,), "voiceprints")
    assert installed("cortex-m4").run(program, print_case("seeded").parts()) == print_case("seeded").on_host()


@pytest.mark.parametrize("name", UBMS)
@pytest.mark.parametrize("kernel", ["avx512", "avx2", "neon", "scalar"])
def test_each_host_kernel_gives_the_cores_voiceprints(core, kernel, name, monkeypatch):
    if kernel not in native.kernels():
        pytest.skip(f"this CPU has no {kernel}")
    monkeypatch.setenv("PYCODEC_KERNEL", kernel)
    _, program = core("native", WIDE, "voiceprints")
    assert installed("native").run(program, print_case(name).parts()) == print_case(name).on_host()


@pytest.mark.parametrize("name", UBMS)
@pytest.mark.parametrize("target", ["powerpc", "cortex-m0", "cortex-m4", "rv32"])
def test_each_target_gives_the_hosts_voiceprints(core, target, name):
    _, program = core(target, WIDE if target == "powerpc" else (), "voiceprints")
    assert installed(target).run(program, print_case(name).parts()) == print_case(name).on_host()


@pytest.mark.parametrize("name", ["default", "extreme"])
@pytest.mark.parametrize("target", ["native", "cortex-m0", "cortex-m4", "rv32"])
def test_a_small_build_scores_as_the_host_does_without_the_voice_network(core, target, name):
    _, program = core(target, (SMALL,), "voiceprints")
    for job in print_case(name), print_case(name).small():
        assert installed(target).run(program, job.parts()) == print_case(name).small().on_host()


@pytest.mark.parametrize(("target", "flags"), [("native", WIDE), ("cortex-m4", ())])
def test_a_verifier_takes_voiceprints_and_plain_speakers_together(core, target, flags):
    _, program = core(target, flags, "voiceprints")
    job = print_case("default").with_a_plain_speaker()
    assert installed(target).run(program, job.parts()) == job.on_host()


@pytest.fixture(scope="module", params=["neon", "sixteen"])
def run_on_other_kernel(request, tmp_path_factory):
    """Runs a host program on NEON in an emulator, or at AVX-512's width on a CPU that has only AVX2."""
    sources = list(CSRC.glob("host/*.c"))
    if request.param == "neon":
        target = installed("aarch64")
    elif native.kernels().keys() == {"avx2", "scalar"}:
        target = Target("", "-Wno-psabi -O1")
        sources = [path for path in sources if path.stem != "kernel_avx2"] + [PROGRAMS / "sixteen_lanes.c"]
    else:
        pytest.skip("this stands in for AVX-512 on a CPU that has only AVX2")
    folder = tmp_path_factory.mktemp(request.param)
    flags = *WIDE, "-Wno-pedantic", f'-DEXPECTED_KERNEL="{request.param}"'
    objects = target.compile_core(folder, *flags) + target.compile(folder, sources, *flags)
    programs = {program: target.link(program, objects, *flags, "-lm") for program in ("batch", "gallery")}
    return lambda program, job: target.run(programs[program], job.parts())


@pytest.mark.parametrize("name", NAMES)
def test_other_kernels_agree_with_the_host(run_on_other_kernel, name):
    assert run_on_other_kernel("batch", case(name)) == case(name).on_host()


@pytest.mark.parametrize("name", UBMS)
def test_other_kernels_give_the_hosts_voiceprints(run_on_other_kernel, name):
    assert run_on_other_kernel("gallery", print_case(name)) == print_case(name).on_host()


@pytest.mark.parametrize("target", HELPERS)
def test_the_core_needs_no_library_and_has_no_globals(core, target):
    objects, _ = core(target, ())
    assert installed(target).undefined(objects) <= HELPERS[target]
    assert installed(target).sizes(*objects)[1:] == [0, 0]
