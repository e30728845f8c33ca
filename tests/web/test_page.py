"""One file, so that the core is built once however the tests are shared out. The speech is synthetic."""

import base64
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import pycodec
from pycodec.format.header import needing_own_calibration
from pycodec.support.limits import MAX_NAME_BYTES
from pycodec.support.names import named_path
from tests.audio.recordings import CLIPS, pcm, save, version1_model
from tests.csrc.targets import CSRC, call
from tests.lock.core import DeviceEnroller
from tests.lock.sounds import UBM, beep, cori, linda, speakers, stream
from tests.web.phone import Phone

TAKES = [CLIPS / f"passphrase/ljspeech-take{number}.wav" for number in (1, 2, 3)]
OWNER = CLIPS / "passphrase/ljspeech-attempt.wav"
STRANGER = CLIPS / "passphrase/cori-attempt.wav"
# The core does not take this rate, so the browser has to resample.
MICROPHONE_RATE = 44100

ENROL_AND_LISTEN = """async ({rate, takes, others, sound}) => {
    const { Core } = await import("core.js");
    const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const samples = (text) => new Int16Array(bytes(text).buffer);
    const part = async (name) => new Uint8Array(await (await fetch(import_map[name])).arrayBuffer());
    const import_map = JSON.parse(document.querySelector("[type=importmap]").text).imports;
    const core = await Core.open(await part("gmmc.wasm"), await part("default.ubm"));
    core.startEnrolling(rate);
    for (const take of takes) {
        core.enrol(samples(take));
        core.endTake();
    }
    const file = core.finishEnrolling();
    for (const each of [file, ...others.map(bytes)]) core.addSpeaker(each);
    core.startListening(rate);
    const pcm = samples(sound);
    const heard = [];
    for (let at = 0; at < pcm.length; at += 1001) heard.push(...core.listen(pcm.subarray(at, at + 1001)));
    return { file: [...file], heard };
}"""

SEND_EVERY_WAY = """async (url) => {
    const settled = (target) => new Promise((done) => (target.onload = target.onerror = done));
    const style = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `${url}style` });
    document.head.append(style);
    await Promise.allSettled([
        fetch(`${url}fetch`, { method: "POST", body: "sound" }),
        import(`${url}script`),
        settled(style),
        settled(Object.assign(new Image(), { src: `${url}image` })),
        settled(Object.assign(new Audio(), { src: `${url}audio` })),
        new FontFace("font", `url(${url}font)`).load(),
        (async () => settled(new WebSocket(`${url}socket`.replace("http", "ws"))))(),
    ]);
}"""


def text_of(data):
    return base64.b64encode(bytes(data)).decode()


def play(microphone, *parts, gain=1):
    """A part is a clip, or so many seconds of quiet."""
    sounds = [pcm(part, MICROPHONE_RATE) * gain if isinstance(part, Path) else part for part in parts]
    save(microphone, stream(*sounds, rate=MICROPHONE_RATE, hiss=2), MICROPHONE_RATE)


@contextmanager
def own_server(page):
    """Serves `page` on loopback, and notes every other path that it is asked for."""
    asked = set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/":
                asked.add(self.path[1:])
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", asked
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def html(browser, served):
    return browser.new_context().request.get(served).body()


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_files_and_scores_are_the_hosts_bit_for_bit(phone, rate):
    takes = [pcm(take, rate) for take in TAKES]
    voices = pcm(OWNER, rate), 1.5, pcm(STRANGER, rate), 1.5, beep(), 1.5, cori(4, rate), 1.5, linda(4, rate)
    sound = stream(0.5, *voices, 1.5, rate=rate)
    enroller = DeviceEnroller(UBM, rate)
    assert [enroller.take(take) for take in takes] == [0, 0, 0]
    files = {"owner": enroller.finish()[1], "cori": speakers()["cori"]}
    expected = pycodec.Listener(files, rate).feed(sound)

    job = {"takes": [*map(text_of, takes)], "others": [text_of(files["cori"])], "sound": text_of(sound)}
    found = phone.page.evaluate(ENROL_AND_LISTEN, {"rate": rate, **job})

    assert bytes(found["file"]) == files["owner"]
    names = dict(enumerate(files))
    heard = [(one["start"], one["end"], names.get(one["speaker"]), one["score"]) for one in found["heard"]]
    assert heard == [(one.start, one.end, one.name, one.score) for one in expected]
    assert {"owner", "cori"} <= {one.name for one in expected}


def test_three_takes_enrol_someone_whom_the_page_and_the_command_then_know(
    phone, microphone, served, cli, tmp_path
):
    play(microphone, 0.5, TAKES[0], 1.3, TAKES[1], 1.3, TAKES[2], 1.6, OWNER, 1.3, STRANGER, 2)
    phone.enrol("Linda")
    for take in 1, 2, 3:
        phone.sees("#headline", f"Take {take} of 3")
    phone.sees("#headline", "Linda")
    phone.sees("#headline", "Not recognised")
    assert phone.texts("#heard li > :first-child") == ["Not recognised", "Linda"]

    settings = phone.page.evaluate("tracks[0].getSettings()")
    assert [settings[each] for each in ("echoCancellation", "noiseSuppression", "autoGainControl")] == [
        False
    ] * 3
    assert phone.microphone_is_on()
    phone.tap("Stop listening")
    assert not phone.microphone_is_on()

    saved = phone.save("Linda", tmp_path)
    assert saved.name == "Linda.spk"
    assert phone.texts("#speakers small") == [f"{saved.stat().st_size} bytes"]
    assert cli("verify", saved, OWNER).status == 0
    assert cli("verify", saved, STRANGER).status == 1
    assert [url for url in phone.requests if not url.startswith("data:")] == [served]


def test_the_page_knows_a_speaker_that_the_command_enrolled(phone, microphone, cli, tmp_path):
    assert cli("enroll", *TAKES, "-o", tmp_path / "linda.spk").status == 0
    phone.load({"gone.spk": speakers()["cori"], "linda.spk": (tmp_path / "linda.spk").read_bytes()})
    play(microphone, 0.5, OWNER, 2)
    phone.sees("#speakers", "linda")
    phone.tap("Remove gone")
    phone.tap("Listen")
    phone.page.wait_for_function("() => document.getElementById('level').value > -30")
    phone.sees("#headline", "linda")
    phone.tap("Remove linda")
    assert not phone.microphone_is_on()


def test_a_quiet_take_is_explained_and_the_boost_mends_it(phone, microphone):
    play(microphone, 0.3, TAKES[0], 2, gain=400 / np.abs(pcm(TAKES[0])).max())
    phone.enrol("Linda")
    phone.sees("#problem", "too quiet")
    assert phone.texts("#headline") == ["Take 1 of 3"]
    phone.tap("Cancel")
    phone.page.get_by_label("Boost").fill("24")
    phone.enrol("Linda")
    phone.sees("#headline", "Take 2 of 3")


def test_bad_files_are_named_with_their_cause_and_good_ones_still_load(phone):
    good = speakers()["linda"]
    bad = {
        "empty.spk": (b"", "not a speaker file"),
        "sound.spk": (OWNER.read_bytes(), "not a speaker file"),
        "huge.spk": (bytes(1 << 20), "too large"),
        "short.spk": (good[:-1], "damaged or cut short"),
        "flipped.spk": (good[:99] + bytes([good[99] ^ 1]) + good[100:], "damaged or cut short"),
        "future.spk": (good[:2] + b"\x63" + good[3:], "later release"),
        "old.spk": (version1_model(), "Enrol"),
        "float.spk": (pycodec.enroll(TAKES, uncompressed=True), "only compressed voiceprints"),
        "plain.spk": (pycodec.enroll(TAKES, bits=3, compensate=False), "plain model"),
        "strict.spk": (needing_own_calibration(good), "recalibrated"),
        "good.SPK": (good, "already a speaker of that name"),
        "x" * (MAX_NAME_BYTES + 1): (good, "too long"),
    }
    largest = pycodec.enroll(TAKES, bits=8)
    phone.load({"good.spk": good} | {name: data for name, (data, _) in bad.items()} | {"fine.spk": largest})
    phone.sees("#file-problems", "empty.spk")
    for line, (name, (_, cause)) in zip(phone.texts("#file-problems li"), bad.items(), strict=True):
        assert line.startswith(f"{name}: ")
        assert cause in line
    assert phone.texts("#speakers bdi") == ["good", "fine"]
    assert phone.fits()


def test_names_stay_text_and_agree_with_the_commands_file_names(phone, tmp_path):
    markup = "<img src=x onerror=alert(1)><b>&amp;"
    names = [markup, "W" * MAX_NAME_BYTES, "../Zoë\\100%25", "ليلى"]
    file_names = [named_path("", name, ".spk").name for name in names]
    phone.load(dict.fromkeys(file_names, speakers()["linda"]) | {f"{markup}.bad": b"bad"})
    phone.sees("#file-problems", f"{markup}.bad")
    assert phone.texts("#speakers bdi") == names
    assert phone.page.locator("main :is(img, b)").count() == 0
    assert phone.fits()
    for name, file_name in zip(names[1:], file_names[1:], strict=True):
        saved = phone.save(name, tmp_path)
        assert (saved.name, saved.read_bytes()) == (file_name, speakers()["linda"])


def test_a_name_is_checked_before_the_microphone_opens(phone):
    phone.load({"Zoe\u0308.spk": speakers()["linda"]})
    phone.sees("#speakers", "bytes")
    for name, cause in (
        ("  ", "a name"),
        ("Zoë", "already"),
        ("é" * 101, "too long"),
        ("a\x7fb", "plain text"),
    ):
        phone.enrol(name)
        phone.sees("#problem", cause)
    assert phone.page.evaluate("tracks.length") == 0


def test_a_refused_microphone_is_explained(browser, served):
    phone = Phone(browser, permissions=[]).visit(served)
    phone.enrol("Linda")
    phone.sees("#problem", "microphone was refused")
    assert phone.texts("#headline") == ["Microphone off"]


def test_a_missing_microphone_is_explained(launch, served):
    phone = Phone(launch(), permissions=["microphone"]).visit(served)
    devices = phone.page.evaluate(
        "navigator.mediaDevices.enumerateDevices().then((all) => all.map((one) => one.kind))"
    )
    if "audioinput" in devices:
        pytest.skip("this computer has a microphone")
    phone.enrol("Linda")
    phone.sees("#problem", "No microphone was found")


def test_a_lost_microphone_is_explained(phone, microphone):
    play(microphone, 1)
    phone.enrol("Linda")
    phone.sees("#headline", "Take 1 of 3")
    phone.page.evaluate("tracks[0].dispatchEvent(new Event('ended'))")
    phone.sees("#problem", "disconnected")
    assert not phone.microphone_is_on()


def test_an_insecure_origin_is_explained_at_once(browser, html):
    phone = Phone(browser)
    # The test itself answers for this name, so nothing is looked up or sent.
    phone.page.route("**/*", lambda route: route.fulfill(body=html, content_type="text/html"))
    phone.visit("http://phone.test/")
    phone.sees("#problem", "adb reverse")
    assert phone.fits()


def test_the_server_is_on_loopback_alone(served):
    assert urlsplit(served).hostname == "127.0.0.1"


def test_a_port_in_use_is_explained(served, tmp_path):
    with pytest.raises(RuntimeError, match=r"status 1:\ncannot serve on port"):
        call(sys.executable, CSRC / "web/serve.py", tmp_path, urlsplit(served).port)


@pytest.mark.parametrize("has_policy", [True, False])
def test_the_policy_keeps_the_page_even_from_its_own_server(browser, html, has_policy):
    with own_server(html) as (url, asked):
        Phone(browser, bypass_csp=not has_policy).visit(url).page.evaluate(SEND_EVERY_WAY, url)
    every_way = {"fetch", "script", "style", "image", "audio", "font", "socket"}
    assert asked == (set() if has_policy else every_way)
