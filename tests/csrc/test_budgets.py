"""The budgets of docs/devices.md. Counts and sizes are exact, so these cannot be flaky."""

from functools import cache

import numpy as np
import pytest

from pycodec import Ubm, native
from pycodec.codec.speaker import describe
from tests.csrc.budgets import BUDGETS, CARD_RAM, VERSION1_BUDGETS, measure, run_on_card
from tests.csrc.cases import case
from tests.csrc.print_cases import print_case
from tests.csrc.speech import IS_REAL

DEFAULT = Ubm.default()


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    @cache
    def figures(name, build, ubm):
        return measure(name, build, tmp_path_factory.mktemp(name), ubm)

    def figure(name, build, ubm, key):
        if key == "speech" and not IS_REAL:
            pytest.skip("this count depends on the speech, so it needs the recordings in ../shared")
        return figures(name, build, ubm)[key]

    return figure


@pytest.mark.parametrize(
    ("name", "build", "key"), [(*each, key) for each in BUDGETS for key in BUDGETS[each]]
)
def test_budget(measured, name, build, key):
    assert 0 < measured(name, build, DEFAULT, key) <= BUDGETS[name, build][key]


@pytest.mark.parametrize("name", VERSION1_BUDGETS)
def test_the_version_1_ubm_keeps_its_budget(measured, version1, name):
    assert 0 < measured(name, "full", version1, "speech") <= VERSION1_BUDGETS[name]["speech"]


@pytest.mark.parametrize("name", ["version1", "extremes", "default", "voiceprints"])
def test_the_speaker_half_runs_alone_on_an_avr(tmp_path, name):
    job = print_case("default") if name == "voiceprints" else case(name)
    ubm, pcm = job.ubm, job.pcm
    speakers = [data for data in job.speakers if describe(data)["codec"] == "lloyd-max"]
    frames = native.CoreStream(ubm.core).feed(pcm)
    frames = frames[np.linspace(0, len(frames) - 1, native.MIN_FRAMES, dtype=int)]
    printed, _ = run_on_card(tmp_path, ubm, frames, speakers)
    assert 0 < printed.pop("ram")[0] <= CARD_RAM
    threshold = round(ubm.core.threshold(name == "voiceprints", 100) * native.Q16) % 2**32
    assert printed.pop("threshold") == [threshold] * len(speakers)
    assert printed == job.scores(frames, speakers)
