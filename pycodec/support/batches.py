"""Taking a stream of items some at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_batches(
    items: Iterable[Item], size: int, size_of: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """A batch ends once its items' sizes add up to `size`. The last may have less."""
    batch = []
    total = 0
    for item in items:
        batch.append(item)
        total += size_of(item)
        if total >= size:
            yield batch
            batch = []
            total = 0
    if batch:
        yield batch
