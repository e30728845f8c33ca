"""The "From samples to frames" part of formats/VOICEPRINT.md."""

from types import SimpleNamespace as Fields

import numpy as np

from .arithmetic import log2_q16
from .networks import Tables, narrow
from .spectrum import each, filter_bank, framing, power_spectrum


def read_bands(section):
    file = Tables(section)
    return Fields(
        twiddles=file.table("h", 192, 2),
        window=file.table("h", 256),
        rises=file.table("h", 128),
        edges=file.table("h", 50),
        typical=file.table("h", 48),
        cepstra=file.layer(22, 48),
        deltas=file.layer(10, 48),
    )


def read_gate(section):
    file = Tables(section)
    return Fields(sureness=file.take("i")[0], trunk=file.trunk(32, (1, 2, 4)), verdict=file.layer(1, 32))


def bands_of(tables, samples):
    windows, shifts = framing(samples, 256)
    e = filter_bank(
        power_spectrum(windows, shifts, tables.window, tables.twiddles), tables.edges, tables.rises
    )
    floor = e.sum(axis=1, keepdims=True) % 2**32 >> 18
    log = (each(log2_q16, (e + floor) % 2**32 >> 1 | 1) >> 9) + 256 * shifts[:, None]
    level = log.sum(axis=1) // 48
    earlier = np.r_[level[:1], level[:-1]]
    return narrow(narrow(log - earlier[:, None], 12) - tables.typical, 13)


def verdicts_of(gate, band):
    """One for each odd window."""
    return gate.verdict(gate.trunk(band))[:, 0].tolist()


def speech_windows(verdicts):
    """Also returns the sureness."""
    windows, run, sureness = [], 0, 0
    for step, verdict in enumerate(verdicts):
        n = 2 * step + 1
        if n < 11:
            continue
        run = max(0, min(run + min(verdict, 768) - 256, 2**24))
        sureness = max(sureness, run)
        if verdict > 0:
            windows += [n - 9, n - 8]
    return windows, sureness


def hear(ubm, samples):
    tables, gate = read_bands(ubm.sections["BAND"]), read_gate(ubm.sections["GATE"])
    band = bands_of(tables, samples)
    windows, sureness = speech_windows(verdicts_of(gate, band))
    mean = np.zeros(48, np.int64)
    centred, slope = np.zeros((2, len(windows), 48), np.int64)
    for k, w in enumerate(windows, 1):
        mean += (band[w] - (mean >> 12)) * (65536 // min(20 + k, 2048)) >> 4
        centred[k - 1] = band[w] - (mean >> 12)
        slope[k - 1] = 2 * (band[w + 2] - band[w - 2]) + band[w + 1] - band[w - 1] >> 2
    return Fields(
        frames=np.hstack([tables.cepstra(centred), tables.deltas(slope)]),
        centred=centred,
        sureness=sureness,
        is_speech=len(windows) >= 16 and sureness >= gate.sureness,
    )
