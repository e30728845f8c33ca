"""A small trial set made of the demo clips, and a valid command for every verb that writes a file."""

import numpy as np

from pycodec.cli import main
from tests.audio.recordings import CLIPS, ENROLMENT, pcm, save

_TRIAL_SET = "--models models --audio test --trials trials.txt -j 1"
WRITERS = {
    "enroll": "enroll enroll/ann.wav -o out/a.spk",
    "enroll --each": "enroll --each enroll -o out -j 1",
    "train": "train enroll --components 4 -j 1 -o out/a.ubm",
    "encode": "encode models/ann.spk --bits 4 -o out/a.spk",
    "encode a folder": "encode models --bytes 255 -o out",
    "decode": "decode models/ann.spk -o out/a.npz",
    "convert": "convert bundled.ubm -o out/a.npz",
    "score": f"score {_TRIAL_SET} -o out/scores.txt",
    "calibrate": f"calibrate {_TRIAL_SET} -o out/a.ubm",
    "image": "image models -o out/a.hex --address 0",
    "sweep": "sweep . --bytes 255 -j 1 -o out",
    "sdk": "sdk out",
}


def fill(folder, names=("ann", "bo"), copies=1):
    """Two voices, enrolled under `names` in turn. Calibration needs 100 non-target trials, hence `copies`."""
    other = np.concatenate([pcm(path) for path in sorted(CLIPS.glob("cori-*"))])
    voices, lines = (pcm(ENROLMENT), other), []
    for at, name in enumerate(names):
        save(folder / "enroll" / f"{name}.wav", voices[at % 2][:40000])
    for take in range(2 * copies):
        save(folder / f"test/t{take}.wav", voices[take % 2][40000 + 100 * take :][:16000])
        for at, name in enumerate(names):
            quoted = '"' + name.replace('"', '""') + '"'
            lines.append(f"{quoted} t{take} {'target' if at % 2 == take % 2 else 'nontarget'}\n")
    (folder / "trials.txt").write_text("".join(lines), "utf-8")
    return main(["enroll", "--each", str(folder / "enroll"), "-o", str(folder / "models"), "-j", "1"])
