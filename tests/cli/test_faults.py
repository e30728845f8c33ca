"""A full disk, a signal or a slip of the hand loses nothing, and leaves nothing half written."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from pycodec import Bank
from pycodec.format.sections import join_sections
from pycodec.store.ubms import BUNDLED_UBMS
from pycodec.support import files
from tests.audio.recordings import model, pcm, save
from tests.cli.workspace import WRITERS, fill

OLD = b"the old content"
NAMES = ["ann", "bo", *"cdefghij"]
# Runs a command once for each fault, in a forked child, so that start-up is paid for only once.
# A signal arrives when the first output has been written but is not yet in place.
FAULTS = """
import os, resource, signal, sys
from pycodec.cli import main
import av, pycodec.evaluate.batches

def fail(fault):
    if fault == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    else:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        os.fsync = lambda _: signal.raise_signal(getattr(signal, fault))
    os._exit(main())

for fault in "full", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL":
    print(fault, os.waitstatus_to_exitcode(os.waitpid(os.fork() or fail(fault), 0)[1]), flush=True)
"""


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    assert fill(folder, NAMES, copies=10) == 0
    shutil.copy(BUNDLED_UBMS[0], folder / "bundled.ubm")
    (folder / "out").mkdir()
    return folder


@pytest.fixture
def here(filled, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(filled, tmp_path / "here"))


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a killed process leaves its hidden draft")
@pytest.mark.parametrize("verb", WRITERS)
def test_a_fault_while_writing_leaves_the_old_files_and_no_others(here, cli, verb):
    words = WRITERS[verb].split()
    assert cli(*words).status == 0
    for path in contents("out"):
        path.write_bytes(OLD)
    before = contents()
    assert before.keys() > contents("out").keys() != set()
    refused = cli(*words)
    assert refused.status == 2 and "--force" in refused.err
    done = subprocess.run([sys.executable, "-c", FAULTS, *words, "--force"], capture_output=True, text=True)
    assert done.stdout == f"full 2\nSIGINT 130\nSIGTERM 130\nSIGHUP 130\nSIGKILL {-signal.SIGKILL}\n"
    assert os.strerror(errno.EFBIG) in done.stderr and "Traceback" not in done.stderr
    assert contents() == before


@pytest.mark.parametrize("nameless", [True, False])
def test_a_draft_is_private_from_the_start_and_goes_on_failure(tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (path := tmp_path / "a.spk").write_bytes(OLD)
    with pytest.raises(OSError, match=r"a\.spk"), files.replacing(path, private=True) as draft:
        assert draft.stat().st_mode & 0o077 == 0
        draft.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "full")
    assert contents(tmp_path) == {path: OLD}
    (tmp_path / "link").symlink_to(path)
    files.write_atomically(tmp_path / "link", b"new")
    assert contents(tmp_path) == {path: b"new", tmp_path / "link": b"new"}


@pytest.mark.parametrize("verb", ["enroll", "enroll --each", "encode", "encode a folder", "decode", "image"])
def test_speaker_models_are_for_their_owner_only(here, cli, verb):
    usual = os.umask(0)
    try:
        cli(*WRITERS[verb].split())
    finally:
        os.umask(usual)
    assert {path.stat().st_mode & 0o777 for path in contents("out")} == {0o600}


@pytest.mark.parametrize(
    "command",
    [
        "enroll enroll/ann.wav -o enroll/ann.wav",
        "enroll enroll -o test/../enroll/bo.wav",
        "enroll enroll/ann.wav --ubm bundled.ubm -o bundled.ubm",
        "train enroll -o out/a.ubm --checkpoint out/a.ubm",
        "train enroll --feature-mapping trials.txt -o trials.txt",
        "score --models models --audio test --trials trials.txt -o trials.txt",
        "score --models models --audio test --trials trials.txt -o test/t0.wav",
        "encode models/ann.spk --bytes 128 -o models/ann.spk",
        "encode models --bytes 128 -o models",
        "decode models/ann.spk --format npz -o link",
        "decode models --name ann --format npz -o models/ann.spk",
        "score --models models --audio test --trials trials.txt -o models/ann.spk",
        "image models/ann.spk --ubm bundled.ubm -o bundled.ubm",
    ],
)
def test_not_even_force_replaces_an_input(here, cli, command):
    Path("link").symlink_to("models/ann.spk")
    before, outcome = contents(), cli(*command.split(), "--force")
    assert outcome.status == 2 and "choose another output" in outcome.err
    assert contents() == before


def test_a_ubm_can_be_recalibrated_in_place(here, cli):
    words = WRITERS["calibrate"].replace("out/a.ubm", "bundled.ubm --ubm bundled.ubm --force").split()
    assert cli(*words).status == 0
    assert Path("bundled.ubm").read_bytes() != BUNDLED_UBMS[0].read_bytes()


def test_an_empty_bank_is_an_error_that_names_its_cause(here, cli):
    Bank("a.bank", create=True).close()
    scored = cli(*WRITERS["score"].split(), "--models", "a.bank")
    assert scored.status == 2 and "'ann' is not among the speakers" in scored.err
    encoded = cli("encode", "a.bank", "-o", "out/a.spk")
    assert encoded.status == 2 and "a.bank: holds no speakers" in encoded.err
    assert not Path("out/a.spk").exists()


def test_a_model_that_is_replaced_as_it_is_opened_is_read_whole(tmp_path, monkeypatch):
    path, new, opened = tmp_path / "a.spk", OLD + b" and more", Path.open
    path.write_bytes(OLD)
    (tmp_path / "new").write_bytes(new)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda self, mode: opened((tmp_path / "new").replace(self), mode))
        assert files.read_model_file(path) == new


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("with_room", [0, 1])
def test_a_full_temporary_folder_is_named(here, cli, monkeypatch, with_room):
    makers = iter([tempfile.TemporaryFile] * with_room + [partial(Path("/dev/full").open, "r+b")])
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: next(makers)())
    trained = cli("train", "enroll", "--components", 4, "--simulate", 2, "-j", 1, "-o", "out/a.ubm")
    assert trained.status == 2 and f"{tempfile.gettempdir()}: {os.strerror(errno.ENOSPC)}" in trained.err


@pytest.mark.parametrize(
    "tag, value", [("CHAN", 4.01), ("CHAN", -4.01), ("CHAN", np.nan), ("CHAN", None), ("FMAP", None)]
)
def test_a_fault_in_an_enrolment_section_names_the_ubm(here, cli, version1, tag, value):
    ubm = version1
    payload = bytes(4) if value is None else ubm.sections[tag][:-2] + np.array(value, "<f2").tobytes()
    Path("bad.ubm").write_bytes(
        join_sections(ubm.means.shape, ubm.id, ubm.sections | {tag: payload}, ubm.version)
    )
    enrolled = cli(*WRITERS["enroll"].split(), "--ubm", "bad.ubm")
    assert enrolled.status == 2 and "error: bad.ubm: invalid UBM file" in enrolled.err


def test_an_unwritable_folder_is_refused_before_the_work(here, cli, monkeypatch):
    # Permissions do not bind root, so the answer is faked.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "out/a.ubm: its folder cannot be written to" in cli("train", "missing", "-o", "out/a.ubm").err


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_files_in_a_batch_are_named_and_the_rest_finished(here, cli, jobs):
    bad = {"empty.wav": b"", "text.mp3": b"hello", "torn.ark": b"a \0BFM ", "cut.npy": b"\x93NUMPY"}
    for name, data in bad.items():
        Path("enroll", name).write_bytes(data)
    Path("enroll/gone.wav").symlink_to("nowhere")
    save("enroll/silent.wav", 0 * pcm())
    enrolled = cli("enroll", "--each", "enroll", "-o", "out", "-j", jobs, "--json")
    assert enrolled.status == 2 and sorted(path.stem for path in contents("out")) == NAMES
    assert all(name in enrolled.err for name in [*bad, "gone.wav", "silent.wav"])

    Path("test/t0.wav").write_bytes(b"RIFF")
    Path("test/t1.wav").unlink()
    shutil.copy("test/t2.wav", "test/t2.flac")
    Path("models/bo.spk").write_bytes(model()[:-1])
    scored = cli(*WRITERS["score"].split(), "-j", jobs, "--json")
    assert (scored.status, scored.json["scored"]) == (2, 9 * 17)
    assert all(name in scored.err for name in ("t0.wav", "'t1'", "'t2'", "bo.spk"))


def run_verify(prelude, **streams):
    program = (
        f"import sys, pycodec.cli.verify as verb\n{prelude}\nsys.exit(sys.modules['pycodec.cli'].main())"
    )
    command = sys.executable, "-c", program, "verify", "models/ann.spk", "test/t0.wav"
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **streams)


def test_a_fault_of_our_own_is_not_mistaken_for_a_rejection(here):
    done = run_verify("verb.Claim = None")
    assert done.returncode == 2 and "TypeError" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "arguments, status",
    [
        ("enroll/ann.wav >&-", 0),
        ("enroll/bo.wav >&- 2>&-", 1),
        ("missing 2>&-", 2),
        ("missing 2>/dev/full", 2),
    ],
)
def test_the_exit_status_holds_with_nowhere_to_print(here, arguments, status):
    command = "sh", "-c", f'"$0" -m pycodec verify models/ann.spk {arguments}', sys.executable
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, b"", b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_report_that_cannot_be_printed_is_an_error(here):
    with Path("/dev/full").open("w") as full:
        done = run_verify("", stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
