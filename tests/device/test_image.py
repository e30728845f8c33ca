import json
import struct
import subprocess

import pytest

from pycodec import Ubm, adapt, encode, enroll
from pycodec.codec.speaker import levels_needed
from pycodec.device.image import Image, describe_image, is_image, read_image
from pycodec.errors import FormatError, LimitError, PycodecError
from pycodec.format.carriers import SUFFIXES
from pycodec.store.ubms import BUNDLED_UBMS
from tests.csrc.targets import call, require
from tests.device.image_vectors import FOLDER, patched, small_speaker, small_ubm

EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ADDRESS = 0x0801F000  # a small image here crosses a 64 KB boundary


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("store", [("--sector", "2K"), ("--read-only",)])
def test_every_format_reads_back(make_image, ubm, tmp_path, suffix, store):
    made = make_image(f"out{suffix.upper()}", "--address", hex(ADDRESS), *store, "--json")
    path = (tmp_path / f"out{suffix.upper()}").rename(tmp_path / "no-suffix")
    image, placed = read_image(path)
    assert image.speakers == {file.stem: file.read_bytes() for file in (tmp_path / "speakers").iterdir()}
    assert image.ubm == ubm.device_bytes()
    assert placed.address == (None if suffix in (".bin", ".h") else ADDRESS)
    assert made.json["flash_bytes"] == len(placed.data)
    assert is_image(path)
    assert describe_image(path)["speakers"] == made.json["speakers"]
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("suffix", "kind"), [(".hex", "ihex"), (".srec", "srec")])
def test_objcopy_agrees(make_image, tmp_path, suffix, kind):
    require("objcopy")
    make_image("out.bin")
    make_image(f"out{suffix}", "--address", ADDRESS)
    call("objcopy", "-I", kind, "-O", "binary", f"out{suffix}", "back.bin", cwd=tmp_path)
    assert (tmp_path / "back.bin").read_bytes() == (tmp_path / "out.bin").read_bytes()


def test_a_uf2_for_the_rp2040_fills_whole_sectors(make_image, tmp_path):
    assert make_image("out.uf2", "--address", "0x10010000", "--family", "rp2040", "--read-only").status == 0
    content = (tmp_path / "out.uf2").read_bytes()
    headers = [struct.unpack_from("<6I", content, at + 8) for at in range(0, len(content), 512)]
    assert headers == [(0x2000, 0x10010000 + 256 * n, 256, n, 16, 0xE48BFF56) for n in range(16)]


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++")])
def test_the_c_array_is_aligned_and_names_stay_text(make_image, tmp_path, compiler):
    require(compiler[0])
    name = '"; #error \\ ??) 李 $(x)'
    (tmp_path / "speakers/bob.spk").rename(tmp_path / f"speakers/{name}.spk")
    make_image("out.bin")
    make_image("out.h", "--symbol", "voices")
    (tmp_path / "dump.c").write_text(
        '#include "out.h"\n#include <stdio.h>\nint main(void) { const void *volatile at = voices;\n'
        "fwrite(voices, 1, sizeof voices, stdout); return (uintptr_t)at % 4096 != 0; }\n"
    )
    call(*compiler, "-Wall", "-pedantic", "-Werror", "dump.c", "-o", "dump", cwd=tmp_path)
    assert subprocess.check_output(tmp_path / "dump") == (tmp_path / "out.bin").read_bytes()
    assert name in read_image(tmp_path / "out.h")[0].speakers


@pytest.mark.parametrize("suffix", [".hex", ".srec", ".h"])
def test_text_saved_on_windows_reads_the_same(make_image, tmp_path, suffix):
    make_image(f"out{suffix}", "--address", 0)
    saved = tmp_path / "saved"
    saved.write_bytes(b"\xef\xbb\xbf" + (tmp_path / f"out{suffix}").read_bytes().replace(b"\n", b"\r\n"))
    assert is_image(saved)
    assert read_image(saved) == read_image(tmp_path / f"out{suffix}")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_files_are_refused_by_name(make_image, tmp_path, suffix):
    make_image(f"out{suffix}", "--address", 0, "--sector", 256)
    content, path = (tmp_path / f"out{suffix}").read_bytes(), tmp_path / "broken"
    at = len(content) // 2 + 40
    cuts = [content[:size] for size in range(0, len(content) - 32, 61)]
    for damaged in *cuts, patched(content, at, b"\x99~"), content[:at] + content[at + 512 :]:
        path.write_bytes(damaged)
        with pytest.raises(FormatError, match="broken: "):
            read_image(path)


@pytest.mark.parametrize("name", ["read-only.bin", "writable.bin"])
def test_every_bit_flip_is_refused(name):
    data = (FOLDER / name).read_bytes()
    for at, byte in enumerate(data):
        for bit in range(8):
            with pytest.raises(FormatError):
                Image.from_bytes(patched(data, at, bytes([byte ^ 1 << bit])))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_vectors(name):
    if EXPECTED[name]["speakers"] is None or name.startswith("cut-"):
        with pytest.raises(FormatError):
            read_image(FOLDER / name)
    else:
        image, placed = read_image(FOLDER / name)
        assert list(image.speakers) == EXPECTED[name]["speakers"]
        assert image.to_bytes() == placed.data


def test_a_dump_taken_after_a_change_is_read():
    data = (FOLDER / "cut-after-mark.bin").read_bytes()
    image = Image.from_bytes(patched(data, len(data) - 512, b"\xff" * 256) + b"\xff" * 100)
    assert list(image.speakers) == EXPECTED["cut-after-mark.bin"]["speakers"]


def test_other_files_are_not_images(make_image, tmp_path):
    (tmp_path / "firmware.hex").write_text(":0400000001020304F2\n:00000001FF\n")
    for name in "small.ubm", "speakers/alice.spk", "speakers", "firmware.hex", "absent":
        assert not is_image(tmp_path / name)


def test_only_the_tables_in_use_are_carried(ubm):
    compact, lloyd = small_speaker(ubm, 1, size=128), small_speaker(ubm, 2, bits=3)
    assert Image.plan(ubm, {"a": compact}).levels == b""
    assert Image.plan(ubm, {"a": compact, "b": lloyd, "c": lloyd}).levels == levels_needed(lloyd)
    assert Image.plan(ubm, {"a": compact}, bits=[3]).levels == levels_needed(lloyd)


def test_capacity_is_exact(make_image, tmp_path):
    size = make_image("a.bin", "--json").json["flash_bytes"]
    assert make_image("b.bin", "--capacity", size).status == 0
    refused = make_image("c.bin", "--capacity", size - 1)
    assert refused.status == 2
    assert f"{size:,}" in refused.err
    assert not (tmp_path / "c.bin").exists()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("x.hex", [], "give one with --address"),
        ("x.elf", [], "must end in"),
        ("x.hex", ["--address", "0x20400"], "not a multiple of 4096"),
        ("x.hex", ["--address", "0xfffff000"], "32-bit"),
        ("x.hex", ["--address", "08000000"], "not a number"),
        ("x.bin", ["--sector", "1000"], "power of two"),
        ("x.bin", ["--sector", "0"], "power of two"),
        ("x.bin", ["--read-only", "--room", "1K"], "read-only"),
        ("x.bin", ["--room", "4000M"], "the limit is"),
        ("x.bin", ["--table", "17"], "bits must be"),
        ("x.h", ["--symbol", "a[1]; int b"], "not a C identifier"),
        ("x.uf2", ["--address", "0", "--family", "Z80"], "RP2040"),
        ("x.uf2", ["--address", "0", "--family", "RP2040", "--sector", "1K"], "sectors of 4096"),
    ],
)
def test_bad_options_are_named(make_image, tmp_path, name, options, cause):
    refused = make_image(name, *options)
    assert (refused.status, (tmp_path / name).exists()) == (2, False)
    assert cause in refused.err


def test_speakers_that_a_device_cannot_open_are_named(ubm):
    good = small_speaker(ubm, 1, bits=3)
    floats, foreign = small_speaker(ubm, 1, uncompressed=True), small_speaker(small_ubm(5), 1, bits=3)
    for data, cause in (floats, "float"), (foreign, "another UBM"), (good[:-1], "damaged"):
        with pytest.raises(PycodecError, match=f"carol: .*{cause}"):
            Image.plan(ubm, {"alice": good, "carol": data})
    with pytest.raises(LimitError):
        Image.plan(ubm, {"é" * 101: good})


def test_an_output_is_replaced_only_with_force(make_image, tmp_path):
    (tmp_path / "out.bin").write_text("mine")
    assert make_image("out.bin").status == 2
    assert (tmp_path / "out.bin").read_text() == "mine"
    assert make_image("out.bin", "--force").status == 0


@pytest.mark.parametrize("path", BUNDLED_UBMS, ids=lambda path: path.stem)
def test_a_bundled_ubm_with_both_codecs(cli, tmp_path, path):
    ubm, clip = Ubm.load(path), path.with_name("clips") / "ljspeech-enroll.wav"
    (tmp_path / "a.spk").write_bytes(enroll(clip, ubm, size=512, compensate=not ubm.makes_voiceprints))
    (tmp_path / "b.spk").write_bytes(encode(adapt(ubm, ubm.features(clip)), ubm, bits=2))
    facts = cli("image", tmp_path, "-o", tmp_path / "out.bin", "--json").json
    assert facts == describe_image(tmp_path / "out.bin")
    assert facts["ubm_bytes"] == len(ubm.device_bytes())
    assert 0 < facts["workspace_bytes"] < facts["ram_bytes"] < 24 * 1024


def test_an_empty_image_reports_the_workspace_of_the_speakers_to_come(ubm):
    empty = Image.plan(ubm, {}, room=2048).describe()
    filled = Image.plan(ubm, {"alice": small_speaker(ubm, 1, size=128)}, sector=None).describe()
    assert empty["workspace_bytes"] >= filled["workspace_bytes"] > 0
