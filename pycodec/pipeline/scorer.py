"""Scores speech against many speakers at once, on the integer core."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec import native
from pycodec.errors import TooLittleSpeechError, naming
from pycodec.format.header import is_float, is_normalised, is_voiceprint
from pycodec.model import adaptation
from pycodec.model.frontend import seconds
from pycodec.model.gmm import Floats, Gmm
from pycodec.model.statistics import Statistics
from pycodec.model.ubm import Ubm
from pycodec.model.units import Q6_A_DEVIATION
from pycodec.pipeline.cosines import CosineScores, attempt_direction
from pycodec.pipeline.speech_stream import Block
from pycodec.support.cores import cores_to_use

Item = TypeVar("Item")
Result = TypeVar("Result")
Places = NDArray[np.intp]

# Below this many Gaussian-speakers, or frame-speakers, threads cost more than they save.
_WORK_FOR_THREADS = 1 << 17
_FRAMES_FOR_THREADS = 1 << 14
_FLOAT_BLOCK = 4096


def _map(work: Callable[[Item], Result], items: Sequence[Item], threaded: bool = True) -> list[Result]:
    if not threaded or len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


@dataclass(frozen=True)
class Scores:
    """One value a speaker. `llr` is the raw mean a frame, in nats; `score` is what decisions use.

    `cosines` is [2, speakers]: how alike voiceprints' shifts are, and their vectors. It is NaN for the rest.
    """

    llr: Floats
    score: Floats
    frames: int
    cosines: Floats = field(repr=False)

    def of(self, places: Places) -> "Scores":
        return Scores(self.llr[places], self.score[places], self.frames, self.cosines[:, places])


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
        self.ubm = ubm
        self.exhaustive = exhaustive
        self._threads = cores_to_use(threads)
        self._files = [bytes(data) for data in speakers]
        self._labels = names or [f"speaker {at}" for at in range(len(self._files))]
        self._floats: dict[int, tuple[Gmm, bool]] = {}
        integer_files = [self._for_the_core(at) for at in range(len(self._files))]
        on_the_core = [at for at in range(len(self._files)) if at not in self._floats]
        prints = [at for at in on_the_core if is_voiceprint(integer_files[at])]
        others = [at for at in on_the_core if not is_voiceprint(integer_files[at])]

        def load(kind: Callable[..., Result], places: list[int]) -> list[tuple[Places, Result]]:
            """In a part for each thread, if there are enough."""

            def part_at(part: Places) -> tuple[Places, Result]:
                files = [integer_files[at] for at in part.tolist()]
                return part, kind(ubm.core, files, [self._labels[at] for at in part.tolist()])

            parts = self._threads if len(places) * ubm.components >= _WORK_FOR_THREADS else 1
            return _map(part_at, np.array_split(np.array(places, np.intp), parts)) if places else []

        self._galleries = load(native.Gallery, prints)
        self._rosters = load(native.Roster, others)
        self._by_cosine = None
        if ubm.scores_by_cosine and any(map(is_normalised, self._files)):
            self._by_cosine = CosineScores(ubm, self._files)

    def _for_the_core(self, at: int) -> bytes:
        """The speaker's file as the core takes it; or nothing, if the speaker is scored in floating point."""
        data = self._files[at]
        if not is_float(data) and self.ubm.fits_integers:
            return data
        from pycodec.codec import speaker

        with naming(self._labels[at]):
            if is_voiceprint(data):
                return speaker.as_integers(data, self.ubm)
            self._floats[at] = speaker.decode(data, self.ubm), speaker.route_of(data) == "adapted"
        return b""

    def _products(self, direction: Floats) -> Floats:
        """Of each speaker's shifts, in deviations, with `direction`."""
        products = np.zeros(len(self))
        found = _map(lambda part: part[1].products(direction), self._rosters)
        for (places, _), values in zip(self._rosters, found, strict=True):
            products[places] = values / Q6_A_DEVIATION
        for at, (model, is_adapted) in self._floats.items():
            if is_adapted:
                products[at] = np.vdot(self.ubm.shifts_to(model), direction)
        return products

    def __reduce__(self) -> tuple[object, ...]:
        return _reloaded, (
            self.ubm,
            self._files,
            self.exhaustive,
            self._threads,
            list(map(str, self._labels)),
        )

    def __len__(self) -> int:
        return len(self._files)

    @property
    def nbytes(self) -> int:
        """The memory that the expanded integer speakers take."""
        rosters = sum(roster.nbytes for _, roster in self._rosters)
        return rosters + sum(gallery.nbytes for _, gallery in self._galleries)

    def llr(self, frames: ArrayLike) -> Floats:
        """The raw mean log-likelihood ratio of `frames`, which is [T, D], for each speaker."""
        return self.scores(frames).llr

    def scores(self, frames: ArrayLike) -> Scores:
        features = np.asarray(frames)
        is_long = features.ndim > 0 and len(features) >= _FRAMES_FOR_THREADS
        divisible = is_long and len(self._rosters) <= 1 and not (self._galleries or self._by_cosine)

        def tally_of(piece: Floats) -> Tally:
            tally = Tally(self)
            integers = self.ubm.units.quantise(piece)
            tally.add(Block(integers, self.ubm.core.select(integers, self.exhaustive)), piece)
            return tally

        first, *others = _map(tally_of, np.array_split(features, self._threads) if divisible else [features])
        for other in others:
            first.merge(other)
        return first.scores()

    def score_blocks(self, blocks: Iterable[Block], places: Places | None = None) -> Scores:
        """Scores speech for every speaker, or for those at `places`."""
        tally = Tally(self, None if places is None else np.bincount(places, minlength=len(self)) > 0)
        for block in blocks:
            tally.add(block)
        tally.check()
        return tally.scores() if places is None else tally.scores().of(places)


def _reloaded(ubm: Ubm, files: list[bytes], exhaustive: bool, threads: int, names: list[str]) -> Scorer:
    return Scorer(ubm, files, exhaustive=exhaustive, threads=threads, names=names)


def check_enough_for_models(frames: int) -> None:
    """Raises unless a speaker that is scored frame by frame can be judged on this many."""
    if frames < native.MIN_FRAMES:
        found = f"{seconds(frames):.2f} s found, {seconds(native.MIN_FRAMES)} s needed"
        raise TooLittleSpeechError(f"too little speech: {found}")


class Tally:
    """The evidence so far for each of a Scorer's speakers. Those outside `wanted` get arbitrary values."""

    def __init__(self, scorer: Scorer, wanted: NDArray[np.bool_] | None = None) -> None:
        self.frames = 0
        self._scorer = scorer
        self._totals = [np.zeros(len(places), np.int64) for places, _ in scorer._rosters]
        self._wanted = [None if wanted is None else wanted[places] for places, _ in scorer._rosters]
        self._float_totals = {at: 0.0 for at in scorer._floats if wanted is None or wanted[at]}
        self._statistics = native.VoiceStatistics(scorer.ubm.core) if scorer._galleries else None
        self._moments: Statistics | None = None

    def add(self, block: Block, features: ArrayLike | None = None) -> None:
        """`features` are the unquantised frames, where the caller has them."""
        scorer = self._scorer
        self.frames += len(block.frames)
        _map(
            lambda at: scorer._rosters[at][1].add(
                self._totals[at], block.frames, block.chosen, self._wanted[at]
            ),
            range(len(scorer._rosters)),
            threaded=len(block.frames) * len(scorer) >= _WORK_FOR_THREADS,
        )
        if self._statistics:
            self._statistics.add(*block)
        if scorer._by_cosine and len(block.frames):
            more = adaptation.statistics(scorer.ubm, block.frames)
            self._moments = more + self._moments if self._moments else more
        if self._float_totals:
            self._add_floats(scorer.ubm.units.features(block.frames) if features is None else features)

    def _add_floats(self, features: ArrayLike) -> None:
        from pycodec.pipeline.floats import FloatFrames

        exact = np.asarray(features, np.float64)
        for start in range(0, len(exact), _FLOAT_BLOCK):
            shared = FloatFrames(self._scorer.ubm, exact[start : start + _FLOAT_BLOCK])
            for at in self._float_totals:
                self._float_totals[at] += shared.total_llr(*self._scorer._floats[at])

    def merge(self, other: "Tally") -> None:
        """For speakers that are scored frame by frame."""
        self.frames += other.frames
        for mine, theirs in zip(self._totals, other._totals, strict=True):
            mine += theirs
        for at, total in other._float_totals.items():
            self._float_totals[at] += total

    def check(self) -> None:
        """Raises unless there is enough speech to decide on. Only a voiceprint can be judged on a word."""
        if not self._statistics:
            check_enough_for_models(self.frames)

    def scores(self) -> Scores:
        if not self.frames:
            raise TooLittleSpeechError("too little speech: there are no frames to score")
        scorer = self._scorer
        llr = np.zeros(len(scorer))
        score = np.zeros(len(scorer))
        cosines = np.full((2, len(scorer)), np.nan)
        for (places, roster), totals in zip(scorer._rosters, self._totals, strict=True):
            llr[places], score[places] = roster.results(totals, self.frames)
        for at, total in self._float_totals.items():
            llr[at] = total / self.frames
            score[at] = scorer.ubm.core.calibrated(scorer._files[at], self.frames, llr[at])
        if scorer._by_cosine and self._moments:
            places = scorer._by_cosine.places
            products = scorer._products(attempt_direction(scorer.ubm, self._moments))
            cosines[0, places], score[places] = scorer._by_cosine.scores(products, self.frames)
        if self._statistics:
            if self.frames < native.MIN_FRAMES:
                # Those scored frame by frame need more than a word, so only the voiceprints can pass.
                score[:] = native.LOWEST_SCORE
            heard = self._statistics.voiceprint()
            compared = _map(lambda part: part[1].compare(heard), scorer._galleries)
            for (places, _), found in zip(scorer._galleries, compared, strict=True):
                llr[places] = found.llr
                score[places] = found.score
                cosines[:, places] = found.cosines
        return Scores(llr, score, self.frames, cosines)
