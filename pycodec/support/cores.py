"""How many cores work may use."""

import os

from pycodec.errors import require


def cores_to_use(asked: int | None) -> int:
    """By default, all that this process may run on."""
    if asked is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    require(asked >= 1, f"the number of jobs or threads must be at least 1, not {asked}")
    return asked
