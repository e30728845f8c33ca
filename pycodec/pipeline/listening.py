"""Who spoke, and when? Endless audio to one decision for each utterance, by the code that a device runs."""

from dataclasses import dataclass

from pycodec import native
from pycodec.audio.live import Chunk, LivePcm
from pycodec.audio.samples import check_rate
from pycodec.codec.speaker import as_integers
from pycodec.errors import LimitError, PycodecError, naming, require
from pycodec.format.header import Header, is_voiceprint
from pycodec.model.frontend import seconds
from pycodec.model.thresholds import DEFAULT_FALSE_ACCEPT, Strictness
from pycodec.model.ubm import Ubm
from pycodec.pipeline.speech_stream import require_frontend
from pycodec.store.collection import Speakers, label
from pycodec.store.following import Change, follow
from pycodec.store.ubms import UbmLike

DEFAULT_PAUSE_SECONDS = 30
_LARGEST_LIMIT = 0xFFFF


@dataclass(frozen=True)
class Utterance:
    """`start` and `end` are in seconds from the first sample.

    `name` is None, and the whole is false, for a stranger. `score` is the best speaker's, or None if nobody
    was judged, as during a pause.
    """

    start: float
    end: float
    name: str | None
    score: float | None

    def __bool__(self) -> bool:
        return self.name is not None


def _for_the_core(data: bytes, ubm: Ubm, place: str) -> bytes:
    with naming(place):
        Header.read(data)  # raises unless it is a whole speaker file
        if not is_voiceprint(data):
            raise PycodecError(
                "listening needs voiceprints, and this speaker is scored frame by frame; enrol it again"
                " with the default UBM"
            )
        return as_integers(bytes(data), ubm)


class Listener:
    """Takes one stream of mono audio, and reports each utterance once, soon after it ends.

    Args:
        speakers: A bank, a bank's or folder's path, or a mapping of names to speaker files. Changes are
            followed, as by `Identifier`.
        rate: The samples' rate, in Hz.
        ubm: A UBM or its path; by default, the speakers' own.
        false_accept: The share of strangers' utterances that may be taken for any of the speakers.
        threshold: The least score to accept, in place of `false_accept`.
        max_failures: From this many rejections in a row, each one pauses the decisions.
        pause: That pause, in whole seconds of audio.

    Example:
        listener = pycodec.Listener("family.bank", rate=16000)
        for chunk in chunks:
            for utterance in listener.feed(chunk):
                print(utterance.start, utterance.name)
    """

    def __init__(
        self,
        speakers: Speakers,
        rate: int,
        ubm: UbmLike = None,
        *,
        false_accept: float | None = None,
        threshold: float | None = None,
        max_failures: int | None = None,
        pause: int = DEFAULT_PAUSE_SECONDS,
    ) -> None:
        self._strictness = Strictness(false_accept, threshold)
        for what, value in ("failures", max_failures), ("seconds to pause", pause):
            in_range = value is None or value in range(1, _LARGEST_LIMIT + 1)
            require(in_range, f"the number of {what} must be from 1 to {_LARGEST_LIMIT}, not {value}")
        self._rate = rate
        self._spare_samples = 0
        self._files: dict[str, bytes] = {}
        self._core: native.CoreListener | None = None
        self._follower = follow(speakers, ubm)
        self._current().limit(int(max_failures or 0), int(pause))

    def feed(self, samples: Chunk) -> list[Utterance]:
        """Takes a chunk of any size, as `Verifier.feed` does, and returns the utterances that ended in it."""
        pcm = self._pcm.convert(samples)
        self._spare_samples -= len(pcm)
        # Asking a bank for changes takes longer than hearing a small chunk, and only a judgement needs it.
        core = self._core if self._core and self._spare_samples > 0 else self._current()
        utterances = core.feed(pcm)
        if self._spare_samples <= 0:
            self._spare_samples = core.spare_samples()
        return [self._named(found) for found in utterances]

    def flush(self) -> list[Utterance]:
        """For the end of the audio, or a break in it. Returns the utterance that this cut short, if any."""
        return [self._named(found) for found in self._current().flush()]

    def _named(self, found: native.CoreUtterance) -> Utterance:
        start = seconds(found.start)
        end = seconds(found.end)
        # The core keeps its last speakers when all are removed, so that it still finds the utterances.
        name = self._names[found.speaker] if self._files else None
        if name is None or not self._follower.confirm(self._source, [name]):
            return Utterance(start, end, None, None)
        return Utterance(start, end, name if found.accepted else None, found.score)

    def _current(self) -> native.CoreListener:
        self._follower.update(self._apply)
        assert self._core
        return self._core

    def _apply(self, change: Change) -> None:
        ubm = change.ubm
        files = {name: data for name, data in self._files.items() if name not in change.gone}
        files |= {name: _for_the_core(data, ubm, label(change.source, name)) for name, data in change.new}
        if len(files) > native.MOST_LISTENED_FOR:
            raise LimitError(f"{len(files):,} speakers; a listener's limit is {native.MOST_LISTENED_FOR:,}")
        labels = [label(change.source, name) for name in files]
        if self._core is None:
            self._start(ubm, list(files.values()), labels)
        elif ubm.id != self._ubm_id:
            raise PycodecError("the speakers were moved to another UBM; start listening again")
        elif files:
            self._core.replace(self._core_ubm(ubm), list(files.values()), labels)
        self._source = change.source
        self._files = files
        self._names = list(files)

    def _core_ubm(self, ubm: Ubm) -> native.CoreUbm:
        self._strictness.required_score(ubm, normalised=True)
        return native.CoreUbm(ubm.device_bytes(self._strictness.threshold))

    def _start(self, ubm: Ubm, files: list[bytes], labels: list[str]) -> None:
        require(bool(files), "there are no speakers to listen for")
        settings = require_frontend(ubm)
        rate = check_rate(self._rate, settings.high_hz)
        core_rate = rate if rate in native.DEVICE_RATES else settings.rate
        one_in = round(min(1 / (self._strictness.false_accept or DEFAULT_FALSE_ACCEPT), 2.0**32))
        self._pcm = LivePcm(rate, core_rate)
        self._ubm_id: int = ubm.id
        self._core = native.CoreListener(self._core_ubm(ubm), core_rate, files, labels, one_in)
