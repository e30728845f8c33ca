import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pycodec
from pycodec.device.sdk import sdk_files
from tests.csrc.speech import CLIPS, pcm_of
from tests.csrc.targets import ROOT, call, installed, require


@pytest.fixture
def sdk(cli, tmp_path):
    assert cli("sdk", tmp_path / "my lib/gmmc").status == 0
    return tmp_path / "my lib/gmmc"


def test_the_example_builds_with_cmake_and_gives_the_hosts_scores(cli, sdk, tmp_path):
    require("cmake", "make", "cc")
    call(
        "cmake",
        "-S",
        sdk,
        "-B",
        tmp_path / "build",
        "-DCMAKE_C_FLAGS=-Wall -Wextra -Wshadow -Wconversion -Werror",
    )
    assert "warning" not in call("cmake", "--build", tmp_path / "build")
    speaker = pycodec.enroll(CLIPS / "ljspeech-enroll.wav")
    (tmp_path / "alice.spk").write_bytes(speaker)
    assert cli("image", tmp_path / "alice.spk", "-o", tmp_path / "models.bin").status == 0
    for clip, status, word in ("ljspeech-test2.wav", 0, "accept"), ("cori-test2.wav", 1, "reject"):
        pcm_of(CLIPS / clip).tofile(tmp_path / "test.raw")
        words = [tmp_path / "build/verify", "models.bin", "alice", "test.raw"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        score = pycodec.verify(speaker, CLIPS / clip).score
        assert (done.returncode, done.stdout) == (status, f"{word}, score {score:.5f}\n")


def configure_for_arm(sdk, build, preamble="", **settings):
    """Returns the command that compiles each source."""
    require("cmake", "make", "arm-none-eabi-gcc")
    (sdk.parent / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(app C)\n{preamble}\nadd_subdirectory(gmmc)\n"
    )
    settings |= {
        "SYSTEM_NAME": "Generic",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "C_COMPILER": "arm-none-eabi-gcc",
        "EXPORT_COMPILE_COMMANDS": "ON",
    }
    definitions = [f"-DCMAKE_{key}={value}" for key, value in settings.items()]
    call("cmake", "-S", sdk.parent, "-B", build, *definitions)
    return [entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())]


def test_a_cortex_m4_project_gets_the_kernels_without_asking(sdk, tmp_path):
    # As projects often do, this gives the processor to the C compiler only.
    for_c_alone = "add_compile_options($<$<COMPILE_LANGUAGE:C>:-mcpu=cortex-m4>)"
    configure_for_arm(sdk, tmp_path, for_c_alone, C_FLAGS="-mthumb")
    call("cmake", "--build", tmp_path)
    library = tmp_path / "gmmc/libgmmc.a"
    assert "T gmmc_dsp_rank" in call("arm-none-eabi-nm", library)
    manual = (ROOT / "docs/devices.md").read_text()
    assert [name for name in installed("cortex-m4").undefined([library]) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("settings", "level"), [({}, "-O2"), ({"C_FLAGS": "-Os"}, "-Os"), ({"BUILD_TYPE": "Release"}, "-O3")]
)
def test_the_library_is_optimised_unless_the_project_chooses(sdk, tmp_path, settings, level):
    commands = configure_for_arm(sdk, tmp_path, **settings)
    assert {re.findall(r" (-O\w)", command)[-1] for command in commands} == {level}


def test_code_with_other_sizes_than_the_library_does_not_link(sdk, tmp_path):
    require("cc")
    call("cc", "-c", f"-I{sdk / 'include'}", *sdk.glob("src/*.c"), cwd=tmp_path)
    build = "cc", f"-I{sdk / 'include'}", sdk / "examples/verify.c", *tmp_path.glob("*.o")
    call(*build, cwd=tmp_path)
    for setting, complaint in [
        ("GMMC_MAX_DIMENSIONS=32", "undefined.*MAX_DIMENSIONS_32"),
        ("GMMC_MAX_WINDOW=512", "undefined.*MAX_WINDOW_512"),
        ("GMMC_MAX_DIMENSIONS=39", "must be a multiple of 4"),
        ("GMMC_MAX_WINDOW=300", "must be 256 or 512"),
    ]:
        with pytest.raises(RuntimeError, match=f"(?si){complaint}"):
            call(*build, f"-D{setting}", cwd=tmp_path)


def test_the_manifests_name_what_is_there(sdk):
    manifest = json.loads((sdk / "library.json").read_text())
    assert manifest["version"] == pycodec.__version__
    assert (sdk / manifest["build"]["includeDir"] / manifest["headers"]).is_file()
    assert (sdk / manifest["build"]["srcDir"] / "verifier.c").is_file()
    module = dict(line.split() for line in (sdk / "zephyr/module.yml").read_text().splitlines()[2:])
    assert (sdk / module["cmake:"] / "CMakeLists.txt").is_file() and (sdk / module["kconfig:"]).is_file()
    assert (sdk / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_a_projects_own_files_are_replaced_only_with_force(cli, tmp_path):
    for name in "CMakeLists.txt", "main.c":
        (tmp_path / name).write_text("mine")
    refused = cli("sdk", tmp_path)
    assert refused.status == 2 and "CMakeLists.txt: already exists" in refused.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]
    assert "is a file" in cli("sdk", tmp_path / "main.c").err
    assert str(tmp_path / "include/gmmc.h") in cli("sdk", tmp_path, "--force", "--json").json["files"]
    assert (tmp_path / "main.c").read_text() == "mine" != (tmp_path / "CMakeLists.txt").read_text()


def test_a_built_package_writes_the_same_files_as_the_checkout(tmp_path):
    pytest.importorskip("setuptools", "77")
    source, built = tmp_path / "source", tmp_path / "built"
    source.mkdir()
    for name in "csrc", "pycodec", "setup.py", "pyproject.toml", "README.md", "LICENSE", "CREDITS.md":
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    call(sys.executable, "setup.py", "-q", "build_py", "--build-lib", built, cwd=source)
    script = "from pycodec.device import sdk; print(sdk._SOURCES); sdk.write_sdk('out')"
    assert Path(call(sys.executable, "-c", script, cwd=built).strip()).is_relative_to(built.resolve())
    written = filter(Path.is_file, (built / "out").rglob("*"))
    assert {path.relative_to(built / "out"): path.read_bytes() for path in written} == sdk_files()
