"""The first three sections of formats/FRONTEND.md. Each row of an array is a window."""

import numpy as np

from .arithmetic import log2_q16, rounded


def sat(x, bits):
    return np.clip(x, -(1 << bits - 1), (1 << bits - 1) - 1)


def top(v):
    return int(v).bit_length() - 1


def framing(samples, points):
    """The windows, and each one's shift."""
    x = sat(np.diff(np.asarray(samples, np.int64), prepend=0), 16)
    hop = 5 * points // 16
    windows, shifts = [], []
    for end in range(4 * hop, len(x) + 1, hop):
        magnitudes = np.abs(x[end - 4 * hop : end])
        if magnitudes.reshape(4, hop).any(axis=1).all():
            windows.append(x[end - points : end])
            shifts.append(top(magnitudes.sum() + 32 * np.bitwise_or.reduce(magnitudes)) - 2)
    return np.array(windows, np.int64).reshape(-1, points), np.array(shifts, np.int64)


def power_spectrum(windows, shifts, window_table, twiddles):
    """A complex value is an array whose first axis holds its real and its imaginary part."""
    points = windows.shape[1]
    half = points // 2

    def turn(value, k):
        re, im = value
        c, s = twiddles[k]
        return rounded(np.array([re * c - im * s, re * s + im * c]), 12)

    def times_i(value):
        return np.array([-value[1], value[0]])

    def square(value):
        return ((value >> 3) ** 2).sum(axis=0)

    scaled = windows * window_table >> shifts[:, None]
    z = [scaled[:, 2 * n : 2 * n + 2].T for n in range(half)]
    if points == 256:
        for n in range(64):
            a, b = z[n], z[n + 64]
            z[n] = a + b
            z[n + 64] = turn(a - b, 2 * n)
    for q in (64, 16, 4, 1) if points == 512 else (16, 4, 1):
        for at in range(half):
            n = at % (4 * q)
            if n >= q:
                continue
            a, b, c, d = z[at : at + 4 * q : q]
            k = n * points // (4 * q)
            z[at] = (a + c) + (b + d)
            rest = [((a + c) - (b + d), 2 * k), (a - c - times_i(b - d), k), (a - c + times_i(b - d), 3 * k)]
            z[at + q : at + 4 * q : q] = [turn(value, angle) if n else value for value, angle in rest]

    ordered = [z[int(f"{k:0{top(half)}b}"[::-1], 2)] for k in range(half)]
    power = np.zeros((len(windows), half), np.int64)
    for k in range(1, half // 2 + 1):
        a, b = ordered[k], ordered[half - k]
        even = np.array([a[0] + b[0], a[1] - b[1]]) >> 1
        odd = turn(np.array([a[1] + b[1], b[0] - a[0]]) >> 1, k)
        power[:, k] = square(even + odd)
        power[:, half - k] = square(even - odd)
    return power


def filter_bank(power, edges, rises):
    spans = [slice(edges[j], edges[j + 1]) for j in range(len(edges) - 1)]
    total = np.stack([power[:, span].sum(axis=1) for span in spans], axis=1)
    rise = np.stack([power[:, span] @ rises[span] >> 8 for span in spans], axis=1)
    return rise[:, :-1] + total[:, 1:] - rise[:, 1:]


def each(function, values):
    """Applies a function of one Python integer to every value of an array."""
    return np.array([function(int(v)) for v in values.flat], np.int64).reshape(values.shape)


def level(powers):
    return each(lambda v: log2_q16(v >> 1 | 1) >> 8, powers)
