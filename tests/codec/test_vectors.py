"""The frozen vectors, as pycodec and the reference read them."""

import os

import numpy as np
import pytest
from pycodec._gmmc import lib

from pycodec import PycodecError, Scorer, Ubm, decode, native
from pycodec.errors import FormatError
from tests.codec.vectors import FOLDER, expected, names, read, ubm_of
from tests.reference import files, models, scoring

PARAMETERS = "weights", "means", "variances"
DAMAGE = lib.GMMC_WRONG_KIND, lib.GMMC_NEWER_VERSION, lib.GMMC_DAMAGED
WHOLE_UBMS = [name for name in names("valid/*.ubm") if "from" not in expected()[name]]


def integer_frames(name):
    frames = np.array(expected()[name]["frames"], np.int16)
    return np.pad(frames, ((0, 0), (0, -frames.shape[1] % 4)))


def status_of(call, *arguments):
    try:
        call(*arguments)
    except PycodecError as error:
        return error.status
    return lib.GMMC_OK


def damaged(data):
    yield from (data[:size] for size in range(len(data)))
    for at, byte in enumerate(data):
        yield from (data[:at] + bytes([byte ^ 1 << bit]) + data[at + 1 :] for bit in range(8))


def test_every_file_is_listed():
    assert sorted(f"{path.parent.name}/{path.name}" for path in FOLDER.glob("*valid/*")) == sorted(expected())


@pytest.mark.parametrize("name", expected())
def test_the_core_gives_the_listed_status(name):
    call = native.CoreUbm if name.endswith(".ubm") else ubm_of(name).core.check_speaker
    assert status_of(call, read(name)) == getattr(lib, expected()[name]["status"])


@pytest.mark.parametrize("name", WHOLE_UBMS)
def test_a_ubm_reads_and_selects_as_listed(name):
    ubm, plain, facts = Ubm.load(FOLDER / name), files.read_ubm(read(name)), expected()[name]
    assert (ubm.id, list(ubm.sections)) == (facts["id"], facts["sections"])
    for field in PARAMETERS:
        np.testing.assert_allclose(getattr(ubm, field), facts[field], 1e-7)
    assert ubm.core.select(integer_frames(name))[:, : ubm.components].tolist() == facts["selections"]
    assert [scoring.select(plain, frame) for frame in facts["frames"]] == facts["selections"]


def test_a_stripped_ubm_is_for_devices_only():
    assert Ubm.load(FOLDER / "valid/plain.ubm").device_bytes() == read("valid/stripped.ubm")
    with pytest.raises(FormatError, match="stripped for a device"):
        Ubm.load(FOLDER / "valid/stripped.ubm")


@pytest.mark.parametrize("name", names("valid/*.spk"))
def test_a_speaker_decodes_as_listed(name):
    ubm, facts = ubm_of(name), expected()[name]
    plain, model = files.read_ubm(ubm.data), decode(read(name), ubm)
    reference = models.mixture(files.read_speaker(read(name), plain), plain)
    for field, values in zip(PARAMETERS, reference, strict=True):
        np.testing.assert_allclose(values, facts[field], 1e-7)
        np.testing.assert_allclose(getattr(model, field), facts[field], 1e-6, 1e-6 * (field == "means"))


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("name", [name for name in expected() if "llr_q16" in expected()[name]])
def test_a_speaker_scores_as_listed(monkeypatch, name, kernel):
    monkeypatch.setenv("PYCODEC_KERNEL", kernel)
    ubm, facts = ubm_of(name), expected()[name]
    frames, roster = integer_frames(facts["ubm"]), native.Roster(ubm.core, [read(name)], [name])
    totals = np.zeros((len(frames), 1), np.int64)
    for total, frame in zip(totals, frames[:, None], strict=True):
        roster.add(total, frame, ubm.core.select(frame), None)
    assert totals.ravel().tolist() == facts["frame_llrs_q12"]
    scores = Scorer(ubm, [read(name)]).scores(ubm.units.features(frames))
    threshold = ubm.core.threshold("normalised" in name, one_in=100)
    found = [value * 65536 for value in (*scores.llr, *scores.score, threshold)]
    assert found == [facts["llr_q16"], facts["score_q16"], facts["threshold_q16"]]


@pytest.mark.parametrize("name", names("invalid/*"))
def test_an_invalid_file_is_refused_by_name(cli, name):
    ubm = [] if name.endswith(".ubm") else ["--ubm", FOLDER / expected()[name]["ubm"]]
    outcome = cli("info", FOLDER / name, *ubm)
    assert outcome.status == 2 and str(FOLDER / name) in outcome.err
    assert ("newer format version" in outcome.err) == (expected()[name]["status"] == "GMMC_NEWER_VERSION")
    if ubm:
        assert status_of(decode, read(name), ubm_of(name)) != lib.GMMC_OK
        assert status_of(Scorer, ubm_of(name), [read(name)]) != lib.GMMC_OK


@pytest.mark.parametrize("name", names("*.spk"))
def test_every_cut_and_flip_of_a_speaker_is_refused(name):
    ubm = ubm_of(name)
    for data in damaged(read(name)):
        assert status_of(ubm.core.check_speaker, data) in DAMAGE
        assert status_of(decode, data, ubm) in DAMAGE
        assert status_of(Scorer, ubm, [data]) in DAMAGE


@pytest.mark.parametrize("name", [*names("*.ubm"), "banks/small.ubm"])
def test_every_cut_and_flip_of_a_ubm_is_refused(tmp_path, name):
    """The status shows that it was the C core that `Ubm.load` asked, and that refused."""
    path = tmp_path / "damaged.ubm"
    with path.open("wb") as file:
        # The files never get shorter, so each can be written over the last.
        for data in damaged(read(name)):
            os.pwrite(file.fileno(), data, 0)
            # With neither the magic nor the first tag, it goes to other toolkits' readers, who refuse it.
            foreign = data[:4] != b"PCUB" and data[12:16] != b"GAUS"
            assert status_of(Ubm.load, path) in (*DAMAGE, *[None] * foreign)
