"""A stream's evidence is of one person, so nothing may be added to it afterwards or from the side."""

import threading

from pycodec.errors import PycodecError


class SingleUse:
    """Guards the calls on one stream. `owner` names its class, for messages."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._lock = threading.Lock()
        self._is_finished = False
        self._was_shared = False

    def __enter__(self) -> None:
        """After a collision the audio is mixed or has a gap, so every later call fails too."""
        if self._was_shared or not self._lock.acquire(False):
            self._was_shared = True
            raise self._collision()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._lock.release()
        if self._was_shared and error is None:
            raise self._collision()

    def _collision(self) -> PycodecError:
        return PycodecError(f"two threads used this {self._owner} at once; make one for each stream")

    def finish(self) -> None:
        self._is_finished = True

    def check_unfinished(self) -> None:
        if self._is_finished:
            raise PycodecError(f"this {self._owner} has finished; make a new one for the next stream")
