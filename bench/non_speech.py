"""Counts the synthetic sounds that pass the speech checks, for docs/audio.md. It needs ../shared.

python -m bench.non_speech
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

import pycodec
from pycodec.cli.output import table
from pycodec.errors import AudioError
from pycodec.pipeline.recording import Recording
from tests.audio import sounds
from tests.audio.recordings import pcm

SPEECH = Path(__file__).resolve().parents[2] / "shared/speech"
SEEDS = range(2000, 2100)
CHUNK = 800


def passes(speaker, samples):
    """Whether it ever gets a running decision, and whether it gets a final one."""
    verifier, running, final = pycodec.Verifier(speaker, sounds.RATE), False, False
    with suppress(AudioError):
        for start in range(0, len(samples), CHUNK):
            running |= verifier.feed(samples[start : start + CHUNK]) is not None
        final = verifier.finish() is not None
    return running, final


def loops(voices, seconds, noise):
    for seed, voice in enumerate(voices):
        random = np.random.default_rng(seed)
        yield (sounds.looped(random, voice, seconds) + noise * sounds.noise(random, seconds)) / 16


def accepted(scorer, samples):
    with suppress(AudioError):
        recording = Recording(scorer.ubm, (samples, sounds.RATE))
        return (scorer.score_blocks(recording).score >= scorer.ubm.threshold()).mean()
    return 0


def main():
    voices = [pcm(path)[:80000] / 32768 for path in sorted(SPEECH.glob("clean/*/*"))[::2]]
    speakers = [pycodec.enroll(path) for path in sorted(SPEECH.glob("voxforge/enroll/*"))]
    sources = sounds.SOURCES + sounds.MUSIC
    kinds = {
        source.__name__: map(
            sounds.sound, [source] * 300, np.repeat(sounds.ENVELOPES, 100), [*SEEDS] * 3, [6] * 300
        )
        for source in sources
    }
    for seconds in 6, 3:
        for noise in 0, 0.25:
            kinds[f"loop for {seconds} s, noise at {noise}"] = loops(voices, seconds, noise)
    rows = [("sound", "tries", "running", "final")]
    for name, tries in kinds.items():
        results = np.array([passes(speakers[0], samples) for samples in tries])
        rows.append((name, len(results), *results.sum(0)))
    print(table(rows))

    scorer, openings = pycodec.Scorer(pycodec.Ubm.default(), speakers), [x[:16000] for x in voices[::3]]
    rows = [("2 s of an impostor, then", "false accepts, %")]
    for source in None, *sources:
        shares = []
        for seed, opening in zip(SEEDS, openings, strict=False):
            tail = sounds.sound(source, sounds.ENVELOPES[seed % 3], seed, 3) if source else np.empty(0)
            shares.append(
                accepted(scorer, np.r_[opening, tail * (opening.std() / tail.std() if source else 1)])
            )
        rows.append((source.__name__ if source else "nothing", f"{100 * np.mean(shares):.2f}"))
    print(table(rows))


if __name__ == "__main__":
    main()
