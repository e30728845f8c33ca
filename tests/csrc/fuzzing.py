"""Seeds and mutations for programs/fuzz.c. As a script, it runs libFuzzer on one core, which needs clang:

python -m tests.csrc.fuzzing FOLDER SECONDS
"""

import struct
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
from cryptography.hazmat.primitives.asymmetric import ec

from pycodec import FrontEnd, encode
from pycodec.device.image import Image
from pycodec.device.on_card import card_ubm
from pycodec.device.update import Update
from pycodec.format.sections import join_sections
from pycodec.model.assembly import assemble
from pycodec.model.priors import derived_priors
from tests.audio.recordings import pcm
from tests.codec import vectors
from tests.codec.models import every_kind, from_levels, moved, random_gmm, random_ubm, shortlists
from tests.codec.random_networks import extreme_ubm, seeded_ubm
from tests.csrc.cases import WIDE
from tests.csrc.print_cases import voiceprint_files
from tests.csrc.targets import CSRC, PROGRAMS, ROOT
from tests.device.image_vectors import small_speaker, small_ubm

SOURCES = [*sorted(CSRC.glob("core/*.c")), *sorted(CSRC.glob("host/*.c"))]
DEFINES = [*WIDE, "-DGMMC_FAST_CRC", "-D_DEFAULT_SOURCE", f'-DLEVELS_PATH="{ROOT / "formats/lloyd_max.bin"}"']
LIMIT_SEEDS = 20
SIGNATURE_BYTES = 64
_EDGES = [0, 1, -1, 127, 256, 1024, 4095, 4096, -4096, 16383, -16383, 32767, -32768]
_BAND_TABLES = [(384, -2897, 2897), (256, -32768, 32767), (128, 0, 256), (50, 1, 128)]
_FRONT_ENDS = [
    FrontEnd(rate=16000, high_hz=7600, filters=32, cepstra=24, deltas=24, normalise=2, detect=False),
    FrontEnd(window_ms=20, filters=8, cepstra=5, deltas=0, prosody=False, rasta=True, detect=False),
    FrontEnd(filters=4, cepstra=2, deltas=2, normalise=0, detect=False),
]


def _with_speakers(ubm, size):
    files = every_kind(ubm, size=size)
    speakers = [data for name, data in files.items() if not name.startswith("float")]
    pairs = [(data, ubm.device_bytes()) for data in speakers]
    return pairs + [(speakers[seed % len(speakers)], at_limits(ubm, seed)) for seed in range(LIMIT_SEEDS)]


def _front_end_tables(frontend):
    """The length of each table after the twiddles, with the least and the most that it may hold."""
    points, filters, cepstra = frontend.rate * 32 // 1000, frontend.filters, frontend.cepstra
    return [
        (-(-cepstra // 4) * 4 * filters, -4096, 4096),
        (48 * 40, -1024, 1024),
        (points * (1 + (frontend.window_ms < 32)), -32768, 32767),
        (points // 2, 0, 256),
        (filters + 2, 1, points // 2),
        (filters, 0, 30),
        (2 * cepstra, -16383, 16383),
        (2 * frontend.dimensions, -32768, 32767),
    ]


def at_limits(ubm, seed):
    """A valid UBM with whole tables at the ends of their ranges, where chance would never put them."""
    random, sections = np.random.default_rng(seed), dict(ubm.sections)
    (rows, columns), stride = ubm.means.shape, -(-ubm.dimensions // 4) * 4

    def push(table, low, high):
        turns = np.arange(table.size).reshape(table.shape) % 2
        choices = [
            table,
            table,
            low,
            high,
            low + turns * (high - low),
            random.choice([low, high], table.shape),
        ]
        table[...] = choices[random.integers(len(choices))]

    def section(tag, dtype):
        sections[tag] = bytearray(sections[tag])
        return np.frombuffer(sections[tag], dtype)

    records = section("GAUS", "<i2").reshape(rows, -1)
    for table, low, high in [
        (records.view("<i4")[:, 0], 0, 2**24),
        (records.view("<i4")[:, 1], 0, 5),
        (records[:, 4 : 4 + stride], -16383, 16383),
        (records[:, 4 + stride :][:, :columns], 1, int(32767 / columns**0.5)),
        (section("CALB", "<i4"), -(2**31), 2**31 - 1),
    ]:
        push(table, low, high)
    parts = []
    if "PRIO" in sections:
        rank = sections["PRIO"][4]
        most = 65535 // max(rank, 4)
        priors = [(rows * rank, -most, most), (rows, 0, 4095), (160, 1, 4095), (rank + rows, -32768, 32767)]
        parts.append((section("PRIO", "<i2")[4:], priors))
    if ubm.makes_voiceprints:
        parts.append((section("BAND", "<i2"), _BAND_TABLES))
    elif ubm.frontend:
        values, tables = section("FRNT", "<i2")[8:], _front_end_tables(ubm.frontend)
        parts.append((values, [(ubm.frontend.rate * 48 // 1000, -2897, 2897), *tables]))
    for values, tables in parts:
        for length, low, high in tables:
            push(values[:length], low, high)
            values = values[length:]
    del sections["REAL"]
    sections = {tag: bytes(part) for tag, part in sections.items()}
    return join_sections((rows, columns), ubm.id, sections, ubm.version)


def seeds():
    """Pairs of a speaker file or an update, and its UBM or image."""
    pairs = [(vectors.read(name), vectors.ubm_of(name).data) for name in vectors.names("valid/*.spk")]
    for frontend in _FRONT_ENDS:
        ubm = assemble(random_gmm(6, frontend.dimensions), frontend)
        pairs += _with_speakers(ubm.with_sections(PRIO=derived_priors(ubm)), 1)
    listed = random_ubm(70, 3)
    for ubm in random_ubm(1, 1), random_ubm(5, 128), listed.with_sections(SLCT=shortlists(listed, 9, 8)):
        pairs += _with_speakers(ubm, 2)
    small = random_ubm(16, 2)
    loudest = from_levels(small, np.repeat([[8191, -8191], [255, -255]], [4, 16], axis=0), 0, 255)
    pairs += [(loudest, at_limits(small, seed)) for seed in range(2 * LIMIT_SEEDS)]
    newcomer = small_speaker(small_ubm(), 3, bits=3)
    for image in sorted(vectors.FOLDER.glob("images/*.bin")):
        pairs += [(newcomer, image.read_bytes())] * 3
    writable = vectors.read("images/writable.bin")
    key = ec.derive_private_key(1, ec.SECP256R1())
    for update in (
        Update.put("new", newcomer),
        Update.remove("alice"),
        Update.image(Image.from_bytes(writable)),
    ):
        # Signatures are random, and the harness checks none, so zeros keep the run the same each time.
        unsigned = update.signed(key, 1)[:-SIGNATURE_BYTES]
        pairs += [(unsigned + bytes(SIGNATURE_BYTES), writable)] * 6
    return pairs


def voiceprint_seeds():
    """As `seeds`, for version 2. Most UBMs lack the voice network, whose bytes would draw most mutations."""
    pairs = []
    for ubm in seeded_ubm(), seeded_ubm(components=5, directions=0, seed=1), seeded_ubm(64, 32, seed=2):
        speakers = voiceprint_files(ubm, pcm()[:16000])
        speakers.append(encode(moved(ubm), ubm, bits=3, route="adapted"))
        small = ubm.without_voice_network()
        pairs += [(data, small.device_bytes()) for data in speakers]
        pairs += [(speakers[0], ubm.device_bytes()), (speakers[1], card_ubm(ubm))]
        pairs.append(
            (speakers[1], Image.plan(small, {"alice": speakers[0]}, sector=256, room=512).to_bytes())
        )
        for seed in range(LIMIT_SEEDS):
            extreme, speaker = (
                extreme_ubm(ubm, seed, share=seed / LIMIT_SEEDS),
                speakers[seed % len(speakers)],
            )
            pairs += [(speaker, extreme.device_bytes()), (speaker, at_limits(extreme, seed))]
            pairs.append((speaker, at_limits(small, seed)))
    return pairs


def mutated(data, random):
    """Changes a few runs of values, most often near the start, and at times the length."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 5])):
        at = random.randrange(1 + min(len(data), random.choice([48, len(data), len(data)])))
        edge = struct.pack("<h", random.choice(_EDGES))
        patch = random.choice([random.randbytes(1), edge[:1], random.randbytes(8), edge, edge * 2, edge * 40])
        at -= at % 2 * (len(patch) > 1)
        data[at : at + len(patch)] = patch[: len(data) - at]
    if random.random() < 0.1:
        data = data[: random.randrange(len(data) + 1)] + random.randbytes(random.randrange(9))
    return bytes(data)


def fuzz_input(signal, speaker, file):
    return b"".join(struct.pack("<H", len(part)) + part for part in (signal, speaker)) + file


def inputs(pairs, count, seed=0):
    """Each seed as it is, then mutations of one of its files or both."""
    random = Random(seed)
    for turn in range(count):
        speaker, file = pairs[turn % len(pairs)]
        which = random.randrange(1, 4) if turn >= len(pairs) else 0
        speaker = mutated(speaker, random) if which & 1 else speaker
        file = mutated(file, random) if which & 2 else file
        yield fuzz_input(random.randbytes(random.choice([8, 8, 16, 64])), speaker, file)


if __name__ == "__main__":
    folder, seconds = Path(sys.argv[1]), sys.argv[2]
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for turn, data in enumerate(inputs(seeds() + voiceprint_seeds(), 3000)):
        (folder / f"corpus/seed{turn}").write_bytes(data)
    # Tracing comparisons finds magic numbers, which the seeds supply, and it slows the kernels.
    checks = "-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp"
    includes = [f"-I{CSRC / name}" for name in ("include", "core", "arm", "host")]
    build = ["clang", "-g", "-O2", *checks.split(), *DEFINES, *includes, *SOURCES, PROGRAMS / "fuzz.c", "-lm"]
    subprocess.run([*build, "-o", "fuzz"], cwd=folder, check=True)
    sys.exit(subprocess.call(["./fuzz", "corpus", f"-max_total_time={seconds}", "-timeout=10"], cwd=folder))
