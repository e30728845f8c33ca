"""The voice detector, the signs of speech and the speech checks of formats/FRONTEND.md."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .arithmetic import clamp


class Row(NamedTuple):
    cep: np.ndarray
    energy: int
    pitch: int
    voicing: int
    loud: bool
    prominent: bool
    clear: bool
    repeats: bool


def slope(rows, name):
    r0, r1, _, r3, r4 = (getattr(row, name) for row in rows)
    return 2 * (r4 - r0) + r3 - r1


class Detector:
    def __init__(self):
        self.noise = None
        self.loudest = 0
        self.smooth = np.zeros(48, np.int64)
        self.evidence = self.run = self.run_start = self.last_pitch = 0
        self.trust = self.hangover = 0
        self.voiced_pitch = 1536
        self.earlier = np.zeros(104, np.int64)
        self.mismatch = np.array([0] + [400] * 103)

    def step(self, cepstrum, energy, salience, second_peak):
        above, loud = self.levels(energy)
        voice_like = above > 128 and second_peak
        strength, pitch = self.pitch(salience)
        self.update_trust(pitch, strength - 1000 if voice_like else 0)
        if strength > 1280:
            self.voiced_pitch = pitch
        syllable = strength > 1280 and self.trust > 0 and voice_like
        self.hangover = 50 if syllable else max(self.hangover - 1, 0)
        repeats = self.repeats((energy + (cepstrum[1] >> 13) >> 5) % 256, loud and self.hangover > 0)
        cep = np.clip(cepstrum >> 12, -16384, 16383)
        prominent = loud and 3 * above > 2 * ((self.loudest >> 8) - energy)
        clear = prominent and above > 512
        return Row(cep, energy, self.voiced_pitch, clamp(strength, 16383), loud, prominent, clear, repeats)

    def levels(self, energy):
        if self.noise is None:
            self.noise = 256 * energy
        gap = 256 * energy - self.noise
        self.noise += gap >> 2 if gap < 0 else min(gap, 2**17) >> 7
        self.loudest = max(256 * energy, self.loudest - 512)
        above = energy - (self.noise >> 8)
        return above, above > 77 and energy > (self.loudest >> 8) - 3328

    def pitch(self, salience):
        self.smooth = self.smooth + (salience >> 7) >> 1
        strength, best = max((value, p) for p, value in enumerate(self.smooth))
        pitch = 64 * best
        if best not in (0, 47):
            left = strength - self.smooth[best - 1]
            right = strength - self.smooth[best + 1]
            pitch += 64 * left // (left + right + 1) - 32
        return strength, pitch

    def update_trust(self, pitch, gain):
        if gain <= 0 or abs(pitch - self.last_pitch) > 160:
            self.evidence = self.run = 0
        self.last_pitch = pitch
        if self.run < 2:
            self.run += 1
            self.run_start = pitch
        self.evidence = min(self.evidence + max(gain, 0), 2000)
        glided = self.evidence == 2000 and abs(pitch - self.run_start) >= 36
        self.trust = 500 if glided else max(self.trust - 1, 0)

    def repeats(self, fingerprint, active):
        if active:
            d = (fingerprint - self.earlier) % 256
            self.mismatch += np.minimum(d, 256 - d) - (self.mismatch >> 5)
        self.earlier = np.r_[fingerprint, self.earlier[:-1]]
        return active and self.mismatch[8:].min() < self.mismatch[0]


@dataclass
class Signs:
    speech: int = 0
    repeated: int = 0
    passed: int = 0
    voiced: int = 0
    gliding: int = 0
    moving: int = 0
    lead: int = 0
    tonal: int = 0
    streaks: dict = field(default_factory=dict, compare=False)

    def extend(self, name, step, usual):
        self.streaks[name] = min(max(self.streaks.get(name, 0) + step, 0), 32767)
        self.tonal = max(self.tonal, (self.streaks[name] >> 4) - usual)

    def count_motion(self, rows):
        r1, r2 = rows[1:3]
        step = abs(r2.pitch - r1.pitch)
        both = r2.voicing > 1280 and r1.voicing > 1280
        self.passed += 1
        self.voiced += int(both)
        self.gliding += int(both and 6 < step < 100)
        self.moving += int(np.abs(slope(rows, "cep")[:4]).sum() > 2600)
        self.extend("held_pitch", -16 if step > 2 else 16 if r2.voicing > 1280 else -4, 11)
        self.extend("held_level", 16 if step <= 6 and abs(slope(rows, "energy")) < 200 else -16, 10)

    def count_ripple(self, f, filters, channel_removed):
        envelope, middle, ripple = (part.sum() for part in np.split(np.abs(f[:19]), [4, 10]))
        self.lead = clamp(self.lead + 4 * envelope - 3 * ripple, 2**30)
        if channel_removed:
            self.extend("peaky", min(max(middle + ripple - 270 * max(filters, 24) >> 7, -32), 16), 6)


def judge(signs, mismatch, visited, components):
    passed, voiced, gliding, moving = signs.passed, signs.voiced, signs.gliding, signs.moving

    def varied(n):
        return visited >= min(passed, 448) * n * min(components, 256) >> 16

    if signs.repeated > signs.speech // 4:
        return "not speech"
    if signs.speech < 50:
        return "too little speech"
    doubts = [
        voiced < passed // 8,
        moving < 3 * (passed // 4),
        16 * moving < 11 * passed,
        gliding < voiced // 2 or gliding > voiced - voiced // 8,
        0 < signs.lead < 3072 * passed,
        not varied(48),
        passed > 0 and 2 * min(mismatch[8:]) < 3 * mismatch[0],
    ]
    bounds = [
        voiced >= passed // 16,
        gliding >= voiced // 4,
        16 * moving >= 10 * passed,
        signs.lead >= 0,
        passed == 0 or signs.tonal <= passed // 16,
        varied(60 if voiced < passed // 8 else 36),
        sum(doubts) <= 2,
    ]
    return "speech" if all(bounds) else "not speech"


def heard_enough(signs, mismatch):
    return signs.speech >= 300 or (signs.speech >= 150 and min(mismatch[8:]) >= 2 * mismatch[0])
