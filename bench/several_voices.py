"""Finds `one_voice.OTHER_VOICE` on training speech, and shows what the present bar refuses.

A person's recordings are cut so that no two share words. Run it again after any change to the default UBM.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import papers

from pycodec import TooLittleSpeechError, Ubm, native
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.parallel import open_workers
from pycodec.pipeline.one_voice import OTHER_VOICE, Voice, widest_split
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.speech_stream import Block
from pycodec.support.sampling import spread

RATE = 8000
LONGEST_SECONDS = 60
# The bar may refuse this share of the hardest kind of honest enrolment.
REFUSED_SHARE = 0.01
People = list[list[Voice]]


def samples(path: Path) -> np.ndarray:
    return PcmReader(AudioFile(str(path), span=(0, LONGEST_SECONDS)), RATE).read()


def heard(clips: Sequence[np.ndarray]) -> list[Block]:
    blocks = []
    for clip in clips:
        with suppress(TooLittleSpeechError):
            blocks.append(Recording(Ubm.default(), (clip, RATE)).read())
    return blocks


def studio_speaker(speech: Path, name: str) -> dict[str, list[Block]]:
    paths = [
        path for folder in ("background", "clean") for path in sorted((speech / folder / name).iterdir())
    ]
    whole = [samples(path) for path in paths]
    parts = [np.array_split(one, len(whole))[at] for at, one in enumerate(whole)]
    seconds = [part[at * RATE :][:RATE] for part in parts for at in range(3)]
    return {
        "two calls and a microphone": heard(parts),
        "two calls": heard([np.array_split(one, 2)[at] for at, one in enumerate(whole[:2])]),
        "twelve single seconds of those": heard(seconds),
        "ten half-seconds": heard([whole[-1][at * RATE // 2 :][: RATE // 2] for at in range(10)]),
    }


def crowd_speaker(folder: Path) -> dict[str, list[Block]]:
    return {"own microphone": heard([samples(path) for path in sorted(folder.iterdir())])}


def voice(block: Block) -> Voice:
    statistics = native.VoiceStatistics(Ubm.default().core)
    statistics.add(*block)
    return Voice("", statistics.voiceprint())


def scores(enrolments: People) -> np.ndarray:
    return np.array([split.score if (split := widest_split(one)) else np.inf for one in enrolments])


def main() -> None:
    parser = papers.parser_for(__doc__)
    parser.add_argument("--speakers", type=int, default=200, help="from each corpus")
    args = papers.parsed(parser)
    names = [path.name for path in spread(sorted((args.speech / "background").iterdir()), args.speakers)]
    folders = spread(sorted((args.speech / "crowd").iterdir()), args.speakers)
    kinds: dict[str, People] = {}
    with open_workers(args.jobs, progress=True) as workers:
        found = [
            *workers.each(partial(studio_speaker, args.speech), names, 4),
            *workers.each(crowd_speaker, folders, 4),
        ]
    for speaker in found:
        for kind, blocks in speaker.items():
            kinds.setdefault(kind, []).append([voice(block) for block in blocks])
    rows = []
    bars = []
    for kind, people in kinds.items():
        honest = scores(people)
        bars.append(np.quantile(honest, REFUSED_SHARE, method="higher"))
        with_stranger = scores([own + other[:1] for own, other in pairwise(people)])
        two = scores([own + other for own, other in pairwise(people)])
        ten = scores([[own[0] for own in people[at : at + 10] if own] for at in range(0, len(people) - 9, 5)])
        refused = [f"{100 * np.mean(each < OTHER_VOICE):.1f}" for each in (honest, with_stranger, two, ten)]
        rows.append([kind, f"{honest.min():.2f}", *refused])
    print(f"Per cent refused at the present bar, {OTHER_VOICE}.\n")
    titles = ["Recordings", "One person's lowest score", "One person", "With a stranger's", "Two", "Ten"]
    print(papers.markdown(titles, rows))
    print(f"\nOTHER_VOICE = {np.floor(10 * min(bars)) / 10}")


if __name__ == "__main__":
    main()
