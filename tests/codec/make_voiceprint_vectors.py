"""Wrote formats/vectors/voiceprints, once. They are frozen, so it replaces no file.

The expected values come from tests/reference, not from pycodec.
"""

import json
import zlib

import numpy as np

from pycodec import FrontEnd, encode, enroll
from pycodec.device.on_card import card_ubm
from pycodec.format import layouts
from pycodec.format.sections import join_sections
from pycodec.model.assembly import assemble
from pycodec.model.priors import derived_priors
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, pcm
from tests.codec.models import edited, moved, random_gmm, random_ubm
from tests.codec.random_networks import extreme_ubm, seeded_ubm
from tests.codec.vectors import VOICEPRINTS
from tests.csrc.cases import harsh
from tests.csrc.print_cases import heard_by_the_host, voiceprint_of
from tests.reference import files, hearing, scoring, voiceprints

_VERSION, _CODEC, _BITS, _FLAGS, _SPREAD, _MASK = 2, 3, 13, 14, 15, 17


def samples():
    return {
        "same.raw": pcm(GENUINE)[:12000],
        "other.raw": pcm(IMPOSTOR)[:12000],
        "harsh.raw": harsh(pcm(GENUINE)[4000:6400]),
        "brief.raw": pcm(GENUINE)[:1900],
    }


def ubms():
    whole = seeded_ubm().with_sections(PRIO=derived_priors(seeded_ubm()))
    extreme = extreme_ubm(seeded_ubm(components=5, directions=0, seed=1), seed=1)
    return {
        "whole": whole,
        "small": whole.without_voice_network(),
        "extreme": extreme.without_voice_network(),
    }


def speakers(whole, small, extreme):
    audio = pcm(ENROLMENT)[:32000], 8000
    found = {f"{bits}-bit": enroll(audio, whole, bits=bits, max_components=10 - bits) for bits in range(1, 9)}
    found |= {
        "no-vector": enroll(audio, small, bits=2),
        "no-shifts": voiceprint_of(whole, heard_by_the_host(whole, audio[0])[0]).file(4, 0),
        "widest": edited(found["5-bit"], _SPREAD, b"\xff\xff"),
        "own-calibration": edited(found["2-bit"], _FLAGS, b"\3"),
        "float": enroll(audio, whole, uncompressed=True),
        "plain": enroll(audio, whole, compensate=False, bits=3),
    }
    found = {name: ("whole", data) for name, data in found.items()}
    made = voiceprint_of(extreme, heard_by_the_host(extreme, audio[0])[0])
    return found | {"extreme": ("extreme", made.file(3, extreme.components))}


def invalid_ubms(small):
    def rebuilt(ubm=small, **changes):
        sections = {tag: part for tag, part in (ubm.sections | changes).items() if part and tag != "REAL"}
        return join_sections(ubm.means.shape, ubm.id, sections, 2)

    def as_a_card(ubm):
        return rebuilt(ubm, PRIO=None)

    band, gate, compensation = (small.sections[tag] for tag in ("BAND", "GATE", "COMP"))
    direction = bytes(36 + 16 * small.components)
    crowded = compensation[:2] + b"\x21\0" + bytes(32 * small.components) + 33 * direction
    edges = 2 * (384 + 256 + 128)
    frontend = assemble(random_gmm(5, 32), FrontEnd()).sections["FRNT"]
    return {
        "dimensions": (as_a_card(random_ubm(5, 28)), "D is 28"),
        "few": (as_a_card(random_ubm(4, 32)), "M is 4"),
        "many": (as_a_card(random_ubm(65, 32)), "M is 65"),
        "front-end": (rebuilt(FRNT=frontend), "there is a FRNT"),
        "no-gate": (rebuilt(GATE=None), "BAND without GATE"),
        "no-compensation": (rebuilt(COMP=None), "BAND without COMP"),
        "no-scoring": (rebuilt(SCOR=None), "BAND without SCOR"),
        "band-size": (rebuilt(BAND=band[:-4]), "BAND is 4 bytes short"),
        "band-edge": (rebuilt(BAND=band[:edges] + b"\x81\0" + band[edges + 2 :]), "an edge of 129"),
        "gate-size": (rebuilt(GATE=gate + bytes(4)), "GATE is 4 bytes long"),
        "voice-size": (rebuilt(VOIC=bytes(4)), "VOIC has 4 bytes"),
        "scoring-size": (rebuilt(SCOR=small.sections["SCOR"][:48]), "SCOR has one calibration"),
        "relevance": (rebuilt(COMP=bytes(2) + compensation[2:]), "a relevance of 0"),
        "directions": (rebuilt(COMP=crowded), "K is 33"),
        "compensation-size": (rebuilt(COMP=compensation + direction), "COMP has more than K directions"),
    }


def invalid_speakers(whole, good):
    lloyd, floats = good["3-bit"], good["float"]
    compact = encode(moved(whole), whole, size=128, route="adapted")
    return {
        "ubm": (edited(lloyd, 4, bytes(4)), "WRONG_UBM", "another UBM's id"),
        "codec": (edited(lloyd, _CODEC, b"\3"), "UNSUPPORTED", "codec 3"),
        "compact": (edited(compact, _VERSION, b"\2"), "INVALID", "version 2 has no compact codec"),
        "bits-0": (edited(good["no-shifts"], _BITS, b"\0"), "INVALID", "N is 0"),
        "bits-9": (layouts.sealed(lloyd[:_BITS] + b"\x09\0\0\4\0\0"), "INVALID", "N is 9"),
        "flags": (edited(lloyd, _FLAGS, b"\5"), "INVALID", "bit 2 of flags is set"),
        "vector": (edited(good["no-vector"], _FLAGS, b"\1"), "INVALID", "the vector is missing"),
        "mask": (edited(lloyd, _MASK, b"\xff\1"), "INVALID", "the mask has more rows than the indices"),
        "long": (layouts.sealed(lloyd[:-4] + b"\0"), "INVALID", "a byte after the vector"),
        "short": (layouts.sealed(lloyd[:_MASK]), "INVALID", "no mask"),
        "float-vector": (layouts.sealed(floats[:-100]), "UNSUPPORTED", "a float file without its 96 bytes"),
    }


def heard_facts(ubm, pcm):
    heard = hearing.hear(ubm, pcm)
    made = voiceprints.voiceprint(ubm, [heard])
    return {
        "frames": len(heard.frames),
        "frames_crc": zlib.crc32(heard.frames.astype("<i2").tobytes()),
        "first_frames": heard.frames[:2].tolist(),
        "sureness": heard.sureness,
        "is_speech": heard.is_speech,
        "shifts": made.shifts.tolist(),
        "vector": made.vector.tolist(),
    }


def results(data, ubm, pcm):
    heard = hearing.hear(ubm, pcm)
    if data[_VERSION] == 1:
        speaker, count = files.read_speaker(data, ubm), len(heard.frames)
        llr = scoring.llr(scoring.total(speaker, ubm, heard.frames.tolist()), count)
        found = {"llr_q16": llr, "score_q16": scoring.score(speaker, ubm, llr, count)}
    else:
        speaker = voiceprints.read_speaker(data, ubm)
        made = voiceprints.compare(speaker, ubm, voiceprints.voiceprint(ubm, [heard]))
        found = {"cosines_q16": made.cosines, "llr_q16": made.llr, "score_q16": made.score}
    return found | {"threshold_q16": scoring.threshold(speaker, ubm, 100)}


def speaker_facts(data, ubms, recordings):
    """`ubms` are all those that the speaker serves, by name."""
    first = next(iter(ubms.values()))
    facts = {"ubm": next(iter(ubms)), "status": "GMMC_OK"}
    if not data[_CODEC]:
        return facts | {
            "status": "GMMC_UNSUPPORTED",
            "vector": voiceprints.read_speaker(data, first).vector.tolist(),
        }
    if data[_VERSION] == 2:
        speaker = voiceprints.read_speaker(data, first)
        facts |= {name: getattr(speaker, name).tolist() for name in ("levels", "shifts", "vector")}
    facts["results"] = [
        {"ubm": ubm_name, "samples": name, **results(data, ubm, pcm)}
        for ubm_name, ubm in ubms.items()
        for name, pcm in recordings.items()
        if hearing.hear(ubm, pcm).is_speech
    ]
    return facts


def vectors():
    made, recordings = ubms(), samples()
    plain = {f"valid/{name}.ubm": files.read_ubm(ubm.data) for name, ubm in made.items()}
    found = {}
    for (name, ubm), whole in zip(plain.items(), made.values(), strict=True):
        heard = {clip: heard_facts(ubm, pcm) for clip, pcm in recordings.items()}
        found[name] = (
            whole.data,
            {"status": "GMMC_OK", "id": ubm.id, "sections": list(ubm.sections), "heard": heard},
        )
    found["valid/card.ubm"] = card_ubm(made["whole"]), {"status": "GMMC_OK", "from": "valid/whole.ubm"}
    good = speakers(**made)
    for name, (owner, data) in good.items():
        served = {path: ubm for path, ubm in plain.items() if ubm.id == made[owner].id}
        found[f"valid/{name}.spk"] = data, speaker_facts(data, served, recordings)
    for name, (data, fault) in invalid_ubms(made["small"]).items():
        found[f"invalid/{name}.ubm"] = data, {"status": "GMMC_INVALID", "fault": fault}
    bad = invalid_speakers(made["whole"], {name: data for name, (_, data) in good.items()})
    for name, (data, status, fault) in bad.items():
        found[f"invalid/{name}.spk"] = (
            data,
            {"ubm": "valid/whole.ubm", "status": f"GMMC_{status}", "fault": fault},
        )
    return found


if __name__ == "__main__":
    found = vectors()
    VOICEPRINTS.mkdir()
    for name in "valid", "invalid", "samples":
        (VOICEPRINTS / name).mkdir()
    for name, values in samples().items():
        (VOICEPRINTS / "samples" / name).write_bytes(np.asarray(values, "<i2").tobytes())
    for name, (data, _) in found.items():
        (VOICEPRINTS / name).write_bytes(data)
    lines = [f'"{name}": {json.dumps(facts)}' for name, (_, facts) in found.items()]
    (VOICEPRINTS / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
