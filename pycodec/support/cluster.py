"""A Dask cluster as a concurrent.futures executor. Its workers must see the same files by the same paths."""

import io
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from typing import Any

from pycodec.errors import PycodecError, optional_module

CONNECT_SECONDS = 10


class _Anchoring(pickle.Pickler):
    """A worker does not share this process's working folder, so records go in their `anchored` form."""

    def reducer_override(self, item: Any) -> Any:
        if hasattr(type(item), "anchored"):
            return type(item), astuple(item.anchored())
        return NotImplemented


class _Remote(Future[Any]):
    """Fetches its result on demand. Dask's wrapper waits for ever if the scheduler dies during a fetch."""

    def __init__(self, future: Any) -> None:
        super().__init__()
        self._future = future

    def result(self, timeout: float | None = None) -> Any:
        return self._future.result(timeout)

    def cancel(self) -> bool:
        self._future.release()
        return super().cancel()


class Cluster(Executor):
    """Dask runs a lost worker's chunks again elsewhere."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.threads = sum(client.nthreads().values())

    def submit(self, work: Callable[..., Any], /, *args: Any, **options: Any) -> Future[Any]:
        # As bytes, the task is also safe from Dask, which would search its lists and tuples for other tasks.
        task = io.BytesIO()
        _Anchoring(task, pickle.HIGHEST_PROTOCOL).dump(partial(work, *args, **options))
        return _Remote(self._client.submit(_run_chunk, task.getvalue(), pure=False))


def _run_chunk(task: bytes) -> Any:
    return pickle.loads(task)()


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks of the faults that `open_cluster` reports in a line."""
    loggers = [logging.getLogger("distributed"), logging.getLogger("distributed.client")]
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    distributed = optional_module("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PycodecError(f"{address}: cannot reach a Dask scheduler there ({error})") from None
    with _quiet(), client:
        cluster = Cluster(client)
        if not cluster.threads:
            print(f"pycodec: warning: {address} has no workers yet; waiting for one", file=sys.stderr)
        try:
            yield cluster
        except distributed.KilledWorker:
            raise PycodecError(f"{address}: one chunk killed several workers; they may lack memory") from None
        except Exception as error:
            cut_off = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if client.status == "running" and not cut_off:
                raise
            raise PycodecError(f"{address}: the Dask scheduler has stopped, or cancelled the work") from None
