"""One line to its fields, and a name to a field."""

import csv
import re

# None is any run of white space. The first wins a tie.
SEPARATORS = ("\t", ";", ",", None)
_QUOTED_OR_BARE = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_NEEDS_QUOTES = re.compile(r'[\s",;]|^#')


def quote(name: str) -> str:
    """`name` as one field of a space-separated line."""
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)] if separator else line.split()
    if separator is None:
        return [bare or quoted.replace('""', '"') for quoted, bare in _QUOTED_OR_BARE.findall(line)]
    try:
        cells = next(csv.reader([line.rstrip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def split_with_rest(line: str, separator: str | None, width: int) -> list[str]:
    """At most `width` fields, of which the last is the rest of the line."""
    fields = trimmed(split(line, separator))
    leading = fields[: width - 1]
    if separator in (",", ";") and any(" " in field for field in leading):
        return [line]  # the comma is part of a path or a command
    if len(fields) <= width:
        return fields
    one_field = r'\s*(?:"(?:[^"]|"")*"|.+?)' + (separator or r"\s")
    rest = re.sub("^" + one_field * len(leading), "", line)
    return [*leading, rest.strip()]


def trimmed(fields: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet leaves around a table."""
    filled = [place for place, field in enumerate(fields) if field]
    return fields[filled[0] : filled[-1] + 1] if filled else []
