"""The DET curve and the histograms of one set of scores, and the style of all plots. They need matplotlib."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycodec.errors import optional_module
from pycodec.evaluate.metrics import Floats, det_points, error_rates
from pycodec.format.thresholds import UNREACHABLE

PICTURE_KINDS = ("svg", "png", "pdf")
# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PINK = "#cc79a7"
GREY = "#444444"
CLASSES = (("non-target", ORANGE, False), ("target", BLUE, True))
_STYLE = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "grid.color": "#e8e8e8",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.hashsalt": "pycodec",  # the same results give the same file
}
_DOTS_AN_INCH = 160
_DET_TICKS_PER_CENT = (0.1, 1, 5, 20, 50, 80)
_CLOSE_DET_TICKS_PER_CENT = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 40, 60, 80)
_DET_LIMITS_PER_CENT = (0.05, 90)
_CLOSE_DET_MARGIN = 1.2  # in deviations
_DET_POINTS = 300
_LEAST_RATE = 1e-6  # a rate of 0 lies at infinity on a DET plot
_HISTOGRAM_BINS = 50


@contextmanager
def drawing(width: float, height: float) -> Iterator[Any]:
    """A figure, in inches, that takes none of the user's matplotlib settings. Render it inside the block."""
    with optional_module("matplotlib.style", "plot").context(["default", _STYLE]):
        yield optional_module("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def rendered(figure: Any, kind: str = "svg") -> bytes:
    picture = io.BytesIO()
    figure.savefig(
        picture, format=kind, dpi=_DOTS_AN_INCH, metadata={"Date": None} if kind == "svg" else None
    )
    return picture.getvalue()


def _deviates(per_cent: ArrayLike) -> Floats:
    rates = np.clip(np.divide(per_cent, 100), _LEAST_RATE, 1 - _LEAST_RATE)
    return np.array([NormalDist().inv_cdf(rate) for rate in rates])


def det_axes(axes: Any) -> None:
    limits = _deviates(_DET_LIMITS_PER_CENT)
    axes.plot(limits, limits, color="#cccccc", linewidth=0.8, zorder=1)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(_deviates(_DET_TICKS_PER_CENT), [f"{tick:g}" for tick in _DET_TICKS_PER_CENT])
    axes.set(xlim=limits, ylim=limits, xlabel="false accepts, %", ylabel="false rejects, %")


def close_det_axes(axes: Any, eers: ArrayLike) -> None:
    """As `det_axes`, but only the part around these equal error rates, where curves can be told apart."""
    det_axes(axes)
    for axis in axes.xaxis, axes.yaxis:
        ticks = _CLOSE_DET_TICKS_PER_CENT
        axis.set_ticks(_deviates(ticks), [f"{tick:g}" for tick in ticks])
    middles = _deviates(np.clip(eers, *_DET_LIMITS_PER_CENT))
    limits = middles.min() - _CLOSE_DET_MARGIN, middles.max() + _CLOSE_DET_MARGIN
    axes.set(xlim=limits, ylim=limits)


def det_curve(axes: Any, scores: Floats, is_target: NDArray[np.bool_], **style: object) -> None:
    false_accepts, false_rejects = det_points(scores, is_target, _DET_POINTS)
    axes.plot(_deviates(false_accepts), _deviates(false_rejects), linewidth=1.2, **style)


def histograms(axes: Any, scores: Floats, is_target: NDArray[np.bool_], threshold: float) -> None:
    scored = np.isfinite(scores)
    edges = np.histogram_bin_edges(scores[scored], _HISTOGRAM_BINS)
    for name, colour, wanted in CLASSES:
        values = scores[scored & (is_target == wanted)]
        counts, _ = np.histogram(values, edges)
        axes.stairs(
            100 * counts / max(len(values), 1), edges, fill=True, color=colour, alpha=0.55, label=name
        )
    if threshold != UNREACHABLE:
        axes.axvline(threshold, color=GREY, linestyle=":", linewidth=1, label="threshold")
    axes.set(xlabel="score", ylabel="% of its class")


def det_and_histograms(scores: Floats, is_target: NDArray[np.bool_], threshold: float, kind: str) -> bytes:
    """A picture of one of the PICTURE_KINDS. A dot on the curve marks the threshold."""
    with drawing(9, 4.2) as figure:
        curve, spread = figure.subplots(1, 2)
        det_curve(curve, scores, is_target, color=BLUE)
        # A rate beyond the axes is marked at their edge.
        rates = np.clip(error_rates(scores, is_target, threshold), *_DET_LIMITS_PER_CENT)
        curve.plot(*_deviates(rates), "o", color=GREY, clip_on=False)
        det_axes(curve)
        curve.set_title(f"DET curve, with a dot at threshold {threshold:.3g}")
        histograms(spread, scores, is_target, threshold)
        spread.set_title("Scores")
        spread.legend()
        return rendered(figure, kind)
