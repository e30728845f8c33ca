"""Maps over chunks on a concurrent.futures executor: this process, local cores, or a Dask cluster.

Sums are taken over fixed chunks and in order, so results never depend on the number of workers.
"""

import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from pycodec.errors import PycodecError
from pycodec.support.cores import cores_to_use

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNKS_A_WORKER = 12
_CHUNKS_IN_FLIGHT_A_WORKER = 3
_MAX_CHUNK_ITEMS = 256
_SERIAL_CHUNK_ITEMS = 64


def chunked(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _each(work: Callable[[Item], Result], chunk: Sequence[Item]) -> list[Result]:
    return [work(item) for item in chunk]


@dataclass(frozen=True)
class Workers:
    """With no executor, work runs in the caller's thread."""

    executor: Executor | None = None
    count: int = 1
    progress: bool = False

    def chunk_size(self, items: int) -> int:
        """For work whose results do not depend on how it is cut."""
        if not self.executor:
            return _SERIAL_CHUNK_ITEMS
        size = items // (_CHUNKS_A_WORKER * self.count)
        return min(max(1, size), _MAX_CHUNK_ITEMS)

    def map(
        self,
        work: Callable[[Any], Result],
        items: Sequence[Item],
        title: str = "",
        prepare: Callable[[Item], object] = lambda item: item,
    ) -> Iterator[Result]:
        """`prepare` runs here, just before an item is sent. A title puts a progress bar on a terminal."""
        tasks = map(prepare, items)
        results = self.stream(work, tasks) if len(items) > 1 else map(work, tasks)
        return self.shown(results, len(items), title)

    def each(
        self, work: Callable[[Item], Result], items: Sequence[Item], size: int, title: str = ""
    ) -> Iterator[Result]:
        """As `map`, for items so small that they are sent `size` at a time."""
        return chain.from_iterable(self.map(partial(_each, work), chunked(items, size), title))

    def stream(self, work: Callable[[Item], Result], tasks: Iterator[Item]) -> Iterator[Result]:
        """As `map`, for tasks that are not all at hand."""
        return self._in_order(self.executor, work, tasks) if self.executor else map(work, tasks)

    @contextmanager
    def for_arithmetic(self, *, here: bool = False) -> Iterator["Workers"]:
        """Threads, which need no copies, in place of local processes or, with `here`, of a cluster too."""
        if self.executor and (here or isinstance(self.executor, futures.ProcessPoolExecutor)):
            count = min(self.count, cores_to_use(None))
            with ThreadPoolExecutor(count) as pool:
                yield Workers(pool, count, self.progress)
        else:
            yield self

    def shown(self, steps: Iterator[Result], total: int, title: str) -> Iterator[Result]:
        if not (title and self.progress and sys.stderr.isatty()):
            return steps
        from tqdm import tqdm

        return iter(tqdm(steps, title, total, leave=False))

    def _in_order(
        self, executor: Executor, work: Callable[[Item], Result], waiting: Iterator[Item]
    ) -> Iterator[Result]:
        """Few chunks are in flight at once, so that their results cannot pile up in memory."""
        running: deque[Future[Result]] = deque()
        try:
            first_items = islice(waiting, _CHUNKS_IN_FLIGHT_A_WORKER * self.count)
            running.extend(executor.submit(work, item) for item in first_items)
            while running:
                result = running.popleft().result()
                running.extend(executor.submit(work, item) for item in islice(waiting, 1))
                yield result
        except BrokenExecutor:
            raise PycodecError("a worker process died; the machine may be out of memory") from None
        finally:
            for future in running:
                future.cancel()


def _start_worker() -> None:
    """The parent handles Ctrl-C. If it is killed outright, its workers must not linger."""
    import multiprocessing
    import os
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def open_workers(
    jobs: int | None = None, scheduler: str | None = None, *, processes: bool = False, progress: bool = False
) -> Iterator[Workers]:
    """Threads suit a library call. Processes also decode audio in parallel, and suit a program of our own."""
    count = cores_to_use(jobs)
    if scheduler:
        from pycodec.support.cluster import open_cluster

        with open_cluster(scheduler) as cluster:
            yield Workers(cluster, max(count, cluster.threads), progress)
    elif count == 1:
        yield Workers(None, 1, progress)
    elif processes:
        # Named only here, since loading multiprocessing slows every start.
        with futures.ProcessPoolExecutor(count, initializer=_start_worker) as pool:
            yield Workers(pool, count, progress)
    else:
        with ThreadPoolExecutor(count) as threads:
            yield Workers(threads, count, progress)
