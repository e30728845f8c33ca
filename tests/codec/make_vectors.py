"""Wrote the UBM and speaker vectors, once. They are frozen, so it replaces no file.

The expected values come from tests/reference, not from pycodec.
"""

import json
import struct

import numpy as np

from pycodec import FrontEnd, encode
from pycodec.format import layouts
from pycodec.format.header import Header
from pycodec.format.sections import join_sections
from pycodec.model.assembly import assemble
from pycodec.model.calibration import Calibration
from pycodec.model.priors import derived_priors, priors_of
from tests.codec.models import (
    edited,
    every_kind,
    frames_of,
    from_levels,
    moved,
    random_gmm,
    random_ubm,
    shortlists,
)
from tests.codec.vectors import FOLDER
from tests.reference import files, models, scoring


def ubms():
    plain, tiny = random_ubm(24, 6), random_ubm(2, 1, 1)
    slopes, offsets = np.array([[2.5, -1, -0.5, 0.25], [-1.5, 0.75, 0.5, -0.25]])
    halves = [
        Calibration(slopes[None] / n, offsets * n, np.sqrt(np.arange(33)) - n).to_bytes() for n in (1, 2)
    ]
    audio = assemble(random_gmm(3, 7, 2), FrontEnd(filters=6, cepstra=3, deltas=1))
    return {
        "plain": plain.with_sections(SLCT=shortlists(plain, 3, 16), CALB=b"".join(halves)),
        "audio": audio.with_sections(PRIO=derived_priors(audio)),
        "tiny": tiny.with_sections(
            CHAN=np.array([0.1, -0.1, 0.6, 0.8], "<f2").tobytes(),
            FMAP=np.array([400, -400, 100, -100], "<i2").tobytes(),
            NOTE=b"pass over me",
        ),
    }


def speakers(plain, audio, tiny):
    kinds, levels = every_kind(plain), np.zeros((28, 6))
    levels[0, :3], levels[5] = (8191, -700, 12), (255, -255, 11, 12, 13, -1)
    normalised = Header("compact", priors_of(plain).id, 3000, -0.05, 1.5)
    kinds |= {
        "compact-normalised": normalised.file(kinds["compact"][13:-4]),
        "compact-limits": from_levels(plain, levels, 130, 70),
        "compact-zero": encode(plain, plain, size=128),
        "lloyd-zero": encode(plain, plain, bits=2),
        "lloyd-1-bit": encode(moved(plain, 1), plain, bits=1),
        "lloyd-16-bits-far": encode(moved(plain, 2, 4), plain, bits=16, route="adapted"),
    }
    del kinds["float-means"]
    found = {name: ("plain", data) for name, data in kinds.items()}
    found |= {f"audio-{name}": ("audio", data) for name, data in every_kind(audio).items()}
    return found | {"tiny-lloyd": ("tiny", encode(moved(tiny), tiny, bits=4))}


def invalid_ubms(audio):
    small, eight = assemble(random_gmm(1, 1)), assemble(random_gmm(8, 1))
    data, priors, lists = small.data, derived_priors(small), shortlists(eight, 1, 8)

    def rebuilt(ubm, **changes):
        sections = {tag: part for tag, part in (ubm.sections | changes).items() if part}
        return join_sections(ubm.means.shape, ubm.id, sections, ubm.version)

    return {
        "magic": (edited(data, 0, b"X"), "WRONG_KIND", "the magic is XCUB"),
        "newer": (edited(data, 4, b"\2"), "INVALID", "version 2, but D is not 32"),
        "version-255": (edited(data, 4, b"\xff"), "NEWER_VERSION", "version 255"),
        "checksum": (data[:-4] + bytes(4), "DAMAGED", "the CRC is zero"),
        "version-0": (edited(data, 4, b"\0"), "INVALID", "version 0"),
        "dimensions": (edited(data, 5, b"\x81"), "INVALID", "D is 129"),
        "components": (edited(data, 6, b"\1\x40"), "INVALID", "M is 16,385"),
        "section-size": (edited(data, 16, b"\xfc\xff\xff\xff"), "INVALID", "GAUS runs past the end"),
        "penalty": (edited(data, 20, b"\xff" * 4), "INVALID", "a negative penalty"),
        "precision": (edited(data, 24, b"\6"), "INVALID", "precision 6"),
        "mean": (edited(data, 28, b"\0\x40"), "INVALID", "a mean of 16,384"),
        "scale": (edited(data, 36, b"\0\0"), "INVALID", "a scale of 0"),
        "no-calibration": (rebuilt(small, CALB=None), "INVALID", "CALB is absent"),
        "shortlist": (rebuilt(eight, SLCT=lists[:-2] + b"\x08\0"), "INVALID", "a shortlist holds index M"),
        "odds": (rebuilt(small, PRIO=priors[:10] + bytes(2) + priors[12:]), "INVALID", "odds of 0"),
        "front-end": (rebuilt(small, FRNT=audio.sections["FRNT"][:16]), "INVALID", "FRNT has no tables"),
    }


def invalid_speakers(plain, good):
    lloyd, compact, floats = good["lloyd-means"], good["compact"], good["audio-float-own"]
    unpadded = (from_levels(plain, np.ones((28, 6)), step, 64)[:-4].rstrip(b"\0") for step in range(200))
    crowded = min(unpadded, key=len)
    return {
        "magic": (edited(lloyd, 0, b"X"), "WRONG_KIND", "the magic is 58 53"),
        "newer": (edited(lloyd, 2, b"\2"), "INVALID", "version 2, but its UBM is of version 1"),
        "version-3": (edited(lloyd, 2, b"\3"), "NEWER_VERSION", "version 3"),
        "checksum": (lloyd[:-4] + bytes(4), "DAMAGED", "the CRC is zero"),
        "codec": (edited(lloyd, 3, b"\3"), "UNSUPPORTED", "codec 3"),
        "lloyd-ubm": (edited(lloyd, 4, bytes(4)), "WRONG_UBM", "another UBM's id"),
        "lloyd-route": (edited(lloyd, 13, b"\3"), "INVALID", "route 3"),
        "lloyd-dimensions": (edited(good["lloyd-zero"], 14, b"\7"), "INVALID", "D is not the UBM's"),
        "lloyd-components": (edited(good["lloyd-zero"], 15, b"\x19"), "INVALID", "adapted, but G is not M"),
        "lloyd-bits": (edited(good["lloyd-zero"], 17, b"\x11"), "INVALID", "N is 17"),
        "lloyd-streams": (edited(lloyd, 18, b"\x0a"), "INVALID", "bit 3 of streams is set"),
        "lloyd-mask": (edited(lloyd, 19, b"\xff" * 3), "INVALID", "the mask has more rows than the indices"),
        "lloyd-long": (layouts.sealed(lloyd[:-4] + b"\0"), "INVALID", "a byte after the last stream"),
        "lloyd-partner": (edited(good["lloyd-proxy"], 19, b"\x18"), "INVALID", "coded against Gaussian M"),
        "compact-priors": (edited(compact, 4, struct.pack("<I", plain.id)), "WRONG_UBM", "the UBM's own id"),
        "compact-short": (layouts.sealed(compact[:14]), "INVALID", "no gain"),
        "compact-coefficient": (edited(compact, 15, b"\xff" * 40), "INVALID", "a level beyond 8,191"),
        "compact-crowded": (layouts.sealed(crowded), "INVALID", "more residuals than twice its size"),
        "audio-residual": (edited(good["audio-compact"], 15, b"\xff" * 40), "INVALID", "a level beyond 255"),
        "audio-float-nan": (edited(floats, 25, b"\0\0\xc0\x7f"), "UNSUPPORTED", "a mean is NaN"),
        "audio-float-size": (edited(floats, 15, b"\xff\xff"), "UNSUPPORTED", "65,535 Gaussians"),
    }


def _lists(arrays):
    names = "weights", "means", "variances"
    digits = np.vectorize(lambda value: float(f"{value:.8g}"))
    return {name: digits(values).tolist() for name, values in zip(names, arrays, strict=True)}


def ubm_facts(ubm):
    plain, frames = files.read_ubm(ubm.data), ubm.units.quantise(frames_of(moved(ubm), 10))
    corners = [[16383] * plain.d, [(-16383, 16383)[d % 2] for d in range(plain.d)]]
    frames = frames[:, : plain.d].tolist() + corners
    facts = {"id": plain.id, "sections": list(plain.sections), "frames": frames}
    facts["selections"] = [scoring.select(plain, frame) for frame in frames]
    return facts | _lists([plain.weights, plain.means, plain.variances])


def speaker_facts(data, ubm, frames):
    plain = files.read_ubm(ubm.data)
    speaker = files.read_speaker(data, plain)
    facts = {"status": "GMMC_OK" if speaker.codec else "GMMC_UNSUPPORTED"}
    if speaker.codec:
        facts["frame_llrs_q12"] = each = [scoring.total(speaker, plain, [frame]) for frame in frames]
        facts["llr_q16"] = llr = scoring.llr(sum(each), len(each))
        facts["score_q16"] = scoring.score(speaker, plain, llr, len(each))
        facts["threshold_q16"] = scoring.threshold(speaker, plain, 100)
    return facts | _lists(models.mixture(speaker, plain))


def vectors():
    made = ubms()
    found = {f"valid/{name}.ubm": (u.data, {"status": "GMMC_OK"} | ubm_facts(u)) for name, u in made.items()}
    found["valid/stripped.ubm"] = (
        made["plain"].device_bytes(),
        {"status": "GMMC_OK", "from": "valid/plain.ubm"},
    )
    good = speakers(**made)
    for name, (ubm, data) in good.items():
        facts = speaker_facts(data, made[ubm], found[f"valid/{ubm}.ubm"][1]["frames"])
        found[f"valid/{name}.spk"] = data, {"ubm": f"valid/{ubm}.ubm"} | facts
    for name, (data, status, fault) in invalid_ubms(made["audio"]).items():
        found[f"invalid/{name}.ubm"] = data, {"status": f"GMMC_{status}", "fault": fault}
    bad = invalid_speakers(made["plain"], {name: data for name, (_, data) in good.items()})
    for name, (data, status, fault) in bad.items():
        ubm = "valid/audio.ubm" if name.startswith("audio") else "valid/plain.ubm"
        found[f"invalid/{name}.spk"] = data, {"ubm": ubm, "status": f"GMMC_{status}", "fault": fault}
    return found


if __name__ == "__main__":
    found = vectors()
    for name in "valid", "invalid":
        (FOLDER / name).mkdir()
    for name, (data, _) in found.items():
        (FOLDER / name).write_bytes(data)
    lines = [f'"{name}": {json.dumps(facts)}' for name, (_, facts) in found.items()]
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
