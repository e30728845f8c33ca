"""The plot of docs/accuracy.md, and its tables on the paper's system."""

import papers

from pycodec import Ubm
from pycodec.codec.speaker import Codec
from pycodec.evaluate import report_plots
from pycodec.evaluate.sweep import Row, Sweep, grid, sweep
from pycodec.evaluate.sweep_sets import open_set
from pycodec.parallel import open_workers

SETS = ("long", "short", "voxforge")
FLOAT, PAPER = Codec(uncompressed=True), Codec(bits=3, max_components=768)
DEFAULT, CARD, THIRD = Codec(size=512), Codec(size=255), Codec(size=3800)


def rows_of(results: list[Sweep], codec: Codec) -> list[Row]:
    return [next(row for row in result.rows if row.codec == codec) for result in results]


def size(rows: list[Row]) -> str:
    return f"{max(row.most_bytes for row in rows):,}"


def main() -> None:
    parser = papers.parser_for(__doc__)
    parser.add_argument("--telephone-ubm", help="a telephone2003 UBM (default: train one)")
    args = papers.parsed(parser)
    sets, bundled = [open_set(args.speech / name, papers.strictly) for name in SETS], Ubm.default()
    with open_workers(args.jobs, processes=True, progress=True) as workers:

        def run(ubm: Ubm, codecs: list[Codec]) -> list[Sweep]:
            return [sweep(ubm, one, codecs, workers, papers.strictly) for one in sets]

        given = args.telephone_ubm
        large = run(
            Ubm.load(given) if given else papers.trained(args.speech, workers, "telephone2003"),
            [PAPER, THIRD, DEFAULT],
        )
        full = run(bundled, grid(bundled, [128, 255, 512, 1024, 2048], [1, 2, 3, 5]))

    def publish(name: str, titles: list[str], rows: list[list[str]]) -> None:
        papers.publish(
            args, name, papers.markdown([*titles, *(f"`{one}`" for one in SETS)], rows), "accuracy.md"
        )

    steps = [
        ("`telephone2003`, plain MAP", "float", large, FLOAT),
        ("", "3 bits, max 768", large, PAPER),
        ("", "compact", large, DEFAULT),
        ("bundled, voiceprint", "float", full, FLOAT),
        ("", "Lloyd-Max", full, DEFAULT),
        ("", "Lloyd-Max", full, CARD),
    ]
    found = [(system, name, rows_of(results, codec)) for system, name, results, codec in steps]
    publish(
        "steps",
        ["UBM and enrolment", "Codec", "Bytes"],
        [[a, b, size(rows), *map(papers.with_interval, rows)] for a, b, rows in found],
    )
    codecs = [
        (name, rows_of(large, codec)) for name, codec in (("3 bits, max 768", PAPER), ("compact", THIRD))
    ]
    publish(
        "codec",
        ["Codec", "Bytes"],
        [[name, size(rows), *(f"{row.correlation:.4f}" for row in rows)] for name, rows in codecs],
    )
    papers.illustrate(args, "size-against-error.svg", report_plots.error_against_size(full, "svg"))


if __name__ == "__main__":
    main()
