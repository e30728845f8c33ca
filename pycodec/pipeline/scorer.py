"""Scores frames against many speakers at once, on the integer core."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec import native
from pycodec.errors import TooLittleSpeechError, naming
from pycodec.format.header import is_float
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.ubm import Ubm
from pycodec.native import IntegerFrames, Selections
from pycodec.support.cores import cores_to_use

Item = TypeVar("Item")
Result = TypeVar("Result")
Block = tuple[IntegerFrames, Selections]

# Below this many Gaussian-speakers, or frame-speakers, threads cost more than they save.
_WORK_FOR_THREADS = 1 << 17
_FRAMES_FOR_THREADS = 1 << 14
_FLOAT_BLOCK = 4096


def _map(work: Callable[[Item], Result], items: Sequence[Item], threaded: bool) -> list[Result]:
    if not threaded or len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


@dataclass(frozen=True)
class Scores:
    """One value a speaker. `llr` is the raw mean a frame, in nats; `score` is what decisions use."""

    llr: Floats
    score: Floats
    frames: int


class Scorer:
    """`speakers` are whole speaker files. It is safe to share between threads.

    `exhaustive` visits every Gaussian in place of the UBM's shortlists. `threads` defaults to every core.

    Example:
        llr = pycodec.Scorer(ubm, [data]).llr(ubm.features("attempt.wav"))
    """

    def __init__(
        self,
        ubm: Ubm,
        speakers: Iterable[bytes],
        *,
        exhaustive: bool = False,
        threads: int | None = None,
        names: Sequence[object] | None = None,
    ) -> None:
        self.ubm, self.exhaustive, self._threads = ubm, exhaustive, cores_to_use(threads)
        self._files = files = [bytes(data) for data in speakers]
        labels = names or [f"speaker {at}" for at in range(len(files))]
        self._floats: dict[int, tuple[Gmm, bool]] = {}
        integers = ubm.fits_integers
        for at in (at for at, data in enumerate(files) if is_float(data) or not integers):
            from pycodec.codec import speaker

            with naming(labels[at]):
                self._floats[at] = speaker.decode(files[at], ubm), speaker.route_of(files[at]) == "adapted"
        places = np.delete(np.arange(len(files)), list(self._floats))
        parts = self._threads if len(places) * ubm.components >= _WORK_FOR_THREADS else 1
        self._places = np.array_split(places, parts)
        self._rosters = _map(
            lambda part: native.Roster(ubm.core, [files[at] for at in part], [labels[at] for at in part]),
            [part.tolist() for part in self._places],
            threaded=True,
        )

    def __len__(self) -> int:
        return len(self._files)

    @property
    def nbytes(self) -> int:
        """The memory that the expanded integer speakers take."""
        return sum(roster.nbytes for roster in self._rosters)

    def llr(self, frames: ArrayLike) -> Floats:
        """The raw mean log-likelihood ratio of `frames`, which is [T, D], for each speaker."""
        return self.scores(frames).llr

    def scores(self, frames: ArrayLike) -> Scores:
        features = np.asarray(frames)
        is_long = features.ndim > 0 and len(features) >= _FRAMES_FOR_THREADS
        pieces = (
            np.array_split(features, self._threads) if is_long and len(self._rosters) == 1 else [features]
        )

        def tally_of(piece: Floats) -> Tally:
            tally, integers = Tally(self), self.ubm.units.quantise(piece)
            tally.add(integers, self.ubm.core.select(integers, self.exhaustive), piece)
            return tally

        first, *others = _map(tally_of, pieces, threaded=True)
        for other in others:
            first.merge(other)
        return first.scores()

    def score_blocks(self, blocks: Iterable[Block], places: NDArray[np.intp] | None = None) -> Scores:
        """Scores frames whose Gaussians are selected, for every speaker or for those at `places`."""
        tally = Tally(self, None if places is None else np.bincount(places, minlength=len(self)) > 0)
        for frames, chosen in blocks:
            tally.add(frames, chosen)
        found = tally.scores()
        return found if places is None else Scores(found.llr[places], found.score[places], found.frames)


class Tally:
    """The evidence so far for each of a Scorer's speakers. Those outside `wanted` get arbitrary values."""

    def __init__(self, scorer: Scorer, wanted: NDArray[np.bool_] | None = None) -> None:
        self._scorer, self.frames = scorer, 0
        self._totals = [np.zeros(len(places), np.int64) for places in scorer._places]
        self._wanted = [None if wanted is None else wanted[places] for places in scorer._places]
        self._float_totals = {at: 0.0 for at in scorer._floats if wanted is None or wanted[at]}

    def add(self, frames: IntegerFrames, chosen: Selections, features: ArrayLike | None = None) -> None:
        """`features` are the unquantised frames, where the caller has them."""
        scorer = self._scorer
        _map(
            lambda at: scorer._rosters[at].add(self._totals[at], frames, chosen, self._wanted[at]),
            range(len(scorer._rosters)),
            threaded=len(frames) * len(scorer) >= _WORK_FOR_THREADS,
        )
        self.frames += len(frames)
        if self._float_totals:
            from pycodec.pipeline.floats import FloatFrames

            features = scorer.ubm.units.features(frames) if features is None else features
            exact = np.asarray(features, np.float64)
            for start in range(0, len(exact), _FLOAT_BLOCK):
                shared = FloatFrames(scorer.ubm, exact[start : start + _FLOAT_BLOCK])
                for at in self._float_totals:
                    self._float_totals[at] += shared.total_llr(*scorer._floats[at])

    def merge(self, other: "Tally") -> None:
        self.frames += other.frames
        for mine, theirs in zip(self._totals, other._totals, strict=True):
            mine += theirs
        for at, total in other._float_totals.items():
            self._float_totals[at] += total

    def scores(self) -> Scores:
        if not self.frames:
            raise TooLittleSpeechError("too little speech: there are no frames to score")
        scorer = self._scorer
        values = np.zeros((2, len(scorer)))
        for places, roster, totals in zip(scorer._places, scorer._rosters, self._totals, strict=True):
            values[:, places] = roster.results(totals, self.frames)
        for at, total in self._float_totals.items():
            llr = total / self.frames
            values[:, at] = llr, scorer.ubm.core.calibrated(scorer._files[at], self.frames, llr)
        return Scores(values[0], values[1], self.frames)
