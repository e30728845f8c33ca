"""Whatever was opened before a change to an image accepts nobody after it."""

import pytest
from pycodec._gmmc import lib

import pycodec
from pycodec.device.image import Image
from tests.audio.recordings import version1_ubm
from tests.csrc.speech import CLIPS, pcm_of
from tests.csrc.targets import installed

OK, STALE = lib.GMMC_OK, lib.GMMC_STALE
# A decision is a status and whether it accepts. An attempt has the status of its start before those.
ACCEPTED, REJECTED, REFUSED = [OK, OK, 1], [OK, OK, 0], [STALE, lib.GMMC_INVALID, 0]
CLOSED = {
    "before": [OK, 1],
    "change": [OK],
    "verifier": [STALE, 0],
    "decide": [STALE, 0],
    "speaker": REFUSED,
    "put": [STALE],
    "received": ACCEPTED,
}
CLOSED_BY_THE_IMAGE = CLOSED | {
    "tally": [STALE],
    "next": [STALE],
    "entry": [STALE],
    "unopened": REFUSED,
    "bytes": [STALE],
    "replaced": [STALE, 0],
    "first": REJECTED,
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    target = installed("native")
    return target.link("stale_handles", target.compile_core(tmp_path_factory.mktemp("stale")))


KINDS = {
    "voiceprint": (pycodec.Ubm.default, {}),
    "compact": (version1_ubm, {"size": 512}),
    "lloyd-max": (version1_ubm, {"bits": 3}),
}


@pytest.fixture(scope="module", params=KINDS)
def run(program, request):
    load, codec = KINDS[request.param]
    ubm = load()
    ann = pycodec.enroll([CLIPS / "ljspeech-test1.wav", CLIPS / "ljspeech-test2.wav"], ubm, **codec)
    bob = pycodec.enroll(CLIPS / "cori-test2.wav", ubm, **codec)
    image = Image.plan(ubm, {"ann": ann, "bob": bob}, sector=1024, room=2 * len(ann))
    parts = image.to_bytes(), ann, pcm_of(CLIPS / "ljspeech-test2.wav").astype("<i2").tobytes()
    return lambda scenario: installed("native").run(program, [scenario.encode() + b"\0", *parts])


@pytest.mark.parametrize("scenario", ["erase", "reopened"])
def test_a_revoked_speaker_is_refused(run, scenario):
    assert run(scenario) == CLOSED_BY_THE_IMAGE


@pytest.mark.parametrize("scenario", ["put", "other"])
def test_a_speaker_who_has_moved_is_accepted_once_opened_again(run, scenario):
    assert run(scenario) == CLOSED_BY_THE_IMAGE | {"first": ACCEPTED}


def test_a_revoked_speaker_is_refused_though_the_old_slot_could_not_be_erased(run):
    assert run("unerased") == CLOSED_BY_THE_IMAGE | {"change": [lib.GMMC_FLASH_FAILED]}


def test_handles_stay_stale_when_their_slot_is_used_again(run):
    found = run("twice")
    # A bare pointer has no age. It opens only if a whole file that is enrolled now lies just there.
    assert found.pop("bytes")[0] in (OK, lib.GMMC_DAMAGED)
    assert found | {"bytes": [STALE]} == CLOSED_BY_THE_IMAGE


def test_a_change_that_the_image_did_not_see_is_noticed(run):
    assert run("unseen") == CLOSED
