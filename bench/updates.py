"""EER after an enrolment and ten updates, against enrolling from the same eleven pieces at once."""

from contextlib import suppress
from functools import partial

import numpy as np
import papers

import pycodec
from pycodec.audio.samples import PcmReader
from pycodec.corpus.listing import Utterance, by_speaker, find_utterances
from pycodec.evaluate.batches import score_trials
from pycodec.evaluate.metrics import eer
from pycodec.evaluate.trials import read_trials
from pycodec.parallel import open_workers

SETS = ("long", "short")
PIECES = 11
RATE = 8000
ANY_SCORE = -10_000
WAYS = (
    "The first piece alone",
    "All at once",
    "Ten updates, all taken",
    "Ten updates, at the default threshold",
)


def updated(ubm: pycodec.Ubm, data: bytes, pieces: list, threshold: float | None) -> tuple[bytes, int]:
    taken = 0
    for piece in pieces:
        with suppress(pycodec.OtherVoiceError, pycodec.TooLittleSpeechError):
            data = pycodec.enroll(piece, ubm, update=data, threshold=threshold)
            taken += 1
    return data, taken


def models(ubm: pycodec.Ubm, utterances: list[Utterance]) -> tuple[list[bytes], int]:
    """A file for each way, and the updates that the default threshold took."""
    samples = np.concatenate([PcmReader(one.source, RATE).read() for one in utterances])
    pieces = [(piece, RATE) for piece in np.array_split(samples, PIECES)]
    pieces.sort(
        key=lambda piece: -min(len(ubm.features(piece)), 150)
    )  # the first must be enough to enrol from
    first = pycodec.enroll(pieces[0], ubm)
    every, _ = updated(ubm, first, pieces[1:], ANY_SCORE)
    passing, taken = updated(ubm, first, pieces[1:], None)
    return [first, pycodec.enroll(pieces, ubm, same_speaker=True), every, passing], taken


def main() -> None:
    parser = papers.parser_for(__doc__)
    parser.add_argument("--ubm", help="default: the bundled one")
    args = papers.parsed(parser)
    ubm = pycodec.Ubm.load(args.ubm) if args.ubm else pycodec.Ubm.default()
    columns = []
    with open_workers(args.jobs, processes=True, progress=True) as workers:
        for name in SETS:
            trials = read_trials(args.speech / name / "trials.txt")
            speakers = by_speaker(find_utterances([args.speech / name / "enroll"]))
            tests = find_utterances([args.speech / name / "test"])
            files, taken = zip(*workers.each(partial(models, ubm), list(speakers.values()), 4), strict=True)
            column = []
            for way in zip(*files, strict=True):
                named = dict(zip(speakers, way, strict=True))
                scored = score_trials(ubm, named, tests, trials, workers, papers.strictly)
                column.append(f"{eer(scored.score, trials.labels):.2f}")
            columns.append([*column, f"{100 * np.mean(taken) / (PIECES - 1):.0f}"])
    rows = zip([*(f"{way}: EER" for way in WAYS), "Updates taken there"], *columns, strict=True)
    print(papers.markdown(["Per cent", *(f"`{name}`" for name in SETS)], rows))


if __name__ == "__main__":
    main()
