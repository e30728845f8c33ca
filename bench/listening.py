"""The listener's figures in docs/lock.md: households of four on streams of passphrases, and an hour of noise.

usage: python bench/listening.py ../shared/speech [HOUSEHOLDS_FOR_EACH_PHRASE [THRESHOLD]]

A stream holds every speaker's tests of one passphrase, in a random order, 1 to 3 s apart. Half of the gaps
also hold a household noise. The same attempts, cut out of the stream, go through `identify` for comparison.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

RATE = 8000
HOUSEHOLD = 4
CHUNK = RATE // 50
# The deviation of the hiss under a whole stream, in steps of 16-bit PCM.
ROOMS = {"quiet room": 3, "loud hiss": 100}


def read(path):
    return PcmReader(AudioFile(str(path)), RATE).read()


def with_hiss(parts, deviation, rng):
    joined = np.concatenate(parts)
    return (joined + rng.normal(0, deviation, len(joined))).clip(-32768, 32767).astype(np.int16)


def stream_of(tests, noises, deviation, rng):
    """The samples, and each attempt's speaker, first sample and end."""
    parts = []
    attempts = []
    for at in rng.permutation(len(tests)):
        speaker, pcm = tests[at]
        parts.append(np.zeros(rng.integers(RATE, 3 * RATE)))
        if rng.random() < 0.5:
            parts += [noises[rng.integers(len(noises))], np.zeros(rng.integers(RATE // 10, RATE))]
        start = sum(map(len, parts))
        attempts.append((speaker, start, start + len(pcm)))
        parts.append(pcm)
    return with_hiss([*parts, np.zeros(RATE)], deviation, rng), attempts


def listen(members, pcm, threshold):
    """Each utterance, with the time at which it was reported."""
    listener = pycodec.Listener(members, RATE, threshold=threshold)
    for start in range(0, len(pcm), CHUNK):
        for utterance in listener.feed(pcm[start : start + CHUNK]):
            yield utterance, (start + CHUNK) / RATE


def identified(identifier, pcm, threshold):
    try:
        return identifier.identify((pcm, RATE), threshold=threshold).name
    except pycodec.TooLittleSpeechError:
        return None


def count_household(members, pcm, attempts, threshold, counts):
    heard = list(listen(members, pcm, threshold))
    identifier = pycodec.Identifier(members)
    for speaker, start, end in attempts:
        inside = [(one, at) for one, at in heard if one.start < end / RATE and one.end > start / RATE]
        names = {one.name for one, _ in inside if one}
        alone = identified(identifier, pcm[start:end], threshold)
        counts["attempts"] += 1
        counts["once"] += len(inside) == 1
        counts["late"] += any(at > end / RATE + 0.5 for _, at in inside)
        if speaker in members:
            counts["members"] += 1
            counts["named"] += names == {speaker}
            counts["named alone"] += alone == speaker
        else:
            counts["strangers"] += 1
            counts["let in"] += bool(names)
            counts["let in alone"] += bool(alone)
    counts["delay"] = max(counts["delay"], *(at - one.end for one, at in heard))


def households(folder, noises, deviation, each, threshold):
    rng = np.random.default_rng(0)
    counts = Counter()
    for phrase in sorted({path.name.split("-")[1] for path in (folder / "enroll").iterdir()}):
        takes = sorted(folder.glob(f"enroll/*-{phrase}-*"))
        models = {path.name.split("-")[0]: pycodec.enroll(path) for path in takes}
        tests = [(path.name.split("-")[0], read(path)) for path in sorted(folder.glob(f"test/*-{phrase}-*"))]
        for _ in range(each):
            members = {str(name): models[name] for name in rng.choice(list(models), HOUSEHOLD, replace=False)}
            count_household(members, *stream_of(tests, noises, deviation, rng), threshold, counts)
    return counts, members


def hour_of_noise(members, noises):
    rng = np.random.default_rng(0)
    listener = pycodec.Listener(members, RATE)
    heard = []
    samples = 0
    while samples < 3600 * RATE:
        noise = noises[rng.integers(len(noises))] * rng.uniform(0.2, 1.5)
        pcm = with_hiss([noise, np.zeros(rng.integers(RATE))], ROOMS["quiet room"], rng)
        heard += listener.feed(pcm)
        samples += len(pcm)
    return heard


def main(speech, each=4, threshold=None):
    threshold = None if threshold is None else float(threshold)
    noises = [read(path) for path in sorted(Path(speech, "noise").glob("*.opus"))]
    for room, deviation in ROOMS.items():
        counts, members = households(Path(speech, "phrase"), noises, deviation, int(each), threshold)
        print(f"{room}: {counts['members']} attempts by members, {counts['strangers']} by strangers")
        for share, whole in ("named", "members"), ("let in", "strangers"):
            alone = counts[f"{share} alone"] / counts[whole]
            print(f"  {whole} {share}: {counts[share] / counts[whole]:.1%} (identify: {alone:.1%})")
        print(f"  reported exactly once: {counts['once'] / counts['attempts']:.1%}")
        print(f"  reported over 0.5 s after the clip's end: {counts['late'] / counts['attempts']:.1%}")
        print(f"  longest wait after an utterance's own end: {counts['delay']:.2f} s", flush=True)
    heard = hour_of_noise(members, noises)
    print(f"an hour of noise: {len(heard)} taken for speech, {sum(map(bool, heard))} named")


if __name__ == "__main__":
    main(*sys.argv[1:])
