"""A bank of a million speakers, and `identify` among 100,000. Exits with 1 if a target is missed.

The speakers are copies: each recording of ../shared/speech/background is enrolled, in at most 512
bytes, and stored many times under random 16-character names. Nothing takes advantage of the repeats.
The query is 10 s of detected speech. Its reader's model, from another recording, is in the bank once.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
import wave
from contextlib import suppress
from pathlib import Path

import numpy as np
from commands import SPEECH, measured

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.errors import TooLittleSpeechError

SIZE = 512
LOADED = """
import json, sys, time, pycodec
start = time.perf_counter()
identifier = pycodec.Identifier(sys.argv[1])
times = [time.perf_counter()]
for _ in range(5):
    found = identifier.identify(sys.argv[2])
    times.append(time.perf_counter())
queries = sorted(b - a for a, b in zip(times, times[1:]))
print(json.dumps({"load": times[0] - start, "query": queries[2], "best": found.candidates[0].name}))
"""
FETCH = """
import json, sys, time
from pycodec import Bank
start = time.perf_counter()
with Bank(sys.argv[1]) as bank:
    size = len(bank[sys.argv[2]])
print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "bytes": size}))
"""


def fill(path: Path, files: list[bytes], count: int) -> list[str]:
    draw = random.Random(0)
    names = [draw.randbytes(8).hex() for _ in range(count)]
    with pycodec.Bank(path, create=True) as bank:
        bank.add(zip(names, itertools.cycle(files)))
    return names


def storage(path: Path, files: list[bytes], count: int) -> bool:
    start = time.process_time()
    names = fill(path, files, count)
    megabytes = path.stat().st_size / 1e6
    print(f"{count:,} speakers: {megabytes:.0f} MB, added in {time.process_time() - start:.0f} s of CPU")
    fetches = [measured("-c", FETCH, path, name).facts for name in names[:: count // 20]]
    assert all(fetch["bytes"] in set(map(len, files)) for fetch in fetches)
    times = [fetch["ms"] for fetch in fetches]
    print(f"  open and fetch, in a new process: median {np.median(times):.2f} ms, worst {max(times):.2f} ms")
    return megabytes < 650 * count / 1e6 and max(times) < 10


def write_query(path: Path) -> str:
    """Returns the name of the speaker's model."""
    ubm = pycodec.Ubm.default()
    trials = (line.split() for line in (SPEECH / "long/trials.txt").read_text().splitlines())
    for model, segment, label in trials:
        if label != "target":
            continue
        recording = AudioFile(str(next((SPEECH / "long/test").glob(f"{segment}.*"))))
        pcm = PcmReader(recording, 8000, ubm.frontend.high_hz).read()
        for end in range(80_000, len(pcm), 800):
            if len(ubm.features(pcm[:end], 8000)) >= 1000:
                with wave.open(str(path), "wb") as file:
                    file.setparams((1, 2, 8000, 0, "NONE", ""))
                    file.writeframes(pcm[:end].tobytes())
                return model
    raise SystemExit("no test holds 10 s of speech")


def identification(path: Path, files: list[bytes], count: int) -> bool:
    fill(path, files, count - 1)
    model = write_query(query := path.with_suffix(".wav"))
    with pycodec.Bank(path) as bank:
        bank.add({model: pycodec.enroll(next((SPEECH / "long/enroll").glob(f"{model}.*")))})
    runs = [measured("-m", "pycodec", "identify", path, query, "--json") for _ in range(3)]
    whole, loaded = sorted(runs, key=lambda run: run.seconds)[1], measured("-c", LOADED, path, query)
    facts = whole.facts
    best = facts["candidates"][0]
    print(f"identify {facts['speech_seconds']:.1f} s of {model} among {facts['speakers']:,}")
    print(f"  best: {best['name']}, score {best['score']:.1f}, threshold {best['threshold']:.1f}")
    print(f"  whole command, median of 3: {whole}")
    print(f"  Identifier: loads in {loaded.facts['load']:.2f} s, {loaded.megabytes:.0f} MB;", end=" ")
    print(f"a query takes {loaded.facts['query']:.2f} s, median of 5")
    right = best["name"] == loaded.facts["best"] == model
    small = max(whole.megabytes, loaded.megabytes) < 2000
    return right and small and whole.seconds < 5 and loaded.facts["query"] < 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, default=1_000_000, help="speakers; 0 skips this part")
    parser.add_argument("--searched", type=int, default=100_000, help="speakers; 0 skips this part")
    args = parser.parse_args()
    if not SPEECH.is_dir():
        print("skipped: needs the evaluation data in ../shared")
        return 0
    files = []
    for path in sorted((SPEECH / "background").glob("*/*")):
        with suppress(TooLittleSpeechError):
            files.append(pycodec.enroll(path, size=SIZE))
    print(f"{len(files)} distinct speaker files, of up to {max(map(len, files))} bytes")
    with tempfile.TemporaryDirectory() as folder:
        parts = (storage, args.stored), (identification, args.searched)
        met = [part(Path(folder, f"{part.__name__}.bank"), files, count) for part, count in parts if count]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
