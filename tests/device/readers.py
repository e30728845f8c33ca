"""The real pcscd, with virtual readers."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from pycodec import PycodecError
from pycodec.device import pcsc
from tests.csrc.targets import ROOT

READERS = "Virtual PCD 00 00", "Virtual PCD 00 01"


@contextmanager
def virtual_readers(cards):
    """A pcscd of our own, in namespaces of its own, because vpcd listens on every interface.

    `cards` is a command that takes a folder and the daemon, and sits in its readers.
    """
    pytest.importorskip("smartcard", reason="needs the 'card' extra")
    daemon, private = shutil.which("pcscd") or shutil.which("/usr/sbin/pcscd"), ["unshare", "-rnm"]
    if not daemon or not Path("/etc/reader.conf.d/vpcd").exists():
        pytest.skip("needs pcscd and vsmartcard-vpcd")
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs permission to create namespaces")
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen([*private, *cards, folder, daemon], stdin=subprocess.PIPE, cwd=ROOT),
    ):
        patch.setenv("PCSCLITE_CSOCK_NAME", f"{folder}/pcscd/pcscd.comm")
        # A process keeps to the first pcscd that it talks to, so another one does the waiting.
        subprocess.run([sys.executable, "-m", "tests.device.readers"], cwd=ROOT, check=True)
        yield


def has_card(reader):
    try:
        with pcsc.connected(reader):
            return True
    except PycodecError:
        return False


if __name__ == "__main__":
    deadline = time.monotonic() + 30
    for reader in READERS:
        while not has_card(reader):
            assert time.monotonic() < deadline, "pcscd did not see the virtual card"
            time.sleep(0.1)
