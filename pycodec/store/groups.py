"""Named speakers in groups, for work on more of them than Python could handle one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pycodec.native import Joined
from pycodec.support.batches import in_batches

Entry = tuple[str, bytes]
# A group ends once it has this many bytes, so that it stays in the cache.
GROUP_BYTES = 1 << 21
# A file counts for no more than this, so that large ones still have company to share work with.
MOST_COUNTED_BYTES = GROUP_BYTES // 64


@dataclass(frozen=True)
class Group:
    names: list[str]
    files: Joined

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Group":
        return cls([name for name, _ in entries], Joined.of([bytes(data) for _, data in entries]))

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Entry]:
        return zip(self.names, self.files, strict=True)


def _counted_bytes(entry: Entry) -> int:
    return min(len(entry[1]), MOST_COUNTED_BYTES)


def grouped(entries: Iterable[Entry]) -> Iterator[Group]:
    return map(Group.of, in_batches(entries, GROUP_BYTES, _counted_bytes))
