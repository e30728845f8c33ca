"""Which UBMs a speaker file belongs to."""

import zlib

import numpy as np
import pytest

from pycodec import FrontEnd, Scorer, Ubm, decode, encode, native
from pycodec.codec.speaker import check
from pycodec.errors import FormatError, WrongUbmError
from pycodec.format import layouts
from pycodec.model.assembly import assemble
from pycodec.model.calibration import Calibration
from pycodec.model.priors import priors_from_models
from tests.codec.models import every_kind, frames_of, moved, random_gmm, random_ubm, shortlists

UBM = random_ubm(16, 5)
SPEAKERS = every_kind(UBM)
FRAMES = frames_of(UBM, 100)


@pytest.mark.parametrize("kind", SPEAKERS)
def test_another_ubm_is_refused(kind):
    nudged = Ubm.from_gmm(moved(UBM, size=1e-9))
    heard = assemble(UBM, FrontEnd(filters=6, cepstra=3, deltas=2, prosody=False))
    mapped = UBM.with_sections(FMAP=bytes(4 * UBM.means.size))
    for other in nudged, heard, mapped, random_ubm(16, 5, 1), random_ubm(8, 5), random_ubm(16, 4):
        for call in decode, check, lambda data, ubm: Scorer(ubm, [data]):
            with pytest.raises(WrongUbmError, match="another UBM"):
                call(SPEAKERS[kind], other)


def test_a_model_of_other_dimensions_is_not_encoded():
    with pytest.raises(WrongUbmError, match="4 dimensions"):
        encode(random_gmm(16, 4), UBM)


def test_recalibrating_changes_scores_and_keeps_models():
    calibration = Calibration(np.eye(4)[:1] * 2, np.eye(4)[0], np.zeros(33)).to_bytes()
    other = UBM.with_sections(CALB=calibration * 2)
    before, after = (Scorer(ubm, SPEAKERS.values()).scores(FRAMES) for ubm in (UBM, other))
    assert (after.llr == before.llr).all()
    np.testing.assert_allclose(after.score, 2 * before.llr + 1, atol=1e-4)


def test_shortlists_and_channel_directions_keep_models():
    other = UBM.with_sections(SLCT=shortlists(UBM, 2, 16), CHAN=bytes(4 * UBM.means.size))
    before, after = (Scorer(ubm, SPEAKERS.values()).llr(FRAMES) for ubm in (UBM, other))
    assert (after == before).all()


def test_stripping_keeps_models():
    files = [data for kind, data in SPEAKERS.items() if not kind.startswith("float")]
    core, frames = native.CoreUbm(UBM.device_bytes()), UBM.units.quantise(FRAMES)
    roster, totals = native.Roster(core, files, files), np.zeros(len(files), np.int64)
    roster.add(totals, frames, core.select(frames), None)
    assert (roster.results(totals, len(frames))[0] == Scorer(UBM, files).llr(FRAMES)).all()


def test_new_priors_part_only_compact_files_from_a_ubm():
    other = UBM.with_sections(PRIO=priors_from_models(UBM, (moved(UBM, seed) for seed in range(20))))
    check(SPEAKERS["lloyd-means"], other)
    with pytest.raises(WrongUbmError):
        check(SPEAKERS["compact"], other)


def test_ids_are_as_the_spec_says():
    assert UBM.id == zlib.crc32(UBM.sections["GAUS"] + UBM.sections["REAL"])
    priors = UBM.sections["PRIO"]
    assert priors[:4] == zlib.crc32(priors[4:], UBM.id).to_bytes(4, "little") == SPEAKERS["compact"][4:8]


def test_sections_are_few_and_distinct():
    with pytest.raises(FormatError, match="repeats a section"):
        Ubm(layouts.sealed(UBM.data[:-4] + b"NOTE\0\0\0\0" * 2))
    with pytest.raises(FormatError, match="more than 64"):
        UBM.with_sections(**{f"{number:04}": b"" for number in range(61)})
