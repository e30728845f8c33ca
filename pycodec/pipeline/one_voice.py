"""A model of several people accepts them all, so an enrolment that is plainly of several is refused.

The bundled UBM judges every enrolment, since the bar is on its scale.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pycodec import native
from pycodec.model.frontend import FRAMES_PER_SECOND
from pycodec.model.gmm import Floats
from pycodec.store.ubms import default_ubm
from pycodec.support.sampling import spread

# A calibrated score that one person stays above, even across microphones. bench/several_voices.py finds it.
OTHER_VOICE = -5.2
# With less on either side, one person's clips differ as much as two people's.
JUDGED_FRAMES = 3 * FRAMES_PER_SECOND
# More speech is held to a higher bar: by this many nats for each doubling, up to a limit.
_RISE_A_DOUBLING = 1.0
_MOST_DOUBLINGS = 2
# The typical pair among this many must be that much more alike: one odd microphone cannot spoil most pairs.
_CROWD = 5
_CROWD_APART = 1.0
# Subfolders usually name speakers, so they must be more alike again, and a crowd of them more so.
_LISTED_APART = 1.0
_LISTED_CROWD_APART = 2.0
_MOST_VOICES = 128
_FILE_BYTES = 1024
_VECTOR_DEVIATION = 32


class Voice(NamedTuple):
    name: str
    voiceprint: native.Voiceprint


@dataclass(frozen=True)
class Split:
    """`odd` names the side with less speech, and `score` says how like the other side it is."""

    score: float
    odd: list[str]


def mean_voiceprint(prints: Sequence[native.Voiceprint]) -> native.Voiceprint:
    frames = [one.frames for one in prints]
    shifts = np.average([one.shifts_q6 for one in prints], axis=0, weights=frames)
    vectors = [one.frames * np.frombuffer(one.vector, np.int8).astype(float) for one in prints if one.vector]
    vector = b""
    if vectors:
        total = np.sum(vectors, axis=0)
        scaled = _VECTOR_DEVIATION * total / max(total.std(), 1)
        vector = np.rint(scaled).clip(-127, 127).astype(np.int8).tobytes()
    return native.Voiceprint.of(default_ubm().core, np.rint(shifts).astype(np.int8), vector, sum(frames))


def _likeness(prints: Sequence[native.Voiceprint]) -> Floats:
    """Each pair's score, as the mean of its two directions, less the rise of the bar."""
    files = [one.file(*one.plan(_FILE_BYTES)) for one in prints]
    gallery = native.Gallery(default_ubm().core, files, range(len(files)))
    scores = np.array([gallery.compare(one).score for one in prints])
    doublings = np.minimum(np.log2([one.frames / JUDGED_FRAMES for one in prints]), _MOST_DOUBLINGS)
    likeness: Floats = (scores + scores.T) / 2 - _RISE_A_DOUBLING * np.minimum.outer(doublings, doublings)
    return likeness


def _groups(likeness: Floats) -> Iterator[list[int]]:
    """Each voice alone, then each group that forms as the most alike are joined, short of the whole."""
    groups = [[at] for at in range(len(likeness))]
    yield from groups
    while len(groups) > 2:
        shares = np.zeros((len(groups), len(likeness)))
        for row, group in zip(shares, groups, strict=True):
            row[group] = 1 / len(group)
        means = shares @ likeness @ shares.T
        np.fill_diagonal(means, -np.inf)
        pair = divmod(int(means.argmax()), len(groups))
        joined = groups[pair[0]] + groups[pair[1]]
        groups = [group for at, group in enumerate(groups) if at not in pair] + [joined]
        yield joined


def _frames(voices: Sequence[Voice]) -> int:
    return sum(voice.voiceprint.frames for voice in voices)


def _long_enough(voices: Sequence[Voice]) -> Iterator[Voice]:
    """Short clips are joined, in order, until there is enough of them to judge."""
    waiting = []
    for voice in voices:
        if voice.voiceprint.frames >= JUDGED_FRAMES:
            yield voice
            continue
        waiting.append(voice)
        if _frames(waiting) >= JUDGED_FRAMES:
            joined = mean_voiceprint([one.voiceprint for one in waiting])
            yield Voice(f"{waiting[0].name} to {voice.name}", joined)
            waiting = []


def widest_split(voices: Sequence[Voice], listed: bool = False) -> Split | None:
    """The least alike two sides that the voices fall into; None if there is too little speech to judge.

    `listed` voices are each a subfolder's. The score is lowered by whatever more is asked than the bar.
    """
    voices = spread(list(_long_enough(voices)), _MOST_VOICES)
    if len(voices) < 2:
        return None
    likeness = _likeness([voice.voiceprint for voice in voices])
    splits = []
    for group in _groups(likeness):
        rest = [at for at in range(len(voices)) if at not in group]
        fewer = min(([voices[at] for at in sorted(side)] for side in (group, rest)), key=_frames)
        splits.append(Split(float(likeness[np.ix_(group, rest)].mean()), [voice.name for voice in fewer]))
    widest = min(splits, key=lambda split: split.score)
    score = widest.score - (_LISTED_APART if listed else 0)
    if len(voices) >= _CROWD:
        typical = float(np.median(likeness[np.triu_indices(len(voices), 1)]))
        score = min(score, typical - _CROWD_APART - (_LISTED_CROWD_APART if listed else 0))
    return Split(score, widest.odd)
