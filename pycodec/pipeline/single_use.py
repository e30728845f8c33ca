"""A stream's evidence is of one person, so nothing may be added to it afterwards or from the side."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pycodec.errors import PycodecError


class SingleUse:
    """Guards the calls on one stream. `owner` names its class, for messages."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._lock = threading.Lock()
        self._is_finished = False
        self._was_shared = False

    def _check_unshared(self) -> None:
        if self._was_shared:
            raise PycodecError(f"two threads used this {self._owner} at once; make one for each stream")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """After a collision the audio is mixed or has a gap, so every later call fails too."""
        if not self._lock.acquire(blocking=False):
            self._was_shared = True
            self._check_unshared()
        try:
            self._check_unshared()
            yield
            self._check_unshared()
        finally:
            self._lock.release()

    @contextmanager
    def feeding(self) -> Iterator[None]:
        with self._alone():
            if self._is_finished:
                raise PycodecError(f"this {self._owner} has finished; make a new one for the next stream")
            yield

    @contextmanager
    def finishing(self) -> Iterator[None]:
        with self._alone():
            self._is_finished = True
            yield
