"""Reproduce the Eurospeech 2003 paper on compressing GMM speaker models, on `long`."""

import gzip
from pathlib import Path

import numpy as np
import papers
import zstandard

import pycodec
from pycodec.codec import quantiser
from pycodec.codec.lloyd import DEFAULT_EPSILON
from pycodec.codec.speaker import Codec
from pycodec.evaluate import plots, report
from pycodec.evaluate.sweep import FLOAT, sweep
from pycodec.evaluate.sweep_sets import open_set
from pycodec.format.header import payload_of
from pycodec.parallel import open_workers
from pycodec.pipeline.evidence import Method

KB = 1024
# (bits, cap): the paper's size in KB and its EER. Each table also starts with float.
PAPER_FLOAT, PAPER_GZIP_KB = (624, 9.1), 582
TABLES = {
    "table 1": {
        (16, None): (145, 9.1),
        (8, None): (73, 9.1),
        (5, None): (46, 9.1),
        (3, None): (28, 9.1),
        (2, None): (19, 9.7),
        (1, None): (10, 11.4),
    },
    "table 2": {
        (16, 1024): (76, 9.1),
        (16, 768): (57, 9.3),
        (16, 512): (38, 10.2),
        (16, 256): (19, 11.6),
        (16, 128): (10, 13.6),
        (16, 64): (5, 16.7),
    },
    "table 3": {(3, 1024): (15, 9.1), (3, 768): (11, 9.4), (2, 768): (8, 10.0), (1, 768): (4, 11.2)},
}
PLOT_TITLES = {
    "table 1": "Table 1: bits",
    "table 2": "Table 2: a cap on Gaussians, at 16 bits",
    "table 3": "Table 3: bits and cap",
}
KB_TICKS = (5, 10, 20, 50, 100)
SAMPLED_MODELS = 20
ALONE_GAUSSIANS, ALONE_BITS = 64, (8, 5, 3, 2)


class HalfMeans(Codec):
    """Scores as a model would whose means were stored in float16."""

    def encode(self, model, ubm, enrolment=None):
        rounded = pycodec.Gmm(model.weights, model.means.astype(np.float16), model.variances)
        return super().encode(rounded, ubm, enrolment)


def change(eer, reference):
    return f"{round(100 * (eer / reference - 1)):+}%"


def beside_paper(rows, settings):
    reference, lines = rows[FLOAT], []
    pairs = [(reference, PAPER_FLOAT), *((rows[Codec(*key)], figures) for key, figures in settings.items())]
    for row, (size, eer) in pairs:
        sizes = f"{row.mean_bytes / KB:.1f}", size, f"{reference.mean_bytes / row.mean_bytes:.0f}:1"
        changes = change(row.summary.eer, reference.summary.eer), change(eer, PAPER_FLOAT[1])
        lines.append([row.label, *sizes, papers.with_interval(row), eer, *changes, f"{row.correlation:.3f}"])
    titles = "Setting, KB, Paper's KB, Ratio, EER %, Paper's EER %, Change, Paper's change, Correlation"
    return papers.markdown(titles.split(", "), lines)


def point_label(table, bits, cap):
    """Whatever changes along the table."""
    return {"table 1": f"{bits}", "table 2": f"{cap}", "table 3": f"{bits}-bit\n{cap}"}[table]


def tables_plot(rows, kind="svg"):
    with plots.drawing(10, 4.2) as figure:
        panels = figure.subplots(1, len(TABLES), sharey=True)
        for axes, (table, settings) in zip(panels, TABLES.items(), strict=True):
            ours = [(rows[Codec(*key)].mean_bytes / KB, rows[Codec(*key)].summary.eer) for key in settings]
            axes.plot(*zip(*ours, strict=True), "o-", color=plots.BLUE, label="pycodec, on simulated calls")
            style = {"color": plots.ORANGE, "markerfacecolor": "white"}
            axes.plot(*zip(*settings.values(), strict=True), "s--", label="the paper, on NIST 2002", **style)
            axes.axhline(rows[FLOAT].summary.eer, color=plots.BLUE, linestyle=":", label="pycodec's float")
            axes.axhline(PAPER_FLOAT[1], color=plots.ORANGE, linestyle=":", label="the paper's float")
            # A setting has nearly the same size in both, so one label serves its two points.
            for key, (_, eer), (size, published) in zip(settings, ours, settings.values(), strict=True):
                text = point_label(table, *key)
                above = {"xytext": (-2, 6), "textcoords": "offset points", "fontsize": 9}
                axes.annotate(text, (size, max(eer, published)), **above)
            axes.set(xscale="log", xlabel="KB a speaker", title=PLOT_TITLES[table])
            axes.set_xticks(KB_TICKS, map(str, KB_TICKS))
            axes.minorticks_off()
            axes.set_xlim(min(ours)[0] / 1.3, max(ours)[0] * 1.5)
            axes.margins(y=0.1)
        panels[0].set_ylabel("EER, %")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return plots.rendered(figure, kind)


def headline(result, rows):
    gap = max(
        abs(rows[Codec(*key)].mean_bytes / KB - size)
        for table in TABLES.values()
        for key, (size, _) in table.items()
        if key[1]
    )
    return (
        f"- `long` has {report.counts(result)}.\n"
        f"- Every capped setting's size is within {gap:.2f} KB of the paper's."
    )


def general_compressors(ubm, models, rows, half):
    packers = [bytes, gzip.compress, zstandard.ZstdCompressor(19).compress]
    forms = {
        "float32, every parameter": (lambda model: payload_of(FLOAT.encode(model, ubm)), rows[FLOAT]),
        "float32 means": (lambda model: model.means.astype("<f4").tobytes(), rows[FLOAT]),
        "float16 means": (lambda model: model.means.astype("<f2").tobytes(), half),
        "3 bits, max 768": (lambda model: Codec(3, 768).encode(model, ubm), rows[Codec(3, 768)]),
    }
    lines = [["the paper's float32", PAPER_FLOAT[0], PAPER_GZIP_KB, "", PAPER_FLOAT[1]]]
    for name, (stored, row) in forms.items():
        sizes = [np.mean([len(pack(stored(model))) for model in models]) / KB for pack in packers]
        lines.append([name, *(f"{size:.1f}" for size in sizes), f"{row.summary.eer:.1f}"])
    return papers.markdown(["Stored as", "KB", "gzip -9", "zstd -19", "EER %"], lines)


def normalised_deltas(ubm, model):
    """What the quantiser is given: Gaussians that moved, each dimension at mean 0 and deviation 1."""
    deltas = model.means - ubm.means
    moved = deltas[np.linalg.norm(deltas, axis=1) > DEFAULT_EPSILON]
    return ((moved - moved.mean(0)) / moved.std(0)).ravel()


SHAPES = {
    "Laplacian": (quantiser.LAPLACIAN, 3, lambda x: -np.sqrt(2) * np.abs(x) - np.log(2) / 2),
    "Gaussian": (quantiser.GAUSSIAN, 0, lambda x: -(x**2 + np.log(2 * np.pi)) / 2),
}


def shape_table(deltas):
    lines = []
    for name, (family, kurtosis, log_density) in SHAPES.items():
        tables = (quantiser.levels(family, bits) for bits in (1, 3, 5))
        errors = (deltas - table[np.searchsorted((table[1:] + table[:-1]) / 2, deltas)] for table in tables)
        decibels = (f"{-10 * np.log10(np.mean(error**2)):.1f}" for error in errors)
        lines.append([name, kurtosis, f"{log_density(deltas).mean():.3f}", *decibels])
    titles = [
        "Shape",
        "Its excess kurtosis",
        "Log-likelihood of a delta",
        "SNR in dB at 1 bit",
        "3 bits",
        "5 bits",
    ]
    return f"{papers.markdown(titles, lines)}\n\nThe deltas' excess kurtosis is {np.mean(deltas**4) - 3:.1f}."


def shape_plot(deltas):
    edges = np.linspace(-6, 6, 121)
    with plots.drawing(4.6, 3) as figure:
        axes = figure.subplots()
        density = np.histogram(deltas, edges)[0] / len(deltas) / np.diff(edges)
        axes.stairs(density, edges, fill=True, color="#cccccc", label="deltas")
        for (name, shape), colour in zip(SHAPES.items(), (plots.BLUE, plots.ORANGE), strict=True):
            axes.plot(edges, np.exp(shape[2](edges)), color=colour, label=name)
        axes.set(yscale="log", ylim=(1e-4, 2), xlabel="normalised delta", ylabel="density")
        axes.legend(loc="upper right")
        return plots.rendered(figure)


def unadapted(ubm, trial_set, workers):
    codecs = [Codec(bits, route=route) for bits in ALONE_BITS for route in ("direct", "proxy")]
    result = sweep(ubm, trial_set, codecs, workers, papers.strictly, method=Method(alone=ALONE_GAUSSIANS))
    lines = [
        [row.label, f"{row.mean_bytes / KB:.1f}", papers.with_interval(row), f"{row.correlation:.3f}"]
        for row in result.rows
    ]
    return papers.markdown(["Setting", "KB", "EER %", "Correlation"], lines)


def main() -> None:
    parser = papers.parser_for(__doc__)
    parser.add_argument("--ubm", type=Path, help="a telephone2003 UBM (default: train one on background/)")
    args = papers.parsed(parser)
    print(papers.OTHER_CORPUS)
    with open_workers(args.jobs, processes=True, progress=True) as workers:
        ubm = (
            pycodec.Ubm.load(args.ubm) if args.ubm else papers.trained(args.speech, workers, "telephone2003")
        )
        half = HalfMeans(uncompressed=True)
        trial_set = open_set(args.speech / "long", papers.strictly)
        codecs = [Codec(*key) for table in TABLES.values() for key in table]
        result = sweep(ubm, trial_set, [*codecs, half], workers, papers.strictly)
        rows = {row.codec: row for row in result.rows}
        papers.publish(args, "headline", headline(result, rows))
        for name, settings in TABLES.items():
            papers.publish(args, name, beside_paper(rows, settings))
        papers.illustrate(args, "paper-2003.svg", tables_plot(rows))

        sample = trial_set.enrolments[:: -(-len(trial_set.enrolments) // SAMPLED_MODELS)]
        models = [pycodec.adapt(ubm, ubm.features(sources[0])) for sources in sample]
        papers.publish(args, "compressors", general_compressors(ubm, models, rows, rows[half]))
        deltas = np.concatenate([normalised_deltas(ubm, model) for model in models])
        papers.publish(args, "deltas", shape_table(deltas))
        papers.illustrate(args, "deltas.svg", shape_plot(deltas))
        papers.publish(args, "unadapted", unadapted(ubm, trial_set, workers))


if __name__ == "__main__":
    main()
