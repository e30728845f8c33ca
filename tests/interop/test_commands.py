"""Other toolkits' models and features, through the command."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pycodec import Gmm, Ubm, decode
from pycodec.interop.models import FORMATS, read_model, read_models, write_model, write_models
from tests.interop.test_acoustic import mmf
from tests.interop.test_features import ark, htk, npy, text_ark

RANDOM = np.random.default_rng(0)
SHAPE = 32, 13
WORLD = Gmm(np.full(32, 1 / 32), RANDOM.normal(0, 20, SHAPE) + 100 * np.eye(13)[0], np.full(SHAPE, 64.0))
VOICES = {
    f"s{n:02}": Gmm(WORLD.weights, WORLD.means + RANDOM.normal(0, 4, (1, 13)), WORLD.variances)
    for n in range(24)
}
# An imported UBM has no calibration.
THRESHOLD = "--threshold", 0.35
UBM = "--ubm", "world.dubm"
PEERS = {
    "kaldi": ("kaldi/ubm.dubm", "kaldi/spk.dubm"),
    "kaldi-text": ("kaldi/ubm.txt", "kaldi/spk.txt"),
    "alize": ("alize/ubm.gmm", "alize/spk.gmm"),
    "alize-xml": ("alize/ubm.xml", "alize/spk.xml"),
    "sidekit": ("sidekit/ubm.h5", "sidekit/spk.h5"),
    "bob": ("bob/ubm.hdf5", "bob/spk.hdf5"),
    "sphinx": ("sphinx", "sphinx/spk_means"),
}


def speech(name, seed=0, frames=400):
    random = np.random.default_rng([seed, int(name[1:])])
    return np.float32(
        VOICES[name].means[random.integers(32, size=frames)] + random.normal(0, 8, (frames, 13))
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model("world.dubm", WORLD)


@pytest.fixture
def ok(cli):
    def run(*words):
        done = cli(*words, "--json")
        assert done.status == 0, done.err
        return done.json

    return run


@pytest.fixture
def models():
    Path("models").mkdir()
    for name, model in VOICES.items():
        write_model(f"models/{name}.gmm", model)


@pytest.mark.parametrize("format", PEERS)
def test_a_toolkits_files_from_import_to_export(ok, peers, needs_extra, format):
    needs_extra(format)
    world, speaker = (peers / name for name in PEERS[format])
    truth = np.load(speaker.parent / "truth.npz")
    np.save("test.npy", truth["frames"])
    assert ok("info", world)["format"] == format
    ok("convert", world, "-o", "world.ubm")
    assert ok("info", "world.ubm")["frontend"] is None
    ok("encode", speaker, "--ubm", world, "-o", "a.spk", "--bits", 12)
    assert ok("info", "a.spk", "--ubm", "world.ubm")["route"] == "adapted"
    assert ok("encode", speaker, "--ubm", "world.ubm", "-o", "small.spk", "--bytes", 200)["bytes"] <= 200
    ok("decode", "a.spk", "--ubm", "world.ubm", "-o", "back", "--format", format)
    np.testing.assert_allclose(read_model("back").means, truth["spk_means"], atol=2e-3)


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"sidekit-statserver"}))
def test_convert_goes_out_and_back(ok, needs_extra, assert_same, format):
    needs_extra(format)
    ok("convert", "world.dubm", "-o", "first.ubm")
    ok("convert", "first.ubm", "-o", "exported", "--format", format)
    ok("convert", "exported", "-o", "second.ubm")
    assert_same(Ubm.load("second.ubm"), WORLD, 1e-5)


def test_priors_from_models_make_small_files_more_faithful(ok, cli, models):
    held_out = Path("models/s23.gmm").rename("s23.gmm")
    errors = []
    for name, more in ("derived", ()), ("fitted", ("--priors-from", "models")):
        ok("convert", "world.dubm", "-o", f"{name}.ubm", *more)
        ok("encode", held_out, "--ubm", f"{name}.ubm", "-o", f"{name}.spk", "--bytes", 128)
        found = decode(Path(f"{name}.spk").read_bytes(), Ubm.load(f"{name}.ubm"))
        errors.append(np.square(found.means - VOICES["s23"].means).mean())
    assert errors[1] < errors[0] / 2
    assert "another UBM" in cli("decode", "fitted.spk", *UBM, "-o", "x.npz").err
    assert "at least 20" in cli("convert", "world.dubm", "-o", "x.ubm", "--priors-from", held_out).err
    assert "only a .ubm" in cli("convert", "world.dubm", "-o", "x.xml", "--priors-from", "models").err


def test_a_folder_is_encoded_past_its_bad_files(cli, models, random_gmm):
    Path("models/README.txt").write_text("notes")
    Path("models/s03.gmm").write_bytes(Path("models/s03.gmm").read_bytes()[:-9])
    write_model("models/other.xml", random_gmm())
    write_model("models/s04.xml", VOICES["s05"])
    done = cli("encode", "models", *UBM, "-o", "small", "--json")
    assert done.status == 2 and len(done.json["errors"]) == 3
    assert all(name in done.err for name in ("s03.gmm", "other.xml", "s04.xml"))
    assert sorted(path.stem for path in Path("small").iterdir()) == sorted(set(VOICES) - {"s03"})
    assert {path.stat().st_mode & 0o777 for path in Path("small").iterdir()} == {0o600}
    assert "--force" in cli("encode", "models", *UBM, "-o", "small").err


@pytest.mark.parametrize("names", [["Zoë", "../up", "a b"], ["alone"]])
def test_a_statserver_goes_through_a_bank_and_back(ok, needs_extra, names):
    needs_extra("sidekit")
    given = dict(zip(names, VOICES.values(), strict=False))
    write_models("speakers.h5", given)
    assert ok("info", "speakers.h5")["models"] == len(names)
    ok("encode", "speakers.h5", *UBM, "-o", "small", "--bits", 12)
    ok("bank", "add", "b.bank", "small", *UBM)
    ok("decode", "b.bank", *UBM, "-o", "back.h5", "--format", "sidekit-statserver")
    back = read_models("back.h5", WORLD)
    assert back.keys() == given.keys()
    for name in names:
        np.testing.assert_allclose(back[name].means, given[name].means, atol=0.02)


def test_a_real_statserver_and_real_statistics(ok, cli, peers, needs_extra):
    needs_extra("sidekit")
    world = "--ubm", peers / "sidekit/ubm.h5"
    ok("encode", peers / "sidekit/spk_statserver.h5", *world, "-o", "a.spk")
    assert Path("a.spk").is_file()
    assert "statistics" in cli("encode", peers / "sidekit/stats.h5", *world, "-o", "b.spk").err


def test_acoustic_models(ok, cli):
    Path("hmmdefs").write_text(mmf(20))
    assert ok("info", "hmmdefs") == {"kind": "acoustic model", "format": "htk"}
    assert ok("encode", "hmmdefs", "-o", "a.pcam", "--bits", 5)["bytes"] < len(mmf(20)) / 3
    assert ok("info", "a.pcam")["bits"] == 5
    ok("decode", "a.pcam", "-o", "back")
    assert Path("back").read_text().count("<MEAN>") == mmf(20).count("<MEAN>")
    assert "only --bits" in cli("encode", "hmmdefs", "-o", "b.pcam", "--bytes", 512).err
    assert "--force" in cli("decode", "a.pcam", "-o", "back").err


def test_a_sphinx_recogniser(ok, cli):
    source = Path(pytest.importorskip("pocketsphinx").get_model_path("en-us/en-us"))
    Path("en").mkdir()
    for name in "means", "variances", "feat.params":
        shutil.copy(source / name, "en")
    ok("encode", "en", "-o", "en.pcam")
    ok("decode", "en.pcam", "-o", "back")
    assert Path("back/feat.params").read_bytes() == (source / "feat.params").read_bytes()
    assert Path("back/means").stat().st_size == pytest.approx((source / "means").stat().st_size, abs=64)
    assert cli("decode", "en.pcam", "-o", "back", "--force").status == 2


def store(kind, folder, utterances):
    """Returns the path that names them all."""
    Path(folder).mkdir()
    if kind in ("npy", "htk"):
        for name, frames in utterances.items():
            Path(folder, f"{name}.{kind}").write_bytes({"npy": npy, "htk": htk}[kind](frames))
        return Path(folder) if len(utterances) > 1 else Path(folder, f"{name}.{kind}")
    path, lines = Path(folder, "all.txt" if kind == "txt" else "all.ark"), ""
    with path.open("wb") as file:
        for name, frames in utterances.items():
            lines += f"{name} {path}:{file.tell() + len(name) + 1}\n"
            file.write(name.encode() + text_ark(frames)[3:] if kind == "txt" else ark(frames, name))
    if kind in ("ark", "txt"):
        return path
    Path(folder, "feats.scp").write_text(lines)
    if kind == "data":
        Path(folder, "utt2spk").write_text("".join(f"{name} {name}\n" for name in utterances))
    return Path(folder) if kind == "data" else Path(folder, "feats.scp")


def every_verb(ok, kind):
    names = list(VOICES)[:12]
    enrol = store(kind, f"{kind}-enrol", {name: speech(name) for name in names})
    tests = store(kind, f"{kind}-test", {name: speech(name, 1) for name in names})
    one = store("scp" if kind == "data" else kind, f"{kind}-one", {"call": speech("s02", 1)})
    Path("trials").write_text("".join(f"{m} {t} {'non' * (m != t)}target\n" for m in names for t in names))
    trial_set = "--models", kind, "--audio", tests, "--trials", "trials", *UBM, "-j", 1
    ok("train", enrol, "--components", 4, "-j", 1, "-o", f"{kind}.ubm")
    ok("enroll", one, *UBM, "-o", f"{kind}.spk")
    ok("enroll", "--each", enrol, *UBM, "-j", 1, "-o", kind)
    ok("score", *trial_set, "-o", f"{kind}.scores")
    ok("calibrate", *trial_set, "-o", f"{kind}.calibrated")
    assert ok("eval", f"{kind}.scores", "--trials", "trials")["eer"] == 0
    found = ok("identify", kind, one, *UBM, *THRESHOLD)
    assert found["name"] == "s02"
    outputs = [Path(f"{kind}.{suffix}").read_bytes() for suffix in ("ubm", "spk", "scores", "calibrated")]
    return outputs, found, ok("verify", f"{kind}/s02.spk", one, *UBM, *THRESHOLD)


@pytest.mark.parametrize("kind", ["ark", "txt", "scp", "htk", "data"])
def test_every_verb_takes_each_kind_of_features_alike(ok, kind):
    assert every_verb(ok, kind) == every_verb(ok, "npy")


@pytest.mark.parametrize("name", ["feats.ark", "feats.scp", "feats.txt", "feats_cm.ark", "frames.htk"])
def test_kaldis_features_score_as_kaldi_scored_them(ok, cli, peers, name):
    world, truth = ("--ubm", peers / "kaldi/ubm.dubm"), np.load(peers / "kaldi/truth.npz")
    ok("encode", peers / "kaldi/spk.dubm", *world, "-o", "a.spk", "--bits", 10)
    llr = cli("verify", "a.spk", peers / "kaldi" / name, *world, *THRESHOLD, "--json").json["llr"]
    assert llr == pytest.approx((truth["ll_spk"] - truth["ll_ubm"]).mean(), abs=0.002)


def test_unusable_input_is_named(ok, cli, models, clips):
    ok("encode", "models", *UBM, "-o", "small")
    Path("audio").mkdir()
    Path("trials").write_text("s00 call\n")
    bad = {
        "call.wav": ((clips / "cori-test1.wav").read_bytes(), "takes features, not audio"),
        "call.npy": (npy(speech("s00")[:, :12]), "[frames, 13]"),
        "call.htk": (htk(speech("s00") * np.nan), "NaN"),
    }
    for name, (data, cause) in bad.items():
        (path := Path("audio", name)).write_bytes(data)
        for words in (
            f"enroll {path} -o x.spk",
            "enroll --each audio -o x -j 1",
            f"verify small/s00.spk {path} --threshold 0.35",
            f"identify small {path}",
            "score --models small --audio audio --trials trials -o x.txt -j 1",
        ):
            done = cli(*words.split(), *UBM)
            assert done.status == 2 and name in done.err and cause in done.err
        path.unlink()


NOT_SPEECH = {
    "zeros": np.zeros((400, 13)),
    "a loop": np.tile(speech("s00", frames=40), (10, 1)),
    "dithered silence": VOICES["s00"].means[0] + RANDOM.normal(size=(400, 13)),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_features_that_hardly_vary_are_not_speech(ok, cli, models, name):
    ok("encode", "models/s00.gmm", *UBM, "-o", "a.spk")
    np.save("flat.npy", NOT_SPEECH[name])
    assert "not speech" in cli("verify", "a.spk", "flat.npy", *UBM, *THRESHOLD).err
    assert "not speech" in cli("enroll", "flat.npy", *UBM, "-o", "b.spk").err


def test_refusals(cli, models, clips):
    Path("full.txt").write_text("<FullGMM> <WEIGHTS> [ 1 ]")
    for words, cause in {
        "convert full.txt -o x.ubm": "full-covariance",
        "convert world.dubm -o x.pkl": "end the name with",
        "convert world.dubm -o world.dubm": "--force",
        "convert missing.gmm -o x.ubm": "missing.gmm: No such file",
        "encode models/s00.gmm -o x.spk": "--ubm",
        f"info {clips}/cori-test1.wav": "is no model",
    }.items():
        done = cli(*words.split())
        assert done.status == 2 and cause in done.err
    assert not list(Path().glob("x.*"))
