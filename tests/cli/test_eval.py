import pytest

from pycodec import Gmm, Ubm
from tests.codec.models import with_thresholds

SPEAKERS = range(10)


@pytest.fixture
def files(tmp_path):
    """Ten speakers. Speaker 0 scores below every impostor; the others score above."""
    rows = [(f"m{m} s{s}", m == s, (2 if m else -3) if m == s else -1) for m in SPEAKERS for s in SPEAKERS]
    (tmp_path / "trials").write_text("".join(f"{ids} {'non' * (not same)}target\n" for ids, same, _ in rows))
    (tmp_path / "scores").write_text("".join(f"{ids} {score}\n" for ids, _, score in rows))
    return tmp_path / "scores", tmp_path / "trials"


@pytest.fixture
def evaluate(cli, files):
    return lambda *options: cli("eval", files[0], "--trials", files[1], "--threshold", 0, *options)


def test_json(evaluate):
    outcome = evaluate("--json")
    expected = {"eer": 100 / 11, "min_dcf": 0.1, "false_accept": 0, "false_reject": 10, "missing": 0}
    expected |= {"targets": 10, "nontargets": 90, "speakers": 10}
    assert (outcome.status, outcome.err) == (0, "")
    assert {name: outcome.json[name] for name in expected} == pytest.approx(expected)
    assert outcome.json["intervals"]["false_reject"] == [0, 30]


def test_the_table_states_its_parameters(evaluate):
    out = evaluate("--p-target", 0.05, "--c-miss", 10, "--threshold", -1).out
    for part in ("9.09%", "Ptarget 0.05, Cmiss 10, Cfa 1", "100.00%", "threshold -1", "10 speakers"):
        assert part in out


def test_the_default_threshold_is_the_ubms(cli, files, tmp_path):
    def threshold(*options):
        return cli("eval", files[0], "--trials", files[1], "--json", *options).json["threshold"]

    other = with_thresholds(Ubm.from_gmm(Gmm([1.0], [[0.0]], [[1.0]])))
    other.save(path := tmp_path / "other.ubm")
    assert threshold() == Ubm.default().threshold(0.01)
    assert threshold("--ubm", path) == other.threshold(0.01)
    assert (
        threshold("--ubm", path, "--false-accept", "0.1%") == other.threshold(0.001) > other.threshold(0.01)
    )


def test_a_refused_segment_counts_as_rejections(evaluate, files):
    lines = files[0].read_text().splitlines(keepends=True)
    files[0].write_text("".join(line for line in lines if " s5 " not in line))
    outcome = evaluate("--json")
    assert (outcome.status, outcome.json["missing"], outcome.json["false_reject"]) == (0, 10, 20)
    assert "'s5'" in outcome.err


def test_repeated_lines_are_reported_and_count_once(evaluate, files):
    clean = evaluate("--json").json
    for file, line in zip(files, ("m0 s0 -3\n", "m0 s0 target\n"), strict=True):
        file.write_text(file.read_text() + line)
    outcome = evaluate("--json")
    assert outcome.json == clean | {"duplicate_scores": 1, "duplicate_trials": 1}
    assert outcome.err.count("duplicate") == 2


def test_a_list_of_one_kind_is_named(evaluate, files):
    files[1].write_text("m0 s0 target\n")
    outcome = evaluate()
    assert (outcome.status, outcome.out) == (2, "")
    assert f"{files[1]}: there are no non-target trials" in outcome.err


@pytest.mark.parametrize("option", [("--p-target", 1), ("--c-fa", 0), ("--threshold", "nan")])
def test_impossible_options_are_refused(evaluate, option):
    outcome = evaluate(*option)
    assert (outcome.status, outcome.out) == (2, "")


def test_an_operating_points_printed_threshold_gives_its_rates(evaluate):
    (point,) = evaluate("--json").json["operating_points"]
    assert point == {"false_accept_limit": 10, "threshold": 0.5, "false_accept": 0, "false_reject": 10}
    assert evaluate().out.splitlines()[-1].split() == ["10%", "0.5", "0.00%", "10.00%"]


@pytest.mark.parametrize(("name", "mark"), [("a.svg", b"DET curve"), ("a.PNG", b"PNG"), ("a.pdf", b"%PDF")])
def test_the_plot(evaluate, tmp_path, name, mark):
    pytest.importorskip("matplotlib")
    plot = tmp_path / name
    assert evaluate("--plot", plot, "--json").json == evaluate("--json").json
    assert mark in plot.read_bytes()
    assert "--force" in evaluate("--plot", plot).err
    assert evaluate("--plot", plot, "--force").status == 0


def test_a_plot_of_an_unknown_kind_is_refused(evaluate, tmp_path):
    outcome = evaluate("--plot", tmp_path / "a.doc")
    assert outcome.status == 2 and ".svg" in outcome.err
