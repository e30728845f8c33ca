"""A sweep as one HTML page, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from pycodec.evaluate import report, report_plots
from pycodec.evaluate.sweep import Sweep

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem; margin: auto;
  padding: 0 1rem 2rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.2 }
h2 { font-size: 1.2rem; margin-top: 2rem }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100%; white-space: nowrap; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: right; border-bottom: 1px solid #ddd }
th:first-child { text-align: left; position: sticky; left: 0; background: #fff; padding-left: 0 }
tbody th { font-weight: normal }
ul { color: #555; font-size: .9rem; padding-left: 1.2rem }
.plots { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fit, minmax(min(21rem, 100%), 1fr)) }
figure { margin: 0; break-inside: avoid }
figcaption { font-weight: 600 }
img { width: 100%; max-width: 34rem }
</style>"""


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(report_plots.printable(text))}</{tag}>" for text in texts)


def _section(title: str, figures: Iterable[tuple[str, bytes]]) -> str:
    shown = "\n".join(
        f'<figure>{_each("figcaption", [caption])}<img alt="{escape(caption)}"'
        f' src="data:image/svg+xml;base64,{b64encode(picture).decode()}"></figure>'
        for caption, picture in figures
    )
    return f'{_each("h2", [title])}\n<div class="plots">{shown}</div>'


def plots(result: Sweep) -> str:
    """The part of the page that needs the `plot` extra."""
    errors = [("EER against bytes", report_plots.error_against_size([result], titled=False))]
    for title, rows in report_plots.det_groups(result).items():
        errors.append((f"DET curves: {title}", report_plots.det_curves(result, rows)))
    scores = ((row.label, report_plots.score_panels(result, row)) for row in result.rows)
    return _section("Errors", errors) + _section("Score distributions, and agreement with float", scores)


def page(result: Sweep, pictures: str, problems: Sequence[str] = ()) -> str:
    """`pictures` is from `plots`, or empty."""
    titles, *rows = report.cells(result)
    ubm = result.ubm
    title = f"Error against size: {result.name}"
    system = f"UBM {ubm.id:08x} has {ubm.components:,} Gaussians of {ubm.dimensions} dimensions"
    body = "\n".join(f"<tr>{_each('th', row[:1])}{_each('td', row[1:])}</tr>" for row in rows)
    parts = [
        _HEAD,
        _each("title", [title]),
        _each("h1", [title]),
        _each("p", [f"{report.counts(result)}. {system}."]),
        f'<div class="table"><table><thead><tr>{_each("th", titles)}</tr></thead>',
        f"<tbody>{body}</tbody></table></div>",
        f"<ul>{_each('li', report.notes(result))}</ul>",
        pictures,
        f"<h2>Problems</h2><ul>{_each('li', problems)}</ul>" if problems else "",
        "</html>\n",
    ]
    return "\n".join(parts)
