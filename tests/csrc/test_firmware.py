import re
import sys

import pycodec
from tests.csrc.speech import CLIPS
from tests.csrc.targets import FIRMWARE, call, require


def test_the_demo_flashes_an_image_then_accepts_and_rejects(tmp_path):
    require("make", "arm-none-eabi-gcc", "qemu-system-arm", "gdb-multiarch")
    assert "warning" not in call("make", "-C", FIRMWARE, f"OUT={tmp_path / 'firmware.elf'}")
    output = call(sys.executable, FIRMWARE / "demo.py", tmp_path / "firmware.elf")
    speaker = pycodec.enroll(sorted(CLIPS.glob("passphrase/ljspeech-take*.wav")))
    small = pycodec.Ubm.default().without_voice_network()
    attempts = [CLIPS / f"passphrase/{voice}-attempt.wav" for voice in ("ljspeech", "cori")]
    scores = [pycodec.verify(speaker, attempt, small).score for attempt in attempts]
    heard = re.findall(r"^(accept|reject): .*score_q16 (-?\d+)", output, re.MULTILINE)
    assert [(word, int(score) / 65536) for word, score in heard] == [
        *zip(("accept", "reject"), scores, strict=True)
    ]
