"""Calibration on a user's trials, which may be of few speakers. It is tried on others before it is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from pycodec.errors import PycodecError
from pycodec.evaluate.batches import TrialScores
from pycodec.evaluate.metrics import ErrorRates, error_rates
from pycodec.evaluate.speakers import Speakers
from pycodec.evaluate.trials import Trials
from pycodec.format import layouts
from pycodec.format.sections import Tag
from pycodec.model.calibration import STANDARD_THRESHOLDS, Calibration, check_enough
from pycodec.model.gmm import Floats
from pycodec.model.thresholds import DEFAULT_FALSE_ACCEPT, Strictness
from pycodec.model.ubm import Ubm
from pycodec.training.calibrating import Outcomes, with_calibration

Mask = NDArray[np.bool_]
Numbers = NDArray[np.intp]

# Few speakers seldom include two who sound alike. So scores are lowered by this many of the impostors'
# deviations, over the root of the number of speakers. bench/own_calibration.py measures the result.
MARGIN = 1.0
# Two groups are left out at a time, and two speakers must remain.
FEWEST_SPEAKERS = 4
_MOST_GROUPS = 7
_MOST_CHECKED_TRIALS = 100_000
# Rates are in per cent from here on.
_WANTED = 100 * DEFAULT_FALSE_ACCEPT
_TOLERATED = 2 * _WANTED
_NEVER_KEPT = 5 * _WANTED
_REJECTS_WORTH_AN_ACCEPT = 10
_STANDARD_THRESHOLD = float(
    np.interp(-np.log2(DEFAULT_FALSE_ACCEPT), np.arange(layouts.THRESHOLD_STEPS), STANDARD_THRESHOLDS)
)


@dataclass(frozen=True)
class CalibrationReport:
    """Errors at the default threshold, in per cent. Each trial of `after` met a fit that had not seen it.

    That fit had seen neither of its speakers, or without `by_speaker` only not its recording.
    """

    targets: int
    nontargets: int
    speakers: int
    by_speaker: bool
    before: ErrorRates
    after: ErrorRates

    @property
    def is_worse(self) -> bool:
        """False accepts come first. Those beyond the wanted rate are otherwise weighed against rejects."""
        if self.before.false_accept > _TOLERATED:
            return self.after.false_accept > self.before.false_accept
        return self.after.false_accept > _NEVER_KEPT or _cost(self.after) > _cost(self.before)


def _cost(rates: ErrorRates) -> float:
    return rates.false_reject + _REJECTS_WORTH_AN_ACCEPT * max(rates.false_accept - _WANTED, 0)


def _fit(values: Floats, quality: Floats, is_target: Mask, speakers: int) -> Calibration:
    fitted = Calibration.fit(values, quality, is_target, checked=False)
    deviation = fitted.scores(values, quality)[~is_target].std()
    return fitted.stricter(MARGIN * deviation / np.sqrt(speakers))


def _folds(first: Numbers, second: Numbers) -> Iterator[tuple[Mask, Mask]]:
    """Trials to fit on, and trials to score. Each trial has two owners, and is scored in one fold."""
    owners, numbers = np.unique([first, second], return_inverse=True)
    groups = min(len(owners), _MOST_GROUPS)
    sides = numbers.reshape(2, -1) % groups
    waiting = np.ones(len(first), bool)
    for pair in combinations(range(groups), 2):
        left_out = np.isin(sides, pair)
        scored = waiting & left_out.all(0)
        waiting &= ~scored
        if scored.any():
            yield ~(left_out[0] | left_out[1]), scored


def _held_out_scores(outcomes: Outcomes, first: Numbers, second: Numbers, speakers: int) -> Floats:
    scores = np.full(len(first), np.nan)
    # A later kind replaces an earlier one's scores, as the voice network's does in use.
    for _, rows, values in outcomes.kinds():
        places = np.flatnonzero(rows)
        quality = outcomes.quality[rows]
        is_target = outcomes.is_target[rows]
        for fitted_on, scored in _folds(first[rows], second[rows]):
            labels = is_target[fitted_on]
            if labels.all() or not labels.any():
                raise PycodecError("the trials are of too few speakers and recordings to check a fit on")
            fitted = _fit(values[fitted_on], quality[fitted_on], labels, speakers)
            scores[places[scored]] = fitted.scores(values[scored], quality[scored])
    return scores


def _sample(is_target: Mask) -> Numbers:
    """Checking takes many fits, so a long list is thinned."""
    random = np.random.default_rng(0)
    sides = [random.permutation(np.flatnonzero(side)) for side in (is_target, ~is_target)]
    return np.sort(np.concatenate([side[:_MOST_CHECKED_TRIALS] for side in sides]))


def checked_calibration(
    ubm: Ubm, trials: Trials, speakers: Speakers, scored: TrialScores
) -> tuple[Ubm, CalibrationReport]:
    """The refitted UBM, whether or not it is better; see `refuse_if_worse`."""
    outcomes = Outcomes.of_trials(trials, scored)
    kept = np.isfinite(scored.llr)
    claimed = speakers.of_model[trials.model_index[kept]]
    segments = trials.segment_index[kept].astype(np.intp)
    speaking = speakers.of_segment[segments]
    count = min(len(np.unique(claimed)), len(np.unique(speaking)))
    by_speaker = len(np.unique(claimed[outcomes.is_target])) >= FEWEST_SPEAKERS

    refitted = ubm.with_section(Tag.OWN_CALIBRATION, count.to_bytes(4, "little"))
    for kind, rows, values in outcomes.kinds():
        check_enough(outcomes.is_target[rows])
        fitted = _fit(values, outcomes.quality[rows], outcomes.is_target[rows], count)
        refitted = with_calibration(refitted, kind, fitted)

    sample = _sample(outcomes.is_target)
    first, second = (claimed, speaking) if by_speaker else (segments, segments)
    after = _held_out_scores(outcomes.at(sample), first[sample], second[sample], count)
    usual = Strictness()
    thresholds = np.where(outcomes.normalised, usual.least_score(ubm, True), usual.least_score(ubm, False))
    margins = scored.score[kept] - thresholds
    report = CalibrationReport(
        targets=int(outcomes.is_target.sum()),
        nontargets=int((~outcomes.is_target).sum()),
        speakers=count,
        by_speaker=by_speaker,
        before=error_rates(margins[sample], outcomes.is_target[sample], 0),
        after=error_rates(after, outcomes.is_target[sample], _STANDARD_THRESHOLD),
    )
    return refitted, report


def refuse_if_worse(report: CalibrationReport) -> None:
    if report.is_worse:
        before = report.before
        after = report.after
        raise PycodecError(
            "the new calibration is worse than the UBM's own, and was not kept: false accepts go from"
            f" {before.false_accept:.1f}% to {after.false_accept:.1f}%, and false rejects from"
            f" {before.false_reject:.1f}% to {after.false_reject:.1f}%; more speakers would help"
        )
