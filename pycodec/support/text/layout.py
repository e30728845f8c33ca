"""A table's separator and the order of its columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pycodec.support.text.columns import Column
from pycodec.support.text.fields import split, split_with_rest, trimmed

_END_COMMENT = re.compile(r"\s#\s.*")
_QUOTED_CHARACTERS = 80


@dataclass(frozen=True)
class Layout:
    """None in `columns` is one that is not read. With `rest`, the last field is the rest of the line."""

    separator: str | None
    columns: Sequence[Column | None]
    rest: bool = False

    def __str__(self) -> str:
        return " ".join(column.name if column else "_" for column in self.columns)

    def split(self, line: str) -> list[str]:
        if self.rest:
            return split_with_rest(line, self.separator, len(self.columns))
        return split(line, self.separator)

    def fields(self, line: str) -> list[str]:
        """The line's fields, one a column. This is the slow, forgiving path."""
        for fields in self._readings(line):
            if self._is_whole(fields):
                return fields
        raise ValueError(f"expected '{self}', found {line.strip()[:_QUOTED_CHARACTERS]!r}")

    def _readings(self, line: str) -> Iterator[list[str]]:
        width = len(self.columns)
        found = self.split(line)
        yield found
        yield trimmed(found)
        yield trimmed(self.split(_END_COMMENT.sub("", line)))
        if not any(found[width:]):
            # Empty cells at the end of a row may be missing, or too many.
            yield (found + [""] * width)[:width]
        if self.separator == "\t" and not self.rest:
            yield split(line, None)

    def _is_whole(self, fields: list[str]) -> bool:
        if len(fields) != len(self.columns):
            return False
        return all(field for field, column in zip(fields, self.columns, strict=True) if column)

    def fits(self, line: str) -> bool:
        try:
            for field, column in zip(self.fields(line), self.columns, strict=True):
                if column and column.parse:
                    column.parse(field)
        except ValueError:
            return False
        return True

    def misfit(self, line: str) -> int:
        """How many fields too many or too few the line has."""
        return abs(len(trimmed(self.split(line))) - len(self.columns))


def best_layout(layouts: Sequence[Layout], lines: Sequence[str]) -> Layout:
    """The first that reads the most lines. If none reads any, the nearest gives the clearest error."""

    def merit(layout: Layout) -> tuple[int, int]:
        return sum(map(layout.fits, lines)), -sum(map(layout.misfit, lines))

    return max(layouts, key=merit)
