"""Taking a few of many, without chance."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most `most` of the items, evenly spaced."""
    if len(items) <= most:
        return items
    return [items[at * len(items) // most] for at in range(most)]
