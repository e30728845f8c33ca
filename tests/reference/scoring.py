"""The "Scoring" part of formats/SPEC.md."""

from .arithmetic import clamp, dot, exp2_minus_q16, log2_q16, rounded
from .gaussians import own_record


def products(record, frame):
    return [(x - m) * s for x, m, s in zip(frame, record.mean, record.scale, strict=True)]


def best(records, candidates, frame):
    def key(g):
        record = records[g]
        distance = sum(rounded(p, 15) ** 2 for p in products(record, frame))
        return min((distance >> 2 * record.precision) + (record.penalty >> 6), 2**18 - 1), g

    return sorted(candidates, key=key)[:5]


def select(ubm, frame):
    if not ubm.roots:
        return best(ubm.records, range(ubm.m), frame)
    root = best(ubm.roots, range(len(ubm.roots)), frame)[0]
    return best(ubm.records, ubm.shortlists[root], frame)


def whitened(record, frame):
    return [clamp(rounded(p, 10 + record.precision), 4095) for p in products(record, frame)]


def term(record, frame):
    z = whitened(record, frame)
    return -record.penalty - (dot(z, z) >> 4)


def logsum(terms):
    peak = max(terms)
    return peak + rounded(log2_q16(sum(exp2_minus_q16(peak - t) for t in terms)), 4) - 65536


def shifts(speaker, record, g):
    if speaker.codec == 2:
        u = speaker.shifts[g]
    else:
        u = [
            clamp(rounded(clamp(rounded(value, 14), 32767) * scale, 12 + record.precision), 1016)
            for value, scale in zip(speaker.values[1][g], record.scale, strict=True)
        ]
    largest = max(map(abs, u))
    if largest < 128:
        return u
    e = largest.bit_length() - 1 - 6
    return [clamp(rounded(x, e), 127) << e for x in u]


def frame_llr(speaker, records, ubm, frame):
    chosen = select(ubm, frame)
    background = [term(ubm.records[g], frame) for g in chosen]
    if not records:
        terms = []
        for g, start in zip(chosen, background, strict=True):
            u = shifts(speaker, ubm.records[g], g)
            terms.append(start + (dot(u, whitened(ubm.records[g], frame)) >> 1) - dot(u, u))
    else:
        if speaker.route != 0:
            chosen = best(records, range(len(records)), frame)
        terms = [term(records[g], frame) for g in chosen]
    return clamp(logsum(terms) - logsum(background), 1 << 22)


def total(speaker, ubm, frames):
    means_only = speaker.codec == 2 or (speaker.route == 0 and not speaker.streams & 5)
    records = [] if means_only else [own_record(speaker, ubm, g) for g in range(len(speaker.partners))]
    return sum(frame_llr(speaker, records, ubm, frame) for frame in frames)


def llr(total, count):
    mean = 16 * abs(total) // count
    return (mean if total >= 0 else -mean) * 45426 >> 16


def quality(speaker, count):
    def scarce(a, n):
        return exp2_minus_q16(max(0, a - 4096 * n) // 2)

    return [
        65536,
        scarce(log2_q16(max(count, 1)) >> 4, 5),
        scarce(512 * speaker.speech, 7),
        scarce(log2_q16(speaker.size) >> 4, 7),
    ]


def score(speaker, ubm, llr, count):
    slopes, offsets, _ = ubm.calibrations[speaker.score_gain != 0]
    gain = speaker.score_gain
    value = (llr - 16 * speaker.score_offset) * gain >> 8 if gain else llr
    terms = quality(speaker, count)
    slope = max(dot(slopes, terms), 0) >> 16
    return clamp((slope * clamp(value, 1 << 26) + dot(offsets, terms)) >> 16, 1 << 30)


def threshold(speaker, ubm, one_in):
    thresholds = ubm.calibrations[speaker.score_gain != 0][2]
    k, fraction = divmod(log2_q16(min(one_in, 2**31 - 1)) >> 4, 4096)
    return thresholds[k] + ((thresholds[k + 1] - thresholds[k]) * fraction >> 12)
