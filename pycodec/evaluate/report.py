"""A sweep as a table, as CSV and as JSON."""

import csv
import io
from dataclasses import asdict

from pycodec.evaluate.bootstrap import CONFIDENCE, MIN_SPEAKERS
from pycodec.evaluate.sweep import Row, Sweep

_TITLES = [
    "setting",
    "bytes",
    "ratio",
    "EER %",
    f"{CONFIDENCE}% interval",
    "minDCF",
    "FA %",
    "FR %",
    "correlation",
]


def _record(row: Row, reference: Row) -> dict[str, object]:
    summary = row.summary
    codec = row.codec
    low, high = summary.intervals["eer"] if summary.intervals else (None, None)
    return {
        "setting": row.label,
        "codec": row.family,
        "size_limit": codec.size,
        "bits": codec.bits,
        "max_components": codec.max_components,
        "epsilon": codec.epsilon,
        "bytes": row.mean_bytes,
        "most_bytes": row.most_bytes,
        "ratio": reference.mean_bytes / row.mean_bytes,
        "eer": summary.eer,
        "eer_low": low,
        "eer_high": high,
        "min_dcf": summary.min_dcf,
        "cllr": summary.cllr,
        "min_cllr": summary.min_cllr,
        "false_accept": summary.false_accept,
        "false_reject": summary.false_reject,
        "correlation": row.correlation,
    }


def facts(result: Sweep) -> dict[str, object]:
    first = result.rows[0]
    return {
        "name": result.name,
        "ubm_id": f"{result.ubm.id:08x}",
        "seed": result.seed,
        "trials": len(result.trials),
        "targets": first.summary.targets,
        "nontargets": first.summary.nontargets,
        "speakers": first.summary.speakers,
        "threshold": first.summary.threshold,
        "missing": result.rejected,
        "left_out": result.left_out,
        "dcf": asdict(first.summary.dcf),
        "settings": [_record(row, first) | {"intervals": row.summary.intervals} for row in result.rows],
    }


def as_csv(result: Sweep) -> str:
    """It holds none of the user's text, so a spreadsheet finds nothing to take for a formula or a date."""
    records = [_record(row, result.rows[0]) for row in result.rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def cells(result: Sweep) -> list[list[str]]:
    """The table for people, with its titles."""
    table = [_TITLES]
    for row in result.rows:
        summary = row.summary
        table.append(
            [
                row.label,
                f"{row.mean_bytes:,.0f}",
                f"{result.rows[0].mean_bytes / row.mean_bytes:,.0f}:1",
                f"{summary.eer:.2f}",
                "{:.2f} to {:.2f}".format(*summary.intervals["eer"]) if summary.intervals else "-",
                f"{summary.min_dcf:.3f}",
                f"{summary.false_accept:.2f}",
                f"{summary.false_reject:.2f}",
                "-" if row.correlation is None else f"{row.correlation:.4f}",
            ]
        )
    return table


def counts(result: Sweep) -> str:
    summary = result.rows[0].summary
    text = f"{summary.targets:,} target and {summary.nontargets:,} non-target trials"
    text += f" among {summary.speakers:,} speakers"
    if result.seed is not None:
        text += f", drawn with seed {result.seed}"
    if result.rejected:
        text += f"; {result.rejected:,} without a score, counted as rejections"
    if result.left_out:
        text += f"; {result.left_out:,} more left out for lack of a model or a readable test"
    return text


def notes(result: Sweep) -> list[str]:
    summary = result.rows[0].summary
    cost = summary.dcf
    lines = [
        "Bytes are the mean of whole files. The ratio and the correlation of scores are against float.",
        f"FA and FR are false accepts and false rejects at threshold {summary.threshold:.5g}.",
        f"minDCF has Ptarget {cost.p_target:g}, Cmiss {cost.c_miss:g} and Cfa {cost.c_fa:g}.",
        "Intervals are bootstrapped by speaker."
        if summary.intervals
        else f"Intervals need at least {MIN_SPEAKERS} speakers with target trials.",
    ]
    if result.seed is not None:
        lines.append("Errors are too low if a speaker's recordings share one occasion, or trained the UBM.")
    return lines
