"""What a sweep runs on: a listed trial set, or trials drawn from a folder of speakers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pycodec.corpus.listing import Utterance, by_speaker, find_utterances
from pycodec.corpus.sources import Source
from pycodec.errors import Complain, PycodecError, Remedy, naming
from pycodec.evaluate.batches import segment_sources
from pycodec.evaluate.speakers import Speakers, speakers_of_list
from pycodec.evaluate.trials import Trials, read_trials
from pycodec.support.files import PathLike
from pycodec.support.ids import IdIndex

IMPOSTORS = 50
_LIST_NAMES = ("trials.txt", "trials", "trials.tsv", "trials.csv")
_ENROLMENT_FOLDERS = ("enroll", "enrol")
_TEST_FOLDER = "test"

Find = Callable[[list[Path]], list[Utterance]]


@dataclass(frozen=True, eq=False)
class TrialSet:
    """The recordings of each of `trials.models` and `trials.segments`; none where they are missing.

    `seed` is None unless the trials were drawn.
    """

    name: str
    trials: Trials
    speakers: Speakers
    enrolments: list[list[Source]]
    tests: list[Source | None]
    seed: int | None = None


def _enrolments(
    trials: Trials, utterances: Sequence[Utterance], tests: Sequence[Source | None], complain: Complain
) -> list[list[Source]]:
    """A model is a recording, or else a speaker, less any of their recordings that are tested."""
    speakers = by_speaker(utterances)
    tested = set(map(id, tests))
    index = IdIndex(speakers)
    groups = list(speakers.values())
    recordings = segment_sources(trials.models, utterances, lambda _: None)
    enrolments: list[list[Source]] = []
    for model, recording in zip(trials.models, recordings, strict=True):
        place = index.find(model)
        theirs = [] if place is None else [one.source for one in groups[place]]
        sources: list[Source] = [source for source in theirs if id(source) not in tested]
        if not sources and recording is not None and len(theirs) < 2:
            sources = [recording]
        if not sources:
            complain(PycodecError(f"the model {model!r} has no recording to enrol from"))
        enrolments.append(sources)
    return enrolments


def _subfolder(folder: Path, *names: str) -> Path:
    return next((folder / name for name in names if (folder / name).is_dir()), folder)


def _listed(name: str, folder: Path, trial_list: Path, find: Find, complain: Complain) -> TrialSet:
    trials = read_trials(trial_list).distinct()
    if trials.labels.all() or not trials.labels.any():
        raise PycodecError(f"{trial_list}: error rates need both target and non-target trials")
    enrolment_folder = _subfolder(folder, *_ENROLMENT_FOLDERS)
    test_folder = _subfolder(folder, _TEST_FOLDER)
    to_enrol = find([enrolment_folder])
    to_test = to_enrol if test_folder == enrolment_folder else find([test_folder])
    tests = segment_sources(trials.segments, to_test, complain)
    enrolments = _enrolments(trials, to_enrol, tests, complain)
    return TrialSet(name, trials, speakers_of_list(trials, trial_list), enrolments, tests)


def _split(
    utterances: Sequence[Utterance], random: np.random.Generator
) -> tuple[list[Utterance], list[Utterance]]:
    """Half enrol and the rest are tested. A speaker's subfolders are sessions, and each stays on one side."""
    sessions: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        sessions.setdefault(utterance.name.rpartition("/")[0], []).append(utterance)
    groups = list(sessions.values()) if len(sessions) > 1 else [[one] for one in utterances]
    order = random.permutation(len(groups))
    half = len(groups) // 2
    enrolled = [one for at in sorted(order[:half]) for one in groups[at]]
    tested = [one for at in sorted(order[half:]) for one in groups[at]]
    return enrolled, tested


class _Split(NamedTuple):
    speaker: str
    enrolled: list[Utterance]
    tested: list[Utterance]


def _models_met(owner: int, models: int, impostors: int, random: np.random.Generator) -> NDArray[np.int32]:
    """A test's own model, if its speaker has one, and then the others that it meets."""
    own = [owner] if owner < models else []
    strangers = models - len(own)
    others = random.choice(strangers, min(impostors, strangers), replace=False)
    others[others >= owner] += 1
    return np.array([*own, *others], np.int32)


def draw_trials(
    name: str, utterances: Sequence[Utterance], seed: int = 0, impostors: int = IMPOSTORS
) -> TrialSet:
    """A test meets its speaker's model and up to `impostors` others. A lone recording is only a test."""
    if seed < 0 or impostors < 1:
        raise PycodecError("the seed cannot be negative, and each test needs at least one impostor")
    random = np.random.default_rng(seed)
    splits = [_Split(speaker, *_split(theirs, random)) for speaker, theirs in by_speaker(utterances).items()]
    splits.sort(key=lambda split: not split.enrolled)  # so that a model's number is its speaker's
    models = [split.speaker for split in splits if split.enrolled]
    if not models or len(splits) < 2:
        raise PycodecError(
            "trials need two speakers, each in a subfolder, and one of them with two recordings; the speakers"
            f" found number {len(splits)}, and those with two recordings {len(models)}"
        )
    tests = [one for split in splits for one in split.tested]
    owners = np.repeat(np.arange(len(splits)), [len(split.tested) for split in splits])
    met = [_models_met(owner, len(models), impostors, random) for owner in owners.tolist()]
    model_index = np.concatenate(met)
    segment_index = np.repeat(np.arange(len(tests), dtype=np.int32), list(map(len, met)))
    segments = [one.name for one in tests]
    return TrialSet(
        name,
        Trials(models, segments, model_index, segment_index, model_index == owners[segment_index]),
        Speakers(np.arange(len(models)), owners, len(splits), None),
        [[one.source for one in split.enrolled] for split in splits if split.enrolled],
        [one.source for one in tests],
        seed,
    )


def open_set(
    path: PathLike,
    complain: Complain,
    trial_list: Path | None = None,
    *,
    find: Find = find_utterances,
    seed: int = 0,
    impostors: int = IMPOSTORS,
) -> TrialSet:
    """A folder with a trial list, in it or given, is a trial set. Any other is a folder of speakers."""
    folder = Path(path)
    folder.stat()
    if not folder.is_dir():
        raise PycodecError(
            f"{folder}: is a file, where the folder of recordings is needed", remedy=Remedy.NAME_THE_TRIALS
        )
    name = folder.resolve().name
    trial_list = trial_list or next((folder / one for one in _LIST_NAMES if (folder / one).is_file()), None)
    if trial_list:
        return _listed(name, folder, trial_list, find, complain)
    with naming(folder):
        if folder not in (_subfolder(folder, *_ENROLMENT_FOLDERS), _subfolder(folder, _TEST_FOLDER)):
            raise PycodecError(
                "has enrolment and test folders but no trials.txt", remedy=Remedy.NAME_THE_TRIALS
            )
        return draw_trials(name, find([folder]), seed, impostors)
