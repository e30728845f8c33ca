"""HTK's text model files (MMF): one state as a mixture, or any number as tables and the text around them."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pycodec.errors import FormatError, LimitError, Remedy
from pycodec.interop.common import FULL_COVARIANCE, log_normalisers, parse_numbers
from pycodec.model.gmm import Floats, Gmm
from pycodec.support.limits import check_shape

MAX_TABLES = 256

_MARK = re.compile(rb'<(\w{1,32})>|~([a-z])\s*("(?:[^"\\\n]|\\.){0,1024}"|[^\s<~"]*)', re.IGNORECASE)
_SIZE = re.compile(rb"\s*(\d{1,18})(?!\S)")
_ARGUMENTS = re.compile(rb"[^<~]*")
_FULL_COVARIANCE_TAGS = {b"INVCOVAR", b"LLTCOVAR", b"FULLC", b"LLTC", b"XFORMC"}

_LOG_ZERO = -1e10  # HTK's LZERO
_EXACT_DIGITS = 8  # after the point; enough for any 32-bit float
_HTK_DIGITS = 6


class TableKey(NamedTuple):
    """Vectors with the same tag, stream and length form one table."""

    tag: bytes
    stream: int
    size: int


@dataclass(frozen=True)
class _Item:
    """A <TAG> or ~macro, and where the text that follows it starts and ends."""

    tag: bytes
    name: bytes
    start: int
    end: int


def parse(data: bytes) -> Gmm:
    """The mixture of a model with one emitting state."""
    if not is_single_mixture(data):
        raise FormatError(
            "is an acoustic model with several states, streams or shared parts, not one mixture; "
            "it can be compressed whole",
            remedy=Remedy.COMPRESS_WHOLE,
        )
    count = 1
    index = 0
    inside = False
    weights: dict[int, float] = {}
    vectors: dict[bytes, dict[int, Floats]] = {b"MEAN": {}, b"VARIANCE": {}}
    for item in _items(data):
        if item.tag in (b"BEGINHMM", b"ENDHMM"):
            inside = item.tag == b"BEGINHMM"
        elif inside and item.tag == b"NUMMIXES":
            count = _size(data, item)[0]
            check_shape(count, 1)
        elif inside and item.tag == b"MIXTURE":
            number, start = _size(data, item)
            index = number - 1
            if not 0 <= index < count or index in weights:
                raise FormatError(f"damaged: <MIXTURE> {number} is repeated or out of range")
            weights[index] = float(_numbers(data, start, item.end, 1)[0])
        elif inside and item.tag in vectors:
            size, start = _size(data, item)
            check_shape(count, size)
            if index in vectors[item.tag]:
                raise FormatError(
                    f"line {_line(data, start)}: a second <{item.tag.decode()}> in one Gaussian"
                )
            vectors[item.tag][index] = _numbers(data, start, item.end, size)
    if count == 1 and not weights:
        weights = {0: 1.0}  # a lone Gaussian needs no <MIXTURE>
    return _mixture(count, weights, vectors[b"MEAN"], vectors[b"VARIANCE"])


def build(gmm: Gmm) -> bytes:
    width = gmm.dimensions
    lines = [
        f"~o\n<STREAMINFO> 1 {width}\n<VECSIZE> {width}<NULLD><USER><DIAGC>",
        f'~h "gmm"\n<BEGINHMM>\n<NUMSTATES> 3\n<STATE> 2\n<NUMMIXES> {gmm.components}',
    ]
    for index, constant in enumerate(log_normalisers(gmm.variances)):
        lines.append(f"<MIXTURE> {index + 1} {gmm.weights[index]:.8e}")
        lines.append(f"<MEAN> {width}{_row(gmm.means[index], _EXACT_DIGITS)}")
        lines.append(f"<VARIANCE> {width}{_row(gmm.variances[index], _EXACT_DIGITS)}")
        lines.append(f"<GCONST> {constant:.8e}")
    transitions = np.array([[0, 1, 0], [0, 0.99, 0.01], [0, 0, 0]])
    lines.append("<TRANSP> 3" + "".join(_row(row) for row in transitions))
    return "\n".join([*lines, "<ENDHMM>\n"]).encode()


def is_single_mixture(data: bytes) -> bool:
    """False once a second state, a second stream or a shared Gaussian shows."""
    states = 0
    inside = False
    for item in _items(data):
        if item.tag == b"STATE":
            states += 1
        elif item.tag in (b"BEGINHMM", b"ENDHMM"):
            inside = item.tag == b"BEGINHMM"
        if states > 1 or item.tag in (b"~s", b"~m", b"~u") or (inside and item.tag == b"~v"):
            return False
        if item.tag == b"STREAM" and _size(data, item)[0] > 1:
            return False
    return True


def split(data: bytes) -> tuple[bytes, list[tuple[bool, Floats]]]:
    """The text without its means, variances and GCONSTs, and tables of them: (are variances, rows)."""
    skeleton = bytearray()
    position = 0
    tables: dict[TableKey, array[float]] = {}
    for item, key, start, _ in _slots(data):
        values = _numbers(data, start, item.end, key.size if key else 1)
        if key:
            tables.setdefault(key, array("d")).frombytes(values.tobytes())
        skeleton += data[position:start]
        position = start + len(data[start : item.end].rstrip())
    skeleton += data[position:]
    if not tables:
        raise FormatError("holds no <MEAN> or <VARIANCE> vectors")
    return bytes(skeleton), [
        (tag == b"VARIANCE", np.frombuffer(values).reshape(-1, size))
        for (tag, _, size), values in tables.items()
    ]


def join(skeleton: bytes, tables: list[Floats]) -> bytes:
    """Undo `split`. Each GCONST is computed afresh, since it must agree with its variances."""
    newline = "\r\n" if b"\r\n" in skeleton else "\n"
    text = bytearray()
    position = 0
    unused = iter(tables)
    rows: dict[TableKey, Iterator[Floats]] = {}
    constants: dict[bytes, float] = {}
    for _, key, start, variance_name in _slots(skeleton):
        text += skeleton[position:start]
        position = start
        if key is None:
            text += f" {constants[variance_name]:.6e}".encode()
            continue
        if key not in rows:
            rows[key] = iter(next(unused, ()))
        row = next(rows[key], None)
        if row is None or len(row) != key.size:
            raise FormatError("damaged: its tables do not fit its text")
        text += _row(row, newline=newline).encode()
        if key.tag == b"VARIANCE":
            zeros = row <= 0
            constants[variance_name] = float(
                log_normalisers(np.where(zeros, 1, row)) + _LOG_ZERO * zeros.sum()
            )
    if any(next(left, None) is not None for left in (unused, *rows.values())):
        raise FormatError("damaged: its tables do not fit its text")
    return bytes(text + skeleton[position:])


def _slots(data: bytes) -> Iterator[tuple[_Item, TableKey | None, int, bytes]]:
    """Each place where numbers are taken out: its item, table (None for a GCONST) and start, and the
    name of the variances concerned, which is empty unless they are a ~v macro."""
    stream = 1
    after_macro = False
    name = b""
    coded: set[bytes] = set()
    keys: set[TableKey] = set()
    for item in _items(data):
        if item.tag in (b"STATE", b"~s", b"STREAM"):
            stream = _size(data, item)[0] if item.tag == b"STREAM" else 1
        elif item.tag == b"~v":
            name = item.name
        elif item.tag == b"GCONST" and name in coded:
            yield item, None, item.start, name
        elif item.tag in (b"MEAN", b"VARIANCE"):
            size, start = _size(data, item)
            name = name if after_macro else b""
            coded.discard(name)
            # A variance floor is a setting, not a Gaussian's parameter, so it stays in the text.
            if size and not name.startswith(b"varFloor"):
                check_shape(1, size)
                key = TableKey(item.tag, stream, size)
                keys.add(key)
                if len(keys) > MAX_TABLES:
                    raise LimitError(f"over {MAX_TABLES} combinations of stream and vector length")
                if item.tag == b"VARIANCE":
                    coded.add(name)
                yield item, key, start, name
        after_macro = item.tag == b"~v"


def _items(data: bytes) -> Iterator[_Item]:
    if b"\0" in data:
        raise FormatError("is a binary or damaged HTK model; HHEd without -B rewrites a binary one as text")
    open_models = 0
    last = b""
    for mark in _MARK.finditer(data):
        last = mark[1].upper() if mark[1] else b"~" + mark[2].lower()
        if last in _FULL_COVARIANCE_TAGS:
            raise FormatError(FULL_COVARIANCE)
        if last == b"BEGINHMM":
            open_models += 1
        elif last == b"ENDHMM":
            open_models -= 1
        if open_models not in (0, 1):
            raise FormatError(f"line {_line(data, mark.start())}: <BEGINHMM> and <ENDHMM> do not pair up")
        arguments = _ARGUMENTS.match(data, mark.end())
        name = (mark[3] or b"").strip(b'"')
        yield _Item(last, name, mark.end(), arguments.end() if arguments else 0)
    if last != b"ENDHMM":
        raise FormatError("truncated or incomplete: the HTK model does not end with <ENDHMM>")


def _size(data: bytes, item: _Item) -> tuple[int, int]:
    """The integer after a tag, and where it ends."""
    match = _SIZE.match(data, item.start, item.end)
    if match is None:
        raise FormatError(f"line {_line(data, item.start)}: <{item.tag.decode()}> needs a whole number")
    return int(match[1]), match.end()


def _numbers(data: bytes, start: int, end: int, count: int) -> Floats:
    try:
        values = parse_numbers(data[start:end], count)
        if len(values) == count:
            return values
    except (FormatError, LimitError):
        pass
    raise FormatError(f"line {_line(data, start)}: damaged: expected {count} numbers")


def _line(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _row(values: Floats, digits: int = _HTK_DIGITS, newline: str = "\n") -> str:
    return newline + (f" %.{digits}e" * len(values)) % tuple(values.tolist())


def _mixture(
    count: int, weights: dict[int, float], means: dict[int, Floats], variances: dict[int, Floats]
) -> Gmm:
    sizes = {len(row) for row in (*means.values(), *variances.values())}
    if len(sizes) != 1 or not weights.keys() == means.keys() == variances.keys():
        raise FormatError("damaged: each Gaussian needs a weight, and a <MEAN> and <VARIANCE> of one length")
    # HTK leaves out a Gaussian whose weight has vanished. A stand-in keeps the others' numbers.
    first = min(weights)
    return Gmm(
        [weights.get(index, 0.0) for index in range(count)],
        [means.get(index, means[first]) for index in range(count)],
        [variances.get(index, variances[first]) for index in range(count)],
    )
