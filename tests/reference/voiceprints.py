"""formats/VOICEPRINT.md from frames onwards: the voiceprint, the speaker file and the decision."""

from math import isqrt
from types import SimpleNamespace as Fields

import numpy as np

from .arithmetic import clamp, dot, exp2_minus_q16, rounded
from .files import opened, read_floats
from .networks import Tables, narrow, relu
from .scoring import quality, select
from .spectrum import each

POSITIVE_LEVELS = {1: [26], 2: [14, 48], 3: [8, 24, 43, 69], 4: [4, 12, 21, 30, 40, 52, 66, 87]}


def divided(a, b):
    return np.sign(a) * (abs(a) // b)


def read_compensation(ubm):
    file = Tables(ubm.sections["COMP"])
    relevance, count = file.take("HH")
    mean, directions = file.table("b", ubm.m, 32), []
    for _ in range(count):
        (gain,), scale, packed = file.take("i"), file.table("B", 32), file.table("B", ubm.m, 16)
        directions.append((gain, (np.hstack([packed & 15, packed >> 4]) - 8) * (scale & 15)))
    return Fields(relevance=relevance, mean=mean, directions=directions)


def read_voice(section):
    file = Tables(section)
    return Fields(
        trunk=file.trunk(96, (1, 2, 3, 1)),
        attention=file.layer(1, 96),
        features=file.layer(192, 96),
        centre=file.table("H", 384),
        scale=file.table("h", 384),
        projection=file.layer(96, 384),
    )


def moved_by(ubm, frames, relevance):
    count, moved = [0] * ubm.m, np.zeros((ubm.m, 32), np.int64)
    for frame in frames[1::2]:
        best = select(ubm, frame.tolist())[:4]
        records = [ubm.records[g] for g in best]
        zs = [narrow(rounded((frame - r.mean) * r.scale, 10 + r.precision), 13) for r in records]
        costs = [record.penalty + (int(z @ z) >> 4) for record, z in zip(records, zs, strict=True)]
        odds = [exp2_minus_q16(cost - min(costs)) for cost in costs]
        for g, z, own in zip(best, zs, odds, strict=True):
            posterior = 256 * own // sum(odds)
            if posterior < 8:
                continue
            if count[g] < 2**18:
                count[g] += posterior
            moved[g] += rounded((8 * z - moved[g]) * ((posterior << 15) // (count[g] + 256 * relevance)), 15)
    return moved


def shifts_of(ubm, frames):
    compensation = read_compensation(ubm)
    y = (moved_by(ubm, frames, compensation.relevance) >> 3) - compensation.mean
    removed = sum(
        narrow(int((value * y).sum()) * gain >> 32, 16) * value for gain, value in compensation.directions
    )
    return np.clip(rounded(256 * y - removed, 10), -127, 127)


def attention_weight(a):
    lesser = exp2_minus_q16(32 * abs(a))
    return max(1, 256 * (lesser if a < 0 else 65536) // (65536 + lesser))


def vector_of(voice, recordings):
    """This leaves out the limit on `weight`, which takes a day of speech to reach."""
    v = np.vstack([voice.trunk(heard.centred) for heard in recordings])
    w, f = each(attention_weight, voice.attention(v)), relu(narrow(voice.features(v), 13))
    weight, sums, squares = w.sum(), (w * f).sum(axis=0), (w * f**2).sum(axis=0)
    mean = 8 * sums // weight
    deviation = each(isqrt, 64 * np.maximum(squares // weight - (mean**2 >> 6), 16))
    out = voice.projection(narrow((np.r_[mean, deviation] - voice.centre) * (voice.scale & 32767) >> 11, 14))
    return np.clip(divided(128 * out, 4 * isqrt((out**2 >> 4).sum() // 96 * 16) + 1), -127, 127)


def voiceprint(ubm, recordings):
    """`recordings` are what hearing.hear returns. An absent vector is zeros."""
    frames = np.vstack([heard.frames for heard in recordings])
    vector = np.zeros(96, np.int64)
    if "VOIC" in ubm.sections and len(frames):
        vector = vector_of(read_voice(ubm.sections["VOIC"]), recordings)
    return Fields(shifts=shifts_of(ubm, frames), vector=vector, frames=len(frames))


def levels(bits):
    if bits > 4:
        return (np.arange(2**bits) - 2 ** (bits - 1)) * (256 >> bits) + (128 >> bits)
    return np.array([-level for level in reversed(POSITIVE_LEVELS[bits])] + POSITIVE_LEVELS[bits])


def read_speaker(data, ubm):
    """A float file gives only its Gaussians and its vector."""
    file = opened(data, b"\xb5\x53", (2,))
    codec, identity, _, gain, speech = file.take("BIhHB")
    assert identity == ubm.id and codec in (0, 1)
    if codec == 0:
        return Fields(codec=0, **read_floats(file, ubm), vector=np.array(file.take("96b")))
    bits, flags, spread = file.take("BBH")
    mask = np.array(file.bits(ubm.m, 1), bool)
    shift_levels, vector = np.zeros((ubm.m, 32), np.int64), np.zeros(96, np.int64)
    shift_levels[mask] = levels(bits)[file.bits(32 * int(mask.sum()), bits)].reshape(-1, 32)
    if flags & 1:
        vector = levels(max(bits, 4))[file.bits(96, max(bits, 4))]
    assert not file.more()
    return Fields(
        codec=1,
        bits=bits,
        spread=spread,
        mask=mask,
        levels=shift_levels,
        shifts=np.clip(rounded(shift_levels * spread, 10), -127, 127),
        vector=vector,
        score_gain=gain,
        speech=speech,
        size=len(data),
    )


def inverse(x):
    return 2**33 // isqrt(64 * x) if x else 0


def sums_of(file_levels, values):
    """p, E and A."""
    return [int((a * b).sum()) for a, b in [(file_levels, values), (file_levels,) * 2, (values,) * 2]]


def cosine(p, e, a):
    return (p * inverse(e) >> 22) * inverse(a) >> 22


def compare(speaker, ubm, attempt):
    p, e, a = sums_of(speaker.levels, attempt.shifts)
    cosines = [cosine(p, e, a), cosine(*sums_of(speaker.vector, attempt.vector))]
    both_have_vectors = bool(speaker.vector.any() and attempt.vector.any())
    *slopes, offsets = Tables(ubm.sections["SCOR"]).table("i", 2, 3, 4)[int(both_have_vectors)].tolist()
    terms = quality(speaker, attempt.frames)
    weights = [max(dot(row, terms), 0) >> 16 for row in slopes]
    llr = ((2048 * p - e * speaker.spread) * speaker.spread >> 16) * (45426 // ubm.m) >> 16
    score = dot(weights, cosines) + dot(offsets, terms) >> 16
    return Fields(cosines=cosines, llr=clamp(llr, 2**30), score=clamp(score, 2**30))
