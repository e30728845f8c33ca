"""Banks of 100,000 and a million distinct speakers: their size, speed and answers. Exits with 1 on a miss.

Most speakers are the blends of crowd.py. The rest are the real enrolments of the six trial sets, whose tests
are the queries. It takes about ten minutes.
"""

import argparse
import sys
import tempfile
import time
import wave
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import crowd
import numpy as np
from commands import SPEECH, measured

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

SETS = ("long", "short", "voxforge", "studio", "phrase", "words")
REAL_SPEAKERS = 2000
FEWER = 100_000
LOADED = """
import json, sys, time, pycodec
start = time.process_time()
identifier = pycodec.Identifier(sys.argv[1], threads=1)
times = [time.process_time()]
for _ in range(9):
    identifier.identify(sys.argv[2])
    times.append(time.process_time())
with pycodec.Bank(sys.argv[1]) as bank:
    bank.add({"newcomer": pycodec.enroll(sys.argv[2])}, replace=True)
changed = time.process_time()
assert identifier.identify(sys.argv[2]).candidates[0].name == "newcomer"
query = min(b - a for a, b in zip(times, times[1:]))
print(json.dumps({"load": times[0] - start, "query": query, "change": time.process_time() - changed}))
"""
FETCH = """
import json, sys, time
from pycodec import Bank
start = time.perf_counter()
with Bank(sys.argv[1]) as bank:
    size = len(bank[sys.argv[2]])
print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "bytes": size}))
"""


def enrolments() -> dict[str, bytes]:
    files = {}
    for name in SETS:
        for path in sorted((SPEECH / name / "enroll").iterdir()):
            with suppress(pycodec.TooLittleSpeechError, pycodec.OtherVoiceError):
                takes = sorted(path.iterdir()) if path.is_dir() else path
                files[f"{name} {path.stem}"] = pycodec.enroll(takes)
    return files


def write_query(path: Path) -> None:
    """Five seconds, from the middle of a call."""
    pcm = PcmReader(AudioFile(str(min((SPEECH / "long/test").iterdir()))), 8000).read()
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(pcm[40_000:80_000].tobytes())


def storage(path: Path, speakers: dict[str, bytes]) -> bool:
    start = time.process_time()
    with pycodec.Bank(path, create=True) as bank:
        bank.add(speakers)
    megabytes = path.stat().st_size / 1e6
    print(
        f"{len(speakers):,} speakers: {megabytes:.0f} MB, added in {time.process_time() - start:.0f} s of CPU"
    )
    names = list(speakers)[:: len(speakers) // 20]
    fetches = [measured("-c", FETCH, path, name).facts for name in names]
    assert [fetch["bytes"] for fetch in fetches] == [len(speakers[name]) for name in names]
    times = [fetch["ms"] for fetch in fetches]
    print(f"  open and fetch, in a new process: median {np.median(times):.2f} ms, worst {max(times):.2f} ms")
    return megabytes < 650 * len(speakers) / 1e6 and max(times) < 10


def whole_command(path: Path, query: Path) -> bool:
    pairs = [
        (
            measured("-m", "pycodec", "identify", path, query, "--json"),
            measured("-c", "import numpy; print(0)"),
        )
        for _ in range(7)
    ]
    ours, numpy = (min(runs, key=lambda run: run.seconds) for runs in zip(*pairs, strict=True))
    print(f"  pycodec identify, best of 7: {ours}; {ours.seconds / numpy.seconds:.1f} times importing numpy")
    return ours.seconds < max(0.4, 8 * numpy.seconds)


def loaded(path: Path, query: Path) -> bool:
    run = measured("-c", LOADED, path, query)
    print(f"  Identifier, one thread: loads in {run.facts['load']:.2f} s of CPU; {run.megabytes:.0f} MB")
    print(f"  a query: {1000 * run.facts['query']:.1f} ms; after a change: {run.facts['change']:.2f} s")
    return run.megabytes < 1000


def agreement(speakers: dict[str, bytes], who: str, most_tests: int) -> bool:
    usual = pycodec.Identifier(speakers)
    exhaustive = pycodec.Identifier(speakers, exhaustive=True)
    same = []
    for name in SETS:
        paths = sorted((SPEECH / name / "test").iterdir())
        for path in paths[:: max(1, len(paths) // most_tests)][:most_tests]:
            with suppress(pycodec.TooLittleSpeechError):
                audio = PcmReader(AudioFile(str(path)), 8000).read(), 8000
                full = exhaustive.identify(audio).candidates
                # The fewer that are asked for, the more are passed over.
                same.append(
                    (
                        usual.identify(audio, top=1).candidates == full[:1],
                        usual.identify(audio).candidates == full,
                    )
                )
    winners, rankings = np.sum(same, axis=0)
    print(
        f"  {len(same):,} {who}' queries: {winners:,} have the exhaustive winner, {rankings:,} its top five"
    )
    return winners >= 0.999 * len(same)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speakers", type=int, default=1_000_000, help="in the larger bank")
    parser.add_argument("--tests", type=int, default=200, help="the most queries from each trial set, or 0")
    args = parser.parse_args()
    if not SPEECH.is_dir():
        print("skipped: needs the evaluation data in ../shared")
        return 0
    members = enrolments()
    blends = crowd.blended_files(crowd.real_values(SPEECH, REAL_SPEAKERS), args.speakers - len(members))
    strangers = dict(crowd.named(blends))
    # The members come last, when the most is needed to be ranked.
    everyone = strangers | members
    with tempfile.TemporaryDirectory() as folder:
        query, small, large = (Path(folder, name) for name in ("query.wav", "small.bank", "large.bank"))
        write_query(query)
        fewer = dict(islice(chain(members.items(), strangers.items()), FEWER))
        met = [storage(small, fewer), whole_command(small, query), loaded(small, query)]
        met += [storage(large, everyone), loaded(large, query)]
    if args.tests:
        met += [agreement(everyone, "members", args.tests), agreement(strangers, "strangers", args.tests)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
