"""Counts the sounds that the bundled UBM takes for speech, for docs/audio.md. It needs ../shared.

python -m bench.non_speech
"""

from pathlib import Path

import numpy as np

import pycodec
from pycodec.cli.output import table
from pycodec.errors import AudioError
from pycodec.pipeline.recording import Recording
from tests.audio import sounds
from tests.audio.recordings import pcm

SPEECH = Path(__file__).resolve().parents[2] / "shared/speech"
SEEDS = range(2000, 2050)
SECONDS = 6


def synthetic(sources):
    for source in sources:
        for envelope in sounds.ENVELOPES:
            yield from (sounds.sound(source, envelope, seed, SECONDS) for seed in SEEDS)


def loops(voices):
    for seed, voice in enumerate(voices):
        yield sounds.looped(np.random.default_rng(seed), voice, SECONDS) / 16


def followed(voices):
    for seed, voice in enumerate(voices):
        source = sounds.SOURCES[seed % len(sounds.SOURCES)]
        tail = sounds.sound(source, sounds.ENVELOPES[seed % 3], seed, 3)
        yield np.r_[voice[:16000], tail * voice.std() / tail.std()]


def accepted_share(scorer, samples):
    """Of all the speakers; NaN if the sound gets no score."""
    try:
        scores = scorer.score_blocks(Recording(scorer.ubm, (samples, sounds.RATE))).score
    except AudioError:
        return np.nan
    return (scores >= scorer.ubm.threshold()).mean()


def main():
    voices = [pcm(path)[:80000] / 32768 for path in sorted(SPEECH.glob("clean/*/*"))[::2]]
    people = [*SPEECH.glob("voxforge/enroll/*"), *SPEECH.glob("phrase/enroll/*")]
    scorer = pycodec.Scorer(pycodec.Ubm.default(), map(pycodec.enroll, people))
    kinds = {
        "real noises": map(pcm, sorted(SPEECH.glob("noise/*.opus"))),
        "noises and tones": synthetic(sounds.SOURCES),
        "melodies and sirens": synthetic(sounds.MUSIC),
        "a stranger, looped": loops(voices),
        "2 s of a stranger": (voice[:16000] for voice in voices),
        "the same, then a sound": followed(voices),
    }
    rows = [("sound", "tries", "scored", f"accepted by {len(scorer)} speakers, %")]
    for name, tries in kinds.items():
        shares = np.array([accepted_share(scorer, samples) for samples in tries])
        rows.append(
            (name, len(shares), np.isfinite(shares).sum(), f"{100 * np.nan_to_num(shares).mean():.3f}")
        )
    print(table(rows))


if __name__ == "__main__":
    main()
