import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pycodec
from pycodec.device.sdk import sdk_files
from tests.audio.recordings import model
from tests.csrc.speech import CLIPS, pcm_of
from tests.csrc.targets import PROGRAMS, ROOT, WARNINGS, call, installed, require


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
    speaker = model()
    (tmp_path / "alice.spk").write_bytes(speaker)
    assert cli("image", tmp_path / "alice.spk", "-o", tmp_path / "models.bin").status == 0
    for clip, status, word in ("ljspeech-test2.wav", 0, "accept"), ("cori-test2.wav", 1, "reject"):
        pcm_of(CLIPS / clip).tofile(tmp_path / "test.raw")
        words = [tmp_path / "build/verify", "models.bin", "alice", "test.raw"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        score = pycodec.verify(speaker, CLIPS / clip).score
        assert (done.returncode, done.stdout) == (status, f"{word}, score {score:.5f}\n")


def write_project(sdk, preamble):
    (sdk.parent / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(app C)\n{preamble}\nadd_subdirectory(gmmc)\n"
    )


def compile_commands(build):
    return [entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())]


def configure_for_arm(sdk, build, preamble="", **settings):
    """Returns the command that compiles each source."""
    require("cmake", "make", "arm-none-eabi-gcc")
    write_project(sdk, preamble)
    settings |= {
        "SYSTEM_NAME": "Generic",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "C_COMPILER": "arm-none-eabi-gcc",
        "EXPORT_COMPILE_COMMANDS": "ON",
    }
    definitions = [f"-DCMAKE_{key}={value}" for key, value in settings.items()]
    call("cmake", "-S", sdk.parent, "-B", build, *definitions)
    return compile_commands(build)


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


IDF_STAND_IN = """
set(ESP_PLATFORM 1)
set(CONFIG_COMPILER_OPTIMIZATION_DEBUG y)
set(CONFIG_GMMC_MAX_DIMENSIONS 48)
set(CONFIG_GMMC_MAX_WINDOW 512)
add_compile_options(-Og -Wall -Wextra -Werror)
macro(idf_component_register)
    cmake_parse_arguments(given "" "" "SRC_DIRS;INCLUDE_DIRS" ${ARGN})
    file(GLOB sources ${given_SRC_DIRS}/*.c ${given_SRC_DIRS}/*.S)
    set(COMPONENT_LIB idf_gmmc)
    add_library(idf_gmmc STATIC ${sources})
    target_include_directories(idf_gmmc PUBLIC ${given_INCLUDE_DIRS})
endmacro()
enable_language(ASM)
add_executable(app gmmc/examples/verify.c)
target_link_libraries(app idf_gmmc)
"""


def test_a_stand_in_for_esp_idf_gets_an_optimised_component_with_its_sizes(sdk, tmp_path):
    require("cmake", "make", "cc")
    # ESP-IDF first runs the file as a script, where most commands are errors, up to this call.
    first_pass = "set(ESP_PLATFORM 1)\nmacro(idf_component_register)\nreturn()\nendmacro()\n"
    (sdk / "first_pass.cmake").write_text(f"{first_pass}include(CMakeLists.txt)\n")
    call("cmake", "-P", "first_pass.cmake", cwd=sdk)
    write_project(sdk, IDF_STAND_IN)
    call("cmake", "-S", sdk.parent, "-B", tmp_path, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    call("cmake", "--build", tmp_path)
    assert "gmmc_image_open_MAX_DIMENSIONS_48_MAX_WINDOW_512" in call("nm", tmp_path / "app")
    library = [command for command in compile_commands(tmp_path) if "verify.c" not in command]
    assert {re.findall(r" (-O\w)", command)[-1] for command in library} == {"-O2"}


def test_arduinos_builder_finds_and_links_the_library(cli, tmp_path):
    require("arduino-builder", "avr-gcc")
    assert cli("sdk", tmp_path / "libraries/gmmc").status == 0
    for folder in "sketch", "build":
        (tmp_path / folder).mkdir()
    (tmp_path / "sketch/sketch.ino").write_text(
        "#include <gmmc.h>\ngmmc_ubm ubm;\n"
        "void setup() { PORTB = gmmc_ubm_open(&ubm, 0, PINB); }\nvoid loop() {}\n"
    )
    hardware = "-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"
    board = "-fqbn", "arduino:avr:mega:cpu=atmega2560", "-tools", "/usr/bin"
    # Debian's core uses this macro, which Debian's avr-g++ lacks.
    repair = "-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=9"
    folders = "-libraries", tmp_path / "libraries", "-build-path", tmp_path / "build"
    call("arduino-builder", *hardware, *board, *repair, *folders, "sketch/sketch.ino", cwd=tmp_path)
    assert (tmp_path / "build/libraries/gmmc/verifier.c.o").is_file()
    assert (tmp_path / "build/sketch.ino.hex").is_file()


def test_the_i2s_example_decides_on_recordings(cli, sdk, tmp_path):
    require("cc")
    example = sdk / "examples/pico_i2s"
    (tmp_path / "alice.spk").write_bytes(model())
    assert cli("image", tmp_path / "alice.spk", "-o", example / "models.h", "--read-only").status == 0
    sources = example / "main.c", PROGRAMS / "recorded_board.c", *sdk.glob("src/*.c")
    call("cc", *WARNINGS.split(), f"-I{example}", f"-I{sdk / 'include'}", *sources, "-o", tmp_path / "app")
    for clip, word in ("ljspeech-test2.wav", "accept"), ("cori-test2.wav", "reject"):
        assert call(tmp_path / "app", input=pcm_of(CLIPS / clip).tobytes()) == f"8000 Hz\n{word}\n"


def test_code_with_other_sizes_than_the_library_does_not_link(sdk, tmp_path):
    require("cc")
    call("cc", "-c", f"-I{sdk / 'include'}", *sdk.glob("src/*.c"), cwd=tmp_path)
    build = "cc", f"-I{sdk / 'include'}", sdk / "examples/verify.c", *tmp_path.glob("*.o")
    call(*build, cwd=tmp_path)
    for setting, complaint in [
        ("GMMC_MAX_DIMENSIONS=32", "undefined.*MAX_DIMENSIONS_32"),
        ("GMMC_MAX_WINDOW=512", "undefined.*MAX_WINDOW_512"),
        ("GMMC_SMALL=1", "undefined.*SMALL_1"),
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
