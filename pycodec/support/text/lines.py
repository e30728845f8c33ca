"""A text file as numbered lines, without its blank lines and comments."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pycodec.errors import FormatError, LimitError
from pycodec.support.files import PathLike

MAX_LINE_CHARACTERS = 65536
_BYTE_ORDER_MARK = "\ufeff"
_UNDECODABLE = "\ufffd"
# Spaces, a spreadsheet's empty cells and DOS's end-of-file mark.
_BLANKS = " \t,;\xa0\x1a"
# `#3` is an id. `sep=;` is a note that Excel reads.
_COMMENT = re.compile(r"#(?!\w)|sep=.$")


def numbered_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    with Path(path).open("rb") as raw:
        is_utf16 = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        text = io.TextIOWrapper(raw, "utf-16" if is_utf16 else "utf-8", errors="replace")
        read_line = partial(text.readline, MAX_LINE_CHARACTERS + 1)
        for number, line in enumerate(iter(read_line, ""), 1):
            # Files joined end to end hold several marks.
            line = line.rstrip("\n").lstrip(_BYTE_ORDER_MARK)
            content = line.lstrip(_BLANKS)
            is_comment = _COMMENT.match(content)
            if "\0" in line or (_UNDECODABLE in line and not is_comment):
                raise FormatError(f"{path}: line {number}: not UTF-8 text; save the file as UTF-8")
            if len(line) >= MAX_LINE_CHARACTERS:
                raise LimitError(
                    f"{path}: line {number}: a line must be under {MAX_LINE_CHARACTERS} characters"
                )
            if content and not is_comment:
                yield number, line
