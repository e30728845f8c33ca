"""Who speaks in each model and segment of a trial list."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import FormatError
from pycodec.evaluate.trials import Trials
from pycodec.support.files import PathLike
from pycodec.support.ids import bare_id
from pycodec.support.text import UTT2SPK, read_table


@dataclass(frozen=True, eq=False)
class Speakers:
    """The speaker, numbered from 0, of each of `trials.models` and `trials.segments`."""

    of_model: NDArray[np.intp]
    of_segment: NDArray[np.intp]
    count: int
    listed_in: Path | None  # the utt2spk file that was used


def _components(count: int, left: NDArray[np.intp], right: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each node of a graph, the lowest node that its edges connect it to."""
    root = np.arange(count)
    while (apart := root[left] != root[right]).any():
        left = root[left[apart]]
        right = root[right[apart]]
        np.minimum.at(root, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(root, root[root]):
            root = root[root]
    return root


def find_speakers(trials: Trials, utt2spk: PathLike | None = None) -> Speakers:
    """Ids have one speaker if `utt2spk` says so, or if target trials link them."""
    nodes: dict[str, int] = {}

    def node(kind: str, name: str) -> int:
        return nodes.setdefault(f"{kind} {name}", len(nodes))

    def id_node(role: str, name: str) -> int:
        # One recording may serve in both roles, as in VoxCeleb. Model 7 and segment 7 share only a number.
        bare = bare_id(name)
        return node(role if bare.isdigit() else "id", bare)

    models = np.array([id_node("model", name) for name in trials.models], np.intp)
    segments = np.array([id_node("id", name) for name in trials.segments], np.intp)
    listed = []
    for _, (utterance, owner) in read_table(utt2spk, UTT2SPK) if utt2spk else ():
        known = nodes.get(f"id {bare_id(utterance)}")
        if known is not None:
            listed.append((known, node("speaker", owner)))
    utterances, owners = np.array(listed, np.intp).reshape(-1, 2).T
    left = np.r_[utterances, models[trials.model_index[trials.labels]]]
    right = np.r_[owners, segments[trials.segment_index[trials.labels]]]
    roots, speaker = np.unique(_components(len(nodes), left, right), return_inverse=True)
    listed_in = Path(utt2spk) if utt2spk and listed else None
    return Speakers(speaker[models], speaker[segments], len(roots), listed_in)


def speakers_of_list(trials: Trials, trial_list: PathLike, utt2spk: PathLike | None = None) -> Speakers:
    """As `find_speakers`, with the `utt2spk` beside the trial list unless another is given."""
    if utt2spk is None:
        beside = Path(trial_list).with_name("utt2spk")
        return find_speakers(trials, beside if beside.is_file() else None)
    speakers = find_speakers(trials, utt2spk)
    if speakers.listed_in is None:
        raise FormatError(f"{utt2spk}: names none of the models or segments in {trial_list}")
    return speakers
