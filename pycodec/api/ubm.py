"""The UBM as users hold it: the model record, with a method for each documented use."""

from functools import cache
from typing import TYPE_CHECKING, Any

from pycodec.model import ubm as record
from pycodec.model.assembly import import_gmm
from pycodec.model.gmm import Frames, Gmm
from pycodec.model.thresholds import DEFAULT_FALSE_ACCEPT, threshold_for
from pycodec.store.ubms import default_ubm, read_ubm
from pycodec.support.files import PathLike, write_atomically

if TYPE_CHECKING:
    from pycodec.corpus.sources import Source


class Ubm(record.Ubm):
    """A universal background model. It is immutable, and safe to share between threads.

    Example:
        ubm = pycodec.Ubm.default()
        frames = ubm.features("alice.wav")
    """

    @staticmethod
    def load(path: PathLike) -> "Ubm":
        """Opens a .ubm file, or another toolkit's UBM, or finds that of a bank, image or speaker."""
        return public_ubm(read_ubm(path))

    @staticmethod
    @cache
    def default() -> "Ubm":
        """The bundled UBM."""
        return public_ubm(default_ubm())

    @staticmethod
    def from_gmm(gmm: Gmm) -> "Ubm":
        """A UBM with no front end, whose priors come from its own Gaussians."""
        return public_ubm(import_gmm(gmm))

    def save(self, path: PathLike) -> None:
        """Writes a .ubm file, whole or not at all."""
        write_atomically(path, self.data)

    def features(
        self, source: "Source | Any", rate: int | None = None, *, channel: int | None = None
    ) -> Frames:
        """The speech frames of a file, or of samples with their rate, as [frames, D]."""
        # A program that only loads models starts faster without the audio modules.
        from pycodec.pipeline.recording import Recording

        return Recording(self, source if rate is None else (source, rate), channel).features()

    def threshold(
        self, false_accept: float = DEFAULT_FALSE_ACCEPT, *, normalised: bool | None = None
    ) -> float:
        """The least score accepted. `normalised` says whether the model is; by default, as `enroll`'s are."""
        return threshold_for(self, false_accept, normalised=normalised)


def public_ubm(opened: record.Ubm) -> Ubm:
    """The same UBM with the methods above. It shares the record's arrays, and is not checked again."""
    ubm = object.__new__(Ubm)
    vars(ubm).update(vars(opened))
    return ubm
