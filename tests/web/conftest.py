"""The page as `make web-demo` serves it, in headless Chromium, with a recording as the microphone."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from tests.csrc.targets import ROOT, call
from tests.web.phone import Phone

TOOLS = "clang-19", "wasm-ld-19", "chromium"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def playwright_driver():
    if absent := [tool for tool in TOOLS if not shutil.which(tool)]:
        pytest.skip(f"needs {' and '.join(absent)}; docs/web.md lists the packages")
    api = pytest.importorskip("playwright.sync_api", reason="needs pycodec's 'web-test' extra")
    return api.sync_playwright


@pytest.fixture(scope="session")
def served(playwright_driver, tmp_path_factory):
    """The page's URL, by the address that the server reports for its own socket."""
    build = f"BUILD={tmp_path_factory.mktemp('web')}"
    call("make", "-C", ROOT / "csrc/web", build, "CFLAGS=-Werror")
    words = ["make", "--silent", "--no-print-directory", "-C", ROOT, "web-demo", build, "PORT=0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            os.killpg(server.pid, signal.SIGTERM)


# Playwright keeps an event loop running, so it must not outlive these tests.
@pytest.fixture(scope="module")
def launch(playwright_driver):
    with playwright_driver() as driver:
        yield lambda *flags: driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*OFFLINE, *flags]
        )


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """Chromium plays this file from its start, each time that a page opens the microphone."""
    return tmp_path_factory.mktemp("sound") / "microphone.wav"


@pytest.fixture(scope="module")
def browser(launch, microphone):
    return launch(
        "--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"
    )


@pytest.fixture
def phone(browser, served):
    opened = Phone(browser, permissions=["microphone"]).visit(served)
    yield opened
    opened.page.context.close()
    assert opened.errors == []
