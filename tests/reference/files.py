"""Reads valid UBM and speaker files as formats/SPEC.md describes them."""

import struct
import zlib
from pathlib import Path
from types import SimpleNamespace as Fields
from typing import NamedTuple

from .arithmetic import clamp, exp2_minus_q16, rounded

TABLES = Path(__file__).parents[2] / "formats" / "lloyd_max.bin"


class Record(NamedTuple):
    penalty: int
    precision: int
    mean: list
    scale: list


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, layout):
        values = struct.unpack_from("<" + layout, self.data, self.at)
        self.at += struct.calcsize("<" + layout)
        return list(values)

    def rows(self, kind, rows, columns):
        return [self.take(f"{columns}{kind}") for _ in range(rows)]

    def bits(self, count, width):
        (raw,) = self.take(f"{(count * width + 7) // 8}s")
        bits = [byte >> i & 1 for byte in raw for i in range(8)]
        return [sum(bits[n * width + i] << i for i in range(width)) for n in range(count)]

    def record(self, d):
        s = (d + 3) // 4 * 4
        return Record(*self.take("ii"), self.take(f"{s}h")[:d], self.take(f"{s}h")[:d])

    def more(self):
        return self.at < len(self.data)


def opened(data, magic, versions=(1,)):
    assert data.startswith(magic) and data[len(magic)] in versions
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    return Reader(data[len(magic) + 1 : -4])


def read_ubm(data):
    file = opened(data, b"PCUB", (1, 2, 3))
    d, m, identity = file.take("BHI")
    sections = {}
    while file.more():
        tag, size = file.take("4sI")
        sections[tag.decode()] = file.take(f"{size}s")[0]
    ubm = Fields(d=d, m=m, id=identity, sections=sections, roots=None, priors=None)
    gaussians, calibrations = Reader(sections["GAUS"]), Reader(sections["CALB"])
    ubm.records = [gaussians.record(d) for _ in range(m)]
    ubm.calibrations = [[calibrations.take(f"{n}i") for n in (4, 4, 33)] for _ in range(2)]
    if "SLCT" in sections:
        part = Reader(sections["SLCT"])
        roots, length = part.take("HH")
        ubm.roots = [part.record(d) for _ in range(roots)]
        ubm.shortlists = part.rows("H", roots, length)
    if "PRIO" in sections:
        part = Reader(sections["PRIO"])
        identity, k = part.take("II")
        ubm.priors = Fields(
            id=identity,
            rank=k,
            basis=part.rows("h", m, k),
            row_scale=part.take(f"{m}h"),
            odds=part.take("160h"),
            row_spread=part.take(f"{k + m}h"),
            column_spread=part.rows("h", 2, d),
        )
    if "REAL" in sections:
        part = Reader(sections["REAL"])
        ubm.weights = part.take(f"{m}d")
        ubm.means, ubm.variances = part.rows("d", m, d), part.rows("d", m, d)
        ubm.centre, ubm.size = part.rows("d", 2, d)
    return ubm


def read_speaker(data, ubm):
    file = opened(data, b"\xb5\x53")
    codec, identity, offset, gain, speech = file.take("BIhHB")
    assert identity == (ubm.priors.id if codec == 2 else ubm.id)
    payload = [read_floats, read_lloyd, read_compact][codec](file, ubm)
    return Fields(codec=codec, score_offset=offset, score_gain=gain, speech=speech, size=len(data), **payload)


def read_floats(file, ubm):
    route, d, g = file.take("BBH")
    weights, means, variances = file.take(f"{g}f"), file.rows("f", g, d), file.rows("f", g, d)
    return {"route": route, "weights": weights, "means": means, "variances": variances}


def levels(family, bits):
    file = Reader(TABLES.read_bytes())
    while True:
        key = file.take("HH")
        positive = file.take(f"{1 << key[1] - 1}i")
        if key == [family, bits]:
            return [-level for level in reversed(positive)] + positive


def read_lloyd(file, ubm):
    """`values` has a [G][columns] table for each of the three streams."""
    route, d, g, bits, streams = file.take("BBHBB")
    partners = file.take(f"{g}H") if route == 2 else list(range(g))
    table = levels(int(route == 1), bits)
    values = []
    for stream, columns in enumerate([1, d, d]):
        rows = [[0] * columns for _ in range(g)]
        if streams >> stream & 1:
            mask = [1] * g if route == 1 else file.bits(g, 1)
            statistics = [file.take("i") + file.bits(1, 24) for _ in range(columns)]
            indices = iter(file.bits(sum(mask) * columns, bits))
            for row in range(g):
                if mask[row]:
                    rows[row] = [
                        clamp(offset + (spread * table[next(indices)] >> 14), 1 << 30)
                        for offset, spread in statistics
                    ]
        values.append(rows)
    assert not file.more()
    return {"route": route, "streams": streams, "partners": partners, "values": values}


class RangeDecoder:
    def __init__(self, data):
        self.bytes = iter(data)
        self.range, self.code = 2**32 - 1, 0
        for _ in range(4):
            self.code = self.code << 8 | next(self.bytes, 0)

    def bit(self, p):
        split = (self.range >> 12) * (4096 - p)
        result = int(self.code >= split)
        if result:
            self.code -= split
            self.range -= split
        else:
            self.range = split
        while self.range < 1 << 24:
            self.range <<= 8
            self.code = (self.code << 8 | next(self.bytes, 0)) % 2**32
        return result


def compact_levels(data, step, ubm):
    priors, bit = ubm.priors, RangeDecoder(data).bit

    def odds(c):
        return priors.odds[max(0, min(c, 159))]

    file = row = tail = 0
    rows = []
    for r in range(priors.rank + ubm.m):
        file, row = clamp(file + row, 1 << 21), 0
        base = context = 64 + priors.row_spread[r] + step + (file >> 15)
        rows.append([0] * ubm.d)
        for d in range(ubm.d):
            c = context + priors.column_spread[r >= priors.rank][d]
            p = odds(c)
            if not bit(p):
                row -= p
                continue
            q, level = odds(c + (tail >> 13)), 1
            while level < 12:
                larger = bit(q)
                tail = clamp(tail + 4096 * larger - q, 1 << 19)
                if not larger:
                    break
                level += 1
            if level == 12:
                width = 0
                while width < 13 and bit(2048):
                    width += 1
                excess = 1
                for _ in range(width):
                    excess = 2 * excess + bit(2048)
                level += excess - 1
            rows[r][d] = -level if bit(2048) else level
            row += 4096 - p
            context = base + (clamp(row, 40960) >> 12)
    return rows


def read_compact(file, ubm):
    step, gain = file.take("BB")
    rows, k = compact_levels(file.data[file.at :], step, ubm), ubm.priors.rank
    unit = min(exp2_minus_q16((step & 15) * 256) * gain >> (2 + (step >> 4)), 1 << 19)
    coefficients = [[clamp(rounded(level * unit, 8), 16383) for level in row] for row in rows[:k]]

    def shift(g, d):
        shared = sum(ubm.priors.basis[g][i] * coefficients[i][d] for i in range(k))
        own = rows[k + g][d] * min(unit * ubm.priors.row_scale[g] >> 4, 1 << 21)
        return clamp(rounded(shared + own, 14), 1016)

    shifts = [[shift(g, d) for d in range(ubm.d)] for g in range(ubm.m)]
    return {"route": 0, "levels": rows, "shifts": shifts}
