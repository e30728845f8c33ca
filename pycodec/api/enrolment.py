"""Speech to a speaker file: from recordings, or as audio arrives."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

from pycodec.codec.speaker import Codec
from pycodec.corpus.listing import Utterance, find_utterances
from pycodec.corpus.sources import Source, is_on_disk
from pycodec.errors import PycodecError, require
from pycodec.model.frontend import seconds
from pycodec.model.thresholds import Strictness
from pycodec.model.ubm import Ubm
from pycodec.pipeline.enrolment import Enrolled, Recipe, enrol_one, speech_of
from pycodec.pipeline.evidence import ENOUGH_SECONDS, Evidence, Method
from pycodec.pipeline.microphone import Chunk, Microphone
from pycodec.pipeline.single_use import SingleUse
from pycodec.pipeline.speech_stream import Gathering
from pycodec.pipeline.updating import plan_update
from pycodec.store.ubms import UbmLike, as_ubm
from pycodec.support.files import PathLike


def _sources(audio: Any, ubm: Ubm) -> Iterable[Utterance | Source]:
    # Samples, and (samples, rate), may be lists too.
    several = isinstance(audio, list | tuple) and not any(isinstance(item, Real | None) for item in audio)
    for source in audio if several else [audio]:
        if is_on_disk(source):
            yield from find_utterances([source], features=ubm.frontend is None)
        else:
            yield source


def enroll(
    audio: Source | Sequence[Source],
    ubm: UbmLike = None,
    *,
    channel: int | None = None,
    size: int | None = None,
    bits: int | None = None,
    max_components: int | None = None,
    epsilon: float | None = None,
    uncompressed: bool = False,
    route: str | None = None,
    compensate: bool = True,
    weights: bool = False,
    variances: bool = False,
    relevance: float | None = None,
    alone: int | None = None,
    same_speaker: bool = False,
    update: bytes | PathLike | None = None,
    false_accept: float | None = None,
    threshold: float | None = None,
    report: Callable[[Enrolled], object] | None = None,
) -> bytes:
    """Makes a speaker file, of at most 512 bytes by default.

    Args:
        audio: A path, a file's bytes, an open file, (samples, rate), features, or a list of those.
        ubm: A UBM or its path; by default, the bundled one.
        channel: Which channel to use, from 1, where they differ.
        size: The best file of at most this many bytes.
        bits: The Lloyd-Max codec, with this many bits a value.
        max_components: With `bits`, code at most this many Gaussians.
        epsilon: With `bits`, skip Gaussians that moved less than this.
        uncompressed: Keep float32 values, for reference.
        route: With `bits`, "adapted", "direct" or "proxy".
        compensate: Remove the channel and normalise scores, where the UBM can.
        weights: Also adapt the weights.
        variances: Also adapt the variances.
        relevance: MAP's relevance factor.
        alone: Train a GMM of this many Gaussians, in place of adapting the UBM.
        same_speaker: Vouch that the recordings are of one person, however unlike they sound.
        update: A speaker file or its path, to add this speech to. The speech must verify as theirs.
        false_accept: With `update`, as for `verify`.
        threshold: With `update`, as for `verify`.
        report: Is given the seconds of speech, the share that is clipped, and whether it was enough.

    Example:
        data = pycodec.enroll(["monday.wav", "friday.wav"], size=255)
    """
    method = Method(relevance, weights, variances, alone, compensate)
    codec = Codec(bits, max_components, epsilon, size, uncompressed, route)
    strictness = Strictness(false_accept, threshold)
    if update is None:
        require(strictness == Strictness(), "a false-accept rate or a threshold goes with an update")
        planned = None
        ubm = as_ubm(ubm)
    else:
        planned, ubm = plan_update(update, None, ubm, strictness)
    found = list(_sources(audio, ubm))
    speech = speech_of(f"{len(found)} recordings", found, same_speaker)
    enrolled = enrol_one(Recipe(ubm, method, codec, channel, same_speaker), speech, planned)
    if report:
        report(enrolled)
    return enrolled.data


class Enroller:
    """Enrols from one stream of mono audio. `seconds` is the speech to ask for; the rest is as for `enroll`.

    Example:
        enroller = pycodec.Enroller(rate=8000, seconds=10)
        for chunk in chunks:
            if enroller.feed(chunk) == 100:
                break
        data = enroller.finish()
    """

    def __init__(
        self,
        rate: int,
        ubm: UbmLike = None,
        *,
        seconds: float = ENOUGH_SECONDS,
        size: int | None = None,
        bits: int | None = None,
        max_components: int | None = None,
        epsilon: float | None = None,
        uncompressed: bool = False,
        route: str | None = None,
        compensate: bool = True,
        weights: bool = False,
        variances: bool = False,
        relevance: float | None = None,
        alone: int | None = None,
    ) -> None:
        method = Method(relevance, weights, variances, alone, compensate)
        self._codec = Codec(bits, max_components, epsilon, size, uncompressed, route)
        ubm = as_ubm(ubm)
        least = method.least_seconds(ubm)
        if not seconds >= least:
            raise PycodecError(f"an enrolment needs at least {least:g} s of speech, not {seconds}")
        self._microphone = Microphone(ubm, rate, lambda: Gathering(ubm, Evidence(ubm, method)))
        self._goal = seconds
        self._use = SingleUse("Enroller")

    @property
    def speech_seconds(self) -> float:
        return seconds(self._microphone.ear.heard.frames)

    @property
    def progress(self) -> float:
        """Per cent of the speech that was asked for."""
        return min(100.0, 100 * self.speech_seconds / self._goal)

    @property
    def clipped_share(self) -> float:
        return self._microphone.converter.clipped / max(self._microphone.converter.samples, 1)

    def feed(self, samples: Chunk) -> float:
        """Takes a chunk of any size, as `Verifier.feed` does, and returns `progress`."""
        with self._use:
            self._use.check_unfinished()
            self._microphone.feed(samples)
            return self.progress

    def finish(self) -> bytes:
        """The speaker file. It takes no more audio after this."""
        with self._use:
            self._use.finish()
            self._microphone.flush()
            self._microphone.ear.stream.check()
            return self._microphone.ear.heard.speaker().encode(self._codec)
