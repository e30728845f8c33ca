"""Runs each page's examples in order, in one folder, as a reader would; and follows every link."""

import ast
import re
import shlex
import shutil
import struct
from functools import cache, partial
from itertools import product
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

import pycodec
from pycodec.cli import VERBS, _parse
from pycodec.interop.models import write_model, write_models
from tests.audio.recordings import CLIPS, ENROLMENT, GENUINE, IMPOSTOR, model, pcm, save
from tests.device.test_update import KEY, pem

ROOT = Path(__file__).resolve().parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MARKDOWN = sorted(
    [*ROOT.glob("*.md")]
    + [path for folder in ("csrc", "docs", "formats", "pycodec") for path in (ROOT / folder).rglob("*.md")]
)
FENCE = r"^ *```(?P<language>\w*)\n(?P<block>(?s:.*?))^ *```"
EXAMPLE = re.compile(rf"{FENCE}|^ {{4,}}(?P<command>pycodec .*)", re.MULTILINE)
NEEDS_EXTRA = re.compile(r"this needs \S+, which comes with pycodec's '\w+' extra")
SPEAKERS, TAKES = 6, 4


def examples(page):
    """A command as a list of words, and a Python block as text."""
    for found in EXAMPLE.finditer(page.read_text("utf-8")):
        if found["command"]:
            yield shlex.split(found["command"], comments=True)[1:]
        elif found["language"] == "python":
            yield dedent(found["block"])


def take(speaker, number):
    """Three seconds of the demo voice. Played at another speed, it stands in for another person."""
    return pcm(ENROLMENT, 6200 + 700 * speaker)[24000 * number :][:24000]


def recordings(folder, name, numbers=range(TAKES)):
    for speaker, number in product(range(SPEAKERS), numbers):
        save(folder / name.format(speaker, number), take(speaker, number))


def listing(line):
    """A text file with a line for each segment, or for each trial if `line` names a model."""
    lines = {
        line.format(
            model=f"s{claimed}",
            speaker=f"s{speaker}",
            segment=f"s{speaker}-{number}",
            label="target" if claimed == speaker else "nontarget",
            channel=number % 2,
        )
        for claimed, speaker, number in np.ndindex(SPEAKERS, SPEAKERS, TAKES)
    }
    return lambda path: path.write_text("\n".join(sorted(lines)) + "\n")


def trial_set(folder):
    for name in "enroll", "test", "trials.txt":
        FILES[name](folder / name)


def speaker_folder(folder):
    folder.mkdir()
    (folder / "alice.spk").write_bytes(model())
    other_speaker(folder / "carol.spk")


def own_recording(path):
    """It holds the attempt too, so that the examples accept whatever the UBM's accuracy."""
    save(path, np.r_[pcm(GENUINE), pcm(ENROLMENT)[:64000]])


def other_speaker(path):
    path.write_bytes(pycodec.enroll(IMPOSTOR))


@cache
def foreign_ubm():
    rng = np.random.default_rng(0)
    return pycodec.Gmm(np.full(32, 1 / 32), rng.normal(0, 3, (32, 13)), rng.uniform(0.5, 2, (32, 13)))


def foreign_speaker(seed):
    ubm = foreign_ubm()
    shift = np.random.default_rng(seed).normal(0, 0.5, ubm.means.shape)
    return pycodec.Gmm(ubm.weights, ubm.means + shift, ubm.variances)


def kaldi_models(folder):
    folder.mkdir()
    for seed in range(1, 21):
        write_model(folder / f"s{seed}.dubm", foreign_speaker(seed))


def kaldi_archive(path, seed):
    voice, rng = foreign_speaker(0), np.random.default_rng(seed)
    drawn = rng.integers(32, size=1000)
    frames = rng.normal(voice.means[drawn], np.sqrt(voice.variances[drawn])).astype("<f4")
    path.write_bytes(b"u1 \0BFM " + struct.pack("<BiBi", 4, 1000, 4, 13) + frames.tobytes())


def kaldi_data(folder):
    folder.mkdir(parents=True)
    kaldi_archive(folder / "feats.ark", seed=1)
    (folder / "feats.scp").write_text(f"u1 {folder}/feats.ark:3\n")
    (folder / "utt2spk").write_text("u1 alice\n")


def sphinx_model(folder):
    """Two codebooks of four Gaussians, in streams of 3 and 2 values."""
    folder.mkdir()
    header = b"s3\nendhdr\n" + struct.pack("<7I", 0x11223344, 2, 2, 4, 3, 2, 40)
    for seed, name in enumerate(("means", "variances")):
        values = np.random.default_rng(seed).uniform(1, 9, 40)
        (folder / name).write_bytes(header + values.astype("<f4").tobytes())


# What a reader brings. Each is made when an example first reads it, unless an earlier example wrote it.
FILES = {
    "alice.wav": own_recording,
    "monday.wav": own_recording,
    "friday.wav": partial(shutil.copy, CLIPS / "ljspeech-test2.wav"),
    "attempt.wav": partial(shutil.copy, GENUINE),
    "call.wav": partial(shutil.copy, GENUINE),
    "alice.spk": lambda path: path.write_bytes(model()),
    "bob.spk": other_speaker,
    "new.spk": other_speaker,
    "models": speaker_folder,
    "speakers": partial(recordings, name="s{0}/s{0}-{1}.wav"),
    "enroll": partial(recordings, name="s{0}.wav", numbers=[TAKES]),
    "test": partial(recordings, name="s{0}-{1}.wav"),
    "trial-set": trial_set,
    "trials.txt": listing("{model} {segment} {label}"),
    "utt2spk": listing("{segment} {speaker}"),
    "channels.txt": listing("{segment}.wav {channel}"),
    "mine.ubm": partial(shutil.copy, CLIPS.parent / "default.ubm"),
    "final.dubm": lambda path: write_model(path, foreign_ubm()),
    "kaldi-models": kaldi_models,
    "data/enrol": kaldi_data,
    "call.ark": partial(kaldi_archive, seed=2),
    "speakers.h5": lambda path: write_models(path, {"ann": foreign_speaker(1), "bo": foreign_speaker(2)}),
    "en-us": sphinx_model,
    "owner.pem": lambda path: path.write_bytes(pem(KEY)),
}


def provide(names):
    for path in map(Path, names):
        if path.as_posix() in FILES and not path.exists():
            FILES[path.as_posix()](path.absolute())


def run_python(block):
    provide(
        node.value
        for node in ast.walk(ast.parse(block))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    exec(block, {"__name__": "example"})


def run_command(cli, words):
    """Nothing reaches the reader, server, drive or cluster that an example names."""
    args = _parse(words)
    # The bundled UBM's recipe needs speech that is not distributed.
    if words[0] == "card" or any(word.startswith("../shared") for word in words):
        return
    if words[0] == "flash":
        words = [*words, "--dry-run"]
        if args.drive:
            Path("drive").mkdir(exist_ok=True)
            Path("drive/INFO_UF2.TXT").touch()
            words += ["--drive", "drive"]
    if getattr(args, "scheduler", None):
        at = words.index("--scheduler")
        words = words[:at] + words[at + 2 :]
    provide(word for word in words[1:] if Path(word) != getattr(args, "output", None))
    done = cli(*words)
    if done.status:
        raise pycodec.PycodecError(f"pycodec {shlex.join(words)}: status {done.status}\n{done.out}{done.err}")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in MANUAL if any(examples(page))], ids=name_of)
def test_a_pages_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    absent = set()
    for example in examples(page):
        try:
            run_python(example) if isinstance(example, str) else run_command(cli, example)
        except pycodec.PycodecError as error:
            if not (reason := NEEDS_EXTRA.search(str(error))):
                raise
            absent.add(reason[0])
    if absent:
        pytest.skip(f"the page's other examples ran; {'; '.join(sorted(absent))}")


@pytest.mark.parametrize("verb", VERBS)
def test_a_verbs_help_has_examples_that_parse(cli, verb):
    found = re.findall(r"^  pycodec (.*)", cli(verb, "--help").out, re.MULTILINE)
    assert any(shlex.split(example)[0] == verb for example in found)
    for example in found:
        _parse(shlex.split(example, comments=True))


def prose(page):
    return re.sub(FENCE, "", page.read_text("utf-8"), flags=re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


@pytest.mark.parametrize("page", [page for page in MARKDOWN if links(page)], ids=name_of)
def test_links_and_anchors_resolve(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert set(MANUAL[1:]) <= {ROOT / link for link in links(MANUAL[0])}
