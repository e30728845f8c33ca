"""What a column is called and what it holds, and the columns of Kaldi's lists."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_MINUS_SIGN = "\u2212"
_MAYBE_THOUSANDS = re.compile(rf"[-+{_MINUS_SIGN}]?[1-9]\d{{0,2}},\d{{3}}")


@dataclass(frozen=True)
class Column:
    """`titles` is a pattern for the column's header, once that is cut down to lower-case letters and digits.

    `parse` converts a field or raises ValueError. Without it, the field stays text.
    """

    name: str
    titles: str
    parse: Callable[[str], Any] | None = None

    def is_titled(self, title: str) -> bool:
        letters = re.sub(r"[\W_]", "", title.lower())
        return bool(letters and re.fullmatch(self.titles, letters))


def number(text: str) -> float:
    """A number with a decimal point or comma. R's `NA` is NaN."""
    try:
        return float(text.replace(",", ".").replace(_MINUS_SIGN, "-"))
    except ValueError:
        if text == "NA":
            return math.nan
        raise ValueError(f"{text!r} is not a number") from None


def shows_decimal_comma(text: str) -> bool:
    return "," in text and not _MAYBE_THOUSANDS.fullmatch(text)


def unambiguous_number(text: str) -> float:
    """As `number`, for a file that has not shown whether its commas mark decimals."""
    if "," in text and not shows_decimal_comma(text):
        raise ValueError(f"the comma in {text!r} may mark decimals or thousands; use a decimal point")
    return number(text)


_ID = "(id|name|file|filename|path)?"
UTTERANCE = Column("utterance", f"(utt|utterance|seg|segment|audio|file|wav)?{_ID}")
SPEAKER = Column("speaker", f"(spk|speaker|subject){_ID}")
RECORDING = Column("recording", f"(?!path$)(rec|reco|recording|utt|utterance)?{_ID}")
START = Column("start", "(segment)?(start|begin)(time|s)?", number)
END = Column("end", "(segment)?(end|stop)(time|s)?", number)
PATH = Column("path", "(wav|audio|extended)?(path|file|filename|filepath)|wav|audio")

UTT2SPK = (UTTERANCE, SPEAKER)
SEGMENTS = (UTTERANCE, RECORDING, START, END)
WAV_SCP = (RECORDING, PATH)
