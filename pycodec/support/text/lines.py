"""A text file as numbered lines, without its blank lines and comments."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np

from pycodec.errors import FormatError, LimitError
from pycodec.support.files import PathLike

MAX_LINE_CHARACTERS = 65536
_BYTE_ORDER_MARK = "\ufeff"
_UNDECODABLE = "\ufffd"
# Spaces, a spreadsheet's empty cells and DOS's end-of-file mark.
_BLANKS = " \t,;\xa0\x1a"
# `#3` is an id. `sep=;` is a note that Excel reads.
_COMMENT = re.compile(r"#(?!\w)|sep=.$")
# What could make a line a comment, a blank or a fault, or change how it is split.
_NEEDS_CARE = re.compile(rf'[\0"{_BYTE_ORDER_MARK}{_UNDECODABLE}]|^[#{_BLANKS}]|sep=')
_BLOCK_CHARACTERS = 1 << 22


def is_plain_word(word: str, separator: str | None) -> bool:
    """Whether a line of such words, between separators, is read as just those words."""
    is_one_field = word.strip() == word if separator else word.split() == [word]
    return is_one_field and not _NEEDS_CARE.search(word)


class Lines:
    """Iterating gives each line's number and text. `passed` lines came before `text`."""

    def __init__(self, path: PathLike, text: TextIO, passed: int = 0) -> None:
        self._path = path
        self._text = text
        self._passed = passed

    def __iter__(self) -> Iterator[tuple[int, str]]:
        read_line = partial(self._text.readline, MAX_LINE_CHARACTERS + 1)
        for number, line in enumerate(iter(read_line, ""), self._passed + 1):
            self._passed = number
            # Files joined end to end hold several marks.
            line = line.rstrip("\n").lstrip(_BYTE_ORDER_MARK)
            content = line.lstrip(_BLANKS)
            is_comment = _COMMENT.match(content)
            if "\0" in line or (_UNDECODABLE in line and not is_comment):
                raise FormatError(f"{self._path}: line {number}: not UTF-8 text; save the file as UTF-8")
            if len(line) >= MAX_LINE_CHARACTERS:
                raise LimitError(
                    f"{self._path}: line {number}: a line must be under {MAX_LINE_CHARACTERS} characters"
                )
            if content and not is_comment:
                yield number, line

    def blocks(self) -> Iterator[tuple[range, bytes]]:
        """The rest of the file in UTF-8, many whole lines at a time, with their numbers."""
        while text := self._text.read(_BLOCK_CHARACTERS):
            if not text.endswith("\n"):
                text += self._text.readline(MAX_LINE_CHARACTERS + 1).removesuffix("\n") + "\n"
            block = text.encode()
            first = self._passed + 1
            self._passed += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            yield range(first, self._passed + 1), block

    def within(self, numbers: range, block: bytes) -> Iterator[tuple[int, str]]:
        """The lines of one of those blocks."""
        return iter(Lines(self._path, io.StringIO(block.decode()), numbers.start - 1))


@contextmanager
def open_lines(path: PathLike) -> Iterator[Lines]:
    with Path(path).open("rb") as raw:
        is_utf16 = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        yield Lines(path, io.TextIOWrapper(raw, "utf-16" if is_utf16 else "utf-8", errors="replace"))
