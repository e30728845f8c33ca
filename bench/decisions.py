"""The decision tables of docs/accuracy.md: what the bundled UBMs let in, and whom they turn away."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import papers

from pycodec import Ubm
from pycodec.evaluate.metrics import eer as equal_error_rate
from pycodec.model.thresholds import threshold_for
from pycodec.parallel import open_workers
from pycodec.store.ubms import BUNDLED_UBMS
from pycodec.training import trial_sets
from pycodec.training.trial_sets import SIZES, hear_set, tried

SETS = ("long", "short", "voxforge", "studio", "phrase", "words")
CALIBRATED_ON = ("long", "short", "phrase", "words")
DEFAULT, CARD, PLAIN = SIZES.index(512), SIZES.index(255), len(SIZES) + SIZES.index(512)
BANKS = (("phrase", 4), ("phrase", 14), ("words", 60))
DRAWS = 200


def scores_of(heard, setting=DEFAULT, by_frames=False):
    """A refusal counts as a reject."""
    return np.nan_to_num(tried(heard, setting, by_frames)[0], nan=-1e9)


def eer(heard, setting=DEFAULT):
    scores = scores_of(heard, setting)
    return f"{equal_error_rate(scores, heard.trials.labels):.1f}"


def errors(heard, setting=DEFAULT, by_frames=False, rate=0.01):
    """False accepts and false rejects."""
    accepted = scores_of(heard, setting, by_frames) >= threshold_for(
        heard.ubm, rate, normalised=setting != PLAIN
    )
    labels = heard.trials.labels
    return (
        f"{100 * accepted[~labels].mean():.{1 + (rate < 0.01)}f}",
        f"{100 * (~accepted[labels]).mean():.0f}",
    )


def small(heard):
    tests = [test and test._replace(pool=None) for test in heard.tests]
    return replace(heard, ubm=heard.ubm.without_voice_network(), tests=tests)


def named_shares(heard, size):
    """Of members' attempts and of strangers', in banks drawn from models that meet the same tests."""
    trials, random = heard.trials, np.random.default_rng(0)
    table = np.full((len(trials.models), len(trials.segments)), np.nan)
    table[trials.model_index, trials.segment_index] = scores_of(heard)
    owners = np.full(len(trials.segments), -1)
    owners[trials.segment_index[trials.labels]] = trials.model_index[trials.labels]
    members, strangers = [], []
    for _ in range(DRAWS):
        peers = np.flatnonzero(np.isfinite(table[:, random.integers(len(owners))]))
        bank = random.choice(peers, size, replace=False)
        tests = np.flatnonzero(np.isfinite(table[bank]).all(0))
        scores = table[np.ix_(bank, tests)]
        passed = scores.max(0) >= threshold_for(heard.ubm, 0.01 / size)
        is_member = np.isin(owners[tests], bank)
        members += list((passed & (bank[scores.argmax(0)] == owners[tests]))[is_member])
        strangers += list(passed[~is_member])
    return f"{100 * np.mean(members):.0f}", f"{100 * np.mean(strangers):.1f}"


def left_out(sets, others):
    """Each set under a calibration that did not see it."""
    parts = {name: trial_sets.conditions(sets[name]) for name in CALIBRATED_ON}
    extra = [part for heard in others for part in trial_sets.conditions(heard)]
    for name, heard in sets.items():
        rest = [part for other in parts if other != name for part in parts[other]]
        yield replace(heard, ubm=trial_sets.calibrated(heard.ubm, rest + extra)) if name in parts else heard


def main():
    parser = papers.parser_for(__doc__)
    parser.add_argument(
        "others", type=Path, nargs="*", help="the other sets that the UBMs were calibrated on"
    )
    args = papers.parsed(parser)

    columns = [f"`{name}`" for name in SETS]

    def publish(name, rows, titles):
        papers.publish(args, name, papers.markdown(titles, rows), "accuracy.md")

    def rate_rows(title, pair, **options):
        """`pair` is the sets as shipped, and each under the calibration that left it out."""
        rows = []
        for sets, label in zip(pair, ("", ", set left out"), strict=True):
            accepts, rejects = zip(*(errors(heard, **options) for heard in sets), strict=True)
            rows += [
                ["" if rows else title, f"False accepts{label}", *accepts],
                ["", f"False rejects{label}", *rejects],
            ]
        return rows

    def both_ways(ubm):
        with open_workers(args.jobs, processes=True, progress=True) as workers:
            sets = {name: hear_set(ubm, args.speech / name, workers) for name in SETS}
            others = [hear_set(ubm, folder, workers) for folder in args.others]
        return list(sets.values()), list(left_out(sets, others))

    default = both_ways(Ubm.default())
    shipped, unseen = default
    smaller = [list(map(small, sets)) for sets in default]
    refused = [f"{100 * np.mean([test is None for test in heard.tests]):.1f}" for heard in shipped]
    rows = rate_rows("1%, the default", default) + rate_rows("0.1%", default, rate=0.001)
    publish(
        "decisions", [*rows, ["Either", "Tests refused as not speech", *refused]], ["Setting", "", *columns]
    )

    rows = [
        [f"{size:,} bytes", *(eer(heard, SIZES.index(size)) for heard in shipped)] for size in sorted(SIZES)
    ]
    rows += [
        ["512 bytes, set left out", *map(eer, unseen)],
        ["512 bytes, small build", *map(eer, smaller[0])],
    ]
    publish("eer", rows, ["", *columns])

    rows = [
        [
            f"`{name}`",
            size,
            *(share for sets in default for share in named_shares(sets[SETS.index(name)], size)),
        ]
        for name, size in BANKS
    ]
    shares = ["Members named", "Strangers named", "Members, set left out", "Strangers, set left out"]
    publish("identify", rows, ["Set", "Speakers", *shares])

    released = both_ways(Ubm.load(BUNDLED_UBMS[1]))
    rows = rate_rows("255 bytes", default, setting=CARD) + rate_rows("Small build", smaller)
    rows += rate_rows("Frame by frame", default, by_frames=True)
    rows += rate_rows("Plain MAP", default, setting=PLAIN, by_frames=True)
    rows += rate_rows("Version 1 on a host", released)
    rows += rate_rows("Version 1 on a device", released, by_frames=True)
    rows += rate_rows("Version 1, plain MAP", released, setting=PLAIN, by_frames=True)
    publish("kinds", rows, ["Kind", "", *columns])


if __name__ == "__main__":
    main()
