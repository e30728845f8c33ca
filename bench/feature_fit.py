"""How near real speech's features come to being refused as not fitting their UBM, and what is refused."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import papers

import pycodec
from pycodec.corpus.listing import find_utterances
from pycodec.corpus.sources import Source
from pycodec.native import MIN_FRAMES
from pycodec.pipeline.fit import LARGEST_MISFIT, is_noise, misfit
from pycodec.store.ubms import BUNDLED_UBMS
from pycodec.support.sampling import spread

RECORDINGS_A_CORPUS = 60
TRAINING_SPEAKERS = 20


def refused(ubm: pycodec.Ubm, recordings: list[np.ndarray]) -> str:
    verdicts = [misfit(ubm, one) > LARGEST_MISFIT or is_noise(ubm, one) for one in recordings]
    return f"{100 * np.mean(verdicts):.0f}"


def features_of(ubm: pycodec.Ubm, sources: list[Source]) -> Iterator[np.ndarray]:
    for source in sources:
        # Some recordings are too narrow for a cepstral front end.
        with suppress(pycodec.AudioError):
            yield ubm.features(source)


def main() -> None:
    args = papers.parsed(papers.parser_for(__doc__))
    corpora = [find_utterances([args.speech / name]) for name in ("crowd", "background", "clean")]
    sources = [one.source for corpus in corpora for one in spread(corpus, RECORDINGS_A_CORPUS)]
    few = spread(sorted((args.speech / "background").iterdir()), TRAINING_SPEAKERS)
    ubms = {path.name: pycodec.Ubm.load(path) for path in BUNDLED_UBMS}
    for normalise in "none", "mean", "variance":
        ubms[f"13 cepstra, {normalise}"] = pycodec.train(
            few, "limited-data", normalise=normalise, jobs=args.jobs
        )
    random = np.random.default_rng(0)
    rows = []
    for name, ubm in ubms.items():
        real = [frames for frames in features_of(ubm, sources) if len(frames) >= MIN_FRAMES]
        worst = max(misfit(ubm, frames) for frames in real)
        kinds = [real, [frames[:MIN_FRAMES] for frames in real]]
        kinds.append([random.normal(size=frames.shape) for frames in real])
        kinds += [[scale * frames for frames in real] for scale in (0.1, 0.5, 2, 10)]
        rows.append([name, f"{worst:.2f}", *(refused(ubm, kind) for kind in kinds)])
    print(f"Per cent refused. The bar is a misfit of {LARGEST_MISFIT}.\n")
    titles = ["UBM", "worst real misfit", "real", "first 0.5 s", "noise", "x0.1", "x0.5", "x2", "x10"]
    print(papers.markdown(titles, rows))


if __name__ == "__main__":
    main()
