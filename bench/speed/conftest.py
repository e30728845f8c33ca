"""Real features and models for the speed suites, and the table of ratios that ends a run."""

import importlib.util
import os
from collections import defaultdict
from pathlib import Path

# A run times one kernel: the one that PYCODEC_KERNEL names, or else the fastest. With AVX2, these hold the
# peers to it too. ONNX Runtime has no such setting.
HELD_TO_AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}
# All of this must be settled before numpy loads. Values left over from elsewhere could slow a peer.
for name in (*HELD_TO_AVX2, "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)
if os.environ.get("PYCODEC_KERNEL") == "avx2":
    os.environ.update(HELD_TO_AVX2)
for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[name] = "1"

import numpy as np  # noqa: E402
import pytest  # noqa: E402

import pycodec  # noqa: E402
from pycodec import native  # noqa: E402
from pycodec.audio.decoding import AudioFile  # noqa: E402
from pycodec.audio.samples import PcmReader  # noqa: E402
from pycodec.cli.output import table  # noqa: E402

SHARED = Path(__file__).resolve().parents[3] / "shared"
OURS = ("avx512", "avx2", "neon", "scalar", "pycodec")
TIMES, NOTES, OPERATIONS = defaultdict(dict), [], {}


@pytest.fixture(scope="session")
def speech():
    if not (SHARED / "speech").is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return SHARED / "speech"


@pytest.fixture(scope="session")
def baseline(speech):
    spec = importlib.util.spec_from_file_location("numpy_gmm", SHARED / "baselines/numpy_gmm.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def ubm(speech):
    """M=2048, D=38. PYCODEC_BENCH_UBM names one that is already trained."""
    path = os.environ.get("PYCODEC_BENCH_UBM")
    return pycodec.Ubm.load(path) if path else pycodec.train(speech / "background", "telephone2003")


@pytest.fixture(scope="session")
def features(ubm, speech):
    """An hour of speech frames from speakers that the UBM has not heard."""
    files = sorted((speech / "long/enroll").iterdir())[:48]
    return np.concatenate([ubm.features(path) for path in files])


@pytest.fixture(scope="session")
def kernel():
    return native.kernel_name()


@pytest.fixture(scope="session")
def read_pcm(speech):
    """Reads the start of one long recording, or of another by its number."""

    def read(seconds, rate, number=0):
        path = sorted((speech / "long/enroll").iterdir())[number]
        return PcmReader(AudioFile(str(path)), rate).read()[: seconds * rate]

    return read


class Race:
    """Times one contender at a job. `operations` is what a float32 implementation must at least do."""

    def __init__(self, benchmark):
        self._benchmark = benchmark

    def __call__(self, job, contender, work, operations=None, rounds=None):
        self._benchmark.group = job
        result = self._benchmark.pedantic(work, rounds=rounds) if rounds else self._benchmark(work)
        record(job, contender, self._benchmark.stats["min"])
        if operations:
            OPERATIONS[job] = operations
        return result


def record(job, contender, seconds):
    """A contender that tries several ways keeps its best."""
    TIMES[job][contender] = min(seconds, TIMES[job].get(contender, seconds))


@pytest.fixture
def race(benchmark):
    return Race(benchmark)


@pytest.fixture
def timed_elsewhere():
    return record


@pytest.fixture
def note():
    return NOTES.append


def _peak():
    """Float32 operations a second in a large matrix product, which BLAS runs at nearly the CPU's peak."""
    import timeit

    square = np.ones((1536, 1536), np.float32)
    return 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=8))


def pytest_terminal_summary(terminalreporter):
    peak, rows = _peak(), [["job", "", "ms", "times as fast as", "share of float32 peak"]]
    for job, times in TIMES.items():
        peers = {name: seconds for name, seconds in times.items() if name not in OURS}
        for name in (name for name in times if name in OURS):
            ratios = ", ".join(f"{peer} {seconds / times[name]:.2f}" for peer, seconds in peers.items())
            share = f"{OPERATIONS[job] / times[name] / peak:.0%}" if job in OPERATIONS else ""
            rows.append([job, name, f"{times[name] * 1000:.3f}", ratios, share])
    terminalreporter.section(
        f"ratios with the {native.kernel_name()} kernel, from each contender's best time"
    )
    terminalreporter.write_line("\n".join([table(rows), f"\nfloat32 peak: {peak / 1e9:.0f} GFLOP/s", *NOTES]))
