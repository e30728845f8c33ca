"""The web handler of docs/service.md, on a loopback port of the test's own."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.audio.recordings import GENUINE, IMPOSTOR

PAGE = Path(__file__).resolve().parents[2] / "docs/service.md"


@pytest.fixture
def post(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    service = {"__name__": "service"}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], service)
    with ThreadingHTTPServer(("127.0.0.1", 0), service["Handler"]) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def send(path, body=b"", headers=None):
            connection = HTTPConnection(*server.server_address, timeout=60)
            connection.request("POST", path, body, headers or {})
            with connection.getresponse() as response:
                return response.status, json.load(response)

        yield send
        server.shutdown()
    service["bank"].close()


def test_a_speakers_whole_life(post):
    own = GENUINE.read_bytes()
    other = IMPOSTOR.read_bytes()
    status, enrolled = post("/enrol/Zo%C3%AB", own)
    assert status == 200 and enrolled["seconds"] > 1 and not enrolled["enough"]
    assert post("/enrol/Zo%C3%AB", other)[0] == 422
    with ThreadPoolExecutor(8) as threads:
        actions = ["verify", "verify", "update", "update"] * 4
        answers = list(
            threads.map(lambda action, audio: post(f"/{action}/Zo%C3%AB", audio), actions, [own, other] * 8)
        )
    assert answers[0::4] == [(200, {"accepted": True})] * 4
    assert answers[1::4] == [(200, {"accepted": False})] * 4
    assert [status for status, _ in answers[2::4] + answers[3::4]] == [200] * 4 + [422] * 4
    assert post("/erase/Zo%C3%AB")[0] == 200
    assert post("/verify/Zo%C3%AB", own)[0] == post("/update/Zo%C3%AB", own)[0] == 404


def test_bad_requests_get_an_answer(post):
    assert post("/enrol/ann", b"not audio")[0] == 422
    assert post("/nothing/ann")[0] == 404
    assert post("/enrol/ann", headers={"Content-Length": "99999999"})[0] == 413
