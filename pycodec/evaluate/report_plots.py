"""A sweep's plots. They need the `plot` extra."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from pycodec.evaluate.bootstrap import CONFIDENCE
from pycodec.evaluate.plots import (
    BLUE,
    CLASSES,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    close_det_axes,
    det_curve,
    drawing,
    histograms,
    rendered,
)
from pycodec.evaluate.sweep import Row, Sweep

_LINE_COLOURS = (ORANGE, GREEN, PINK, "#e69f00", "#56b4e9", "#7b5141")
_LINE_MARKERS = "s^vPX<"
_FAMILY_TITLES = {"compact": "by size", "lloyd-max": "Lloyd-Max"}
_DET_STYLES = ((BLUE, "o"), (ORANGE, "s"), (GREEN, "^"), (PINK, "D"), ("#e69f00", "v"))
_MARKER_GAP = 0.2  # of the axes' diagonal
_LEGEND_COLUMNS = 3
_SCATTERED_TRIALS = 1500


def printable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in name)


def _line_name(row: Row, by_bits: bool) -> str:
    if row.family != "lloyd-max":
        return "compact"
    if by_bits:
        return f"Lloyd-Max, {row.codec.bits}-bit"
    return f"Lloyd-Max, max {row.codec.max_components}" if row.codec.max_components else "Lloyd-Max"


def _series(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows of each line, by size. Where caps outnumber the bit counts, a line is of one bit count."""
    lloyd = [row.codec for row in rows if row.family == "lloyd-max"]
    by_bits = len({codec.max_components for codec in lloyd}) > len({codec.bits for codec in lloyd})
    series: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row.mean_bytes):
        if row.family != "float":
            series.setdefault(_line_name(row, by_bits), []).append(row)
    return dict(sorted(series.items(), key=lambda item: (len(item[0]), item[0])))


def _with_intervals(axes: Any, rows: Sequence[Row], name: str, colour: str, marker: str) -> None:
    sizes = [row.mean_bytes for row in rows]
    axes.plot(sizes, [row.summary.eer for row in rows], color=colour, marker=marker, ms=5, label=name)
    for size, row in zip(sizes, rows, strict=True):
        if row.summary.intervals:
            axes.vlines(size, *row.summary.intervals["eer"], color=colour, alpha=0.35)


def _size_panel(axes: Any, result: Sweep) -> None:
    styles = zip(cycle(_LINE_COLOURS), cycle(_LINE_MARKERS))
    for name, rows in _series(result.rows).items():
        colour, marker = (BLUE, "o") if name == "compact" else next(styles)
        _with_intervals(axes, rows, name, colour, marker)
    _with_intervals(axes, result.rows[:1], "float", GREY, "D")
    axes.axhline(result.rows[0].summary.eer, color=GREY, linestyle=":", linewidth=1)
    axes.set(xscale="log", xlabel="bytes a speaker")
    axes.xaxis.set_major_formatter(lambda size, _: f"{size:,.0f}")
    axes.tick_params("x", which="minor", labelbottom=False)


def error_against_size(results: Sequence[Sweep], kind: str = "svg", *, titled: bool = True) -> bytes:
    """One panel for each sweep. They are all of the same settings, and share a legend and an EER axis."""
    with drawing(1.6 + 3 * len(results), 3.4 if len(results) > 1 else 4.2) as figure:
        panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
        for axes, result in zip(panels, results, strict=True):
            _size_panel(axes, result)
            axes.set_title(printable(result.name) if titled else "", parse_math=False)
        barred = any(result.rows[0].summary.intervals for result in results)
        panels[0].set(ylim=(0, None), ylabel=f"EER, % (bars: {CONFIDENCE}% interval)" if barred else "EER, %")
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2 * len(results)
        )
        return rendered(figure, kind)


def det_groups(result: Sweep) -> dict[str, list[Row]]:
    """The settings by title, few enough in each group to have a colour and a marker of their own."""
    groups: dict[str, list[Row]] = {}
    for family, title in _FAMILY_TITLES.items():
        rows = [row for row in result.rows if row.family == family]
        rows.sort(key=lambda row: -row.mean_bytes)
        count = math.ceil(len(rows) / len(_DET_STYLES))
        for part in range(count):
            some = rows[part * len(rows) // count : (part + 1) * len(rows) // count]
            groups[f"{title}, {part + 1} of {count}" if count > 1 else title] = some
    return groups or {"float": []}


def det_curves(result: Sweep, rows: Sequence[Row]) -> bytes:
    """One group's curves and float's. Every group has the same axes."""
    exact = result.rows[0]
    with drawing(4.6, 4.4) as figure:
        axes = figure.subplots()

        def draw(row: Row, **style: object) -> None:
            label = f"{row.label}: EER {row.summary.eer:.1f}%"
            det_curve(axes, row.scores, result.trials.labels, label=label, **style)

        draw(exact, color="black", linestyle="--", zorder=3)
        for place, (row, (colour, marker)) in enumerate(zip(rows, _DET_STYLES, strict=False)):
            # Each curve's markers start further along, so curves that coincide still show.
            spacing = (place / len(_DET_STYLES) * _MARKER_GAP, _MARKER_GAP)
            draw(row, color=colour, marker=marker, markevery=spacing, markersize=5)
        close_det_axes(axes, [row.summary.eer for row in result.rows])
        figure.legend(loc="outside lower center", ncols=2, columnspacing=1)
        return rendered(figure)


def score_panels(result: Sweep, row: Row) -> bytes:
    """The setting's score distributions, and a sample of its scores against float's."""
    reference = result.rows[0].scores
    with drawing(4.6, 2.3) as figure:
        spread, against = figure.subplots(1, 2, width_ratios=(3, 2))
        histograms(spread, row.scores, result.trials.labels, row.summary.threshold)
        for _, colour, wanted in CLASSES:
            trials = np.flatnonzero(np.isfinite(row.scores) & (result.trials.labels == wanted))
            shown = trials[:: len(trials) // _SCATTERED_TRIALS + 1]
            against.plot(
                reference[shown], row.scores[shown], ".", color=colour, ms=2, alpha=0.5, rasterized=True
            )
        against.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
        against.set(xlabel="float score", ylabel="score")
        figure.legend(loc="outside upper center", ncols=_LEGEND_COLUMNS)
        return rendered(figure)
