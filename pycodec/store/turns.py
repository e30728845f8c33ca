"""Shares a bank's time between the threads that read it and those that write it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

# After a commit that held a reader up, writers rest this many times as long as the commit took.
_REST_FACTOR = 4
_LONGEST_REST_SECONDS = 0.25


class Turns:
    """SQLite shuts readers out during a commit, and a writer in a loop is nearly always committing."""

    def __init__(self) -> None:
        self._committing = threading.Lock()
        self._reader_waited = False
        self._rest_until = 0.0

    def wait_to_read(self) -> None:
        """Returns as soon as a commit ends, where SQLite would sleep and try again."""
        if self._committing.locked():
            self._reader_waited = True
            with self._committing:
                pass

    @contextmanager
    def committing(self) -> Iterator[None]:
        time.sleep(max(0, self._rest_until - time.monotonic()))
        with self._committing:
            self._reader_waited = False
            start = time.monotonic()
            yield
            end = time.monotonic()
            if self._reader_waited:
                self._rest_until = end + min(_REST_FACTOR * (end - start), _LONGEST_REST_SECONDS)


_BY_PATH: WeakValueDictionary[str, Turns] = WeakValueDictionary()


def turns_at(path: Path) -> Turns:
    """Every handle on one bank in this process takes the same turns."""
    return _BY_PATH.setdefault(os.path.realpath(path), Turns())
