"""A mono stream at one rate to the same at another, by FFmpeg."""

from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Sample = TypeVar("Sample", np.float32, np.int16)

_FORMATS = {np.float32: "flt", np.int16: "s16"}
# The filter itself holds back fewer samples of output than this.
_MOST_HELD = 64


class Resampler(Generic[Sample]):
    """PyAV's own starts threads that it does not use, which can take longer than a whole verification."""

    def __init__(self, kind: type[Sample], source_rate: int, target_rate: int) -> None:
        import av.filter

        self._kind: type[Sample] = kind
        self._source_rate = source_rate
        self._ratio = target_rate / source_rate
        self._owed = 0.0
        self._new_frame = av.AudioFrame
        self._format = av.AudioFormat(_FORMATS[kind])
        self._layout = av.AudioLayout("mono")
        self._graph = av.filter.Graph()
        self._graph.threads = 1
        source = f"sample_fmt={_FORMATS[kind]}:channel_layout=mono:sample_rate={source_rate}"
        target = f"sample_fmts={_FORMATS[kind]}:channel_layouts=mono:sample_rates={target_rate}"
        self._source = self._graph.add("abuffer", source)
        self._sink: Any = self._graph.add("abuffersink")
        self._graph.link_nodes(self._source, self._graph.add("aformat", target), self._sink).configure()

    def convert(self, samples: NDArray[Sample]) -> NDArray[Sample]:
        """`samples` are contiguous, and there is at least one."""
        frame = self._new_frame(self._format, self._layout, len(samples))
        frame.planes[0].update(samples.data)
        frame.rate = self._source_rate
        self._source.push(frame)
        self._owed += len(samples) * self._ratio
        return self._pull(_MOST_HELD)

    def flush(self) -> NDArray[Sample]:
        """What the filter still holds. It takes no more samples after this."""
        self._source.push(None)
        return self._pull(-np.inf)

    def _pull(self, most_owed: float) -> NDArray[Sample]:
        """To learn from FFmpeg that nothing is left costs an exception, so this stops once little can be."""
        pieces: list[NDArray[Sample]] = []
        try:
            while not pieces or self._owed > most_owed:
                frame = self._sink.pull()
                pieces.append(np.frombuffer(frame.planes[0], self._kind, frame.samples))
                self._owed -= frame.samples
        except (BlockingIOError, EOFError):
            pass
        return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, self._kind), *pieces])
