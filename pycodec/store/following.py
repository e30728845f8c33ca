"""Tells a program that holds speakers in memory what has changed where they are kept."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

from pycodec.errors import PycodecError
from pycodec.model.ubm import Ubm
from pycodec.store.bank import Bank
from pycodec.store.bank_file import is_bank
from pycodec.store.bank_listing import Listing
from pycodec.store.collection import SpeakerFiles, shared_ubm
from pycodec.store.groups import Entry, Group, grouped
from pycodec.store.ubms import UbmLike, as_ubm


@dataclass(frozen=True)
class Change:
    """A replaced speaker is both `gone` and `new`. With another UBM or calibration, all are."""

    source: Mapping[str, bytes]
    ubm: Ubm
    gone: set[str]
    new_groups: list[Group]

    @property
    def new(self) -> Iterator[Entry]:
        return chain.from_iterable(self.new_groups)


class Follower(Protocol):
    """Threads must take turns with one."""

    def update(self, apply: Callable[[Change], None]) -> None:
        """Passes on any change since the last call. If `apply` raises, the next call offers it again."""

    def confirm(self, source: Mapping[str, bytes], names: Iterable[str]) -> bool:
        """Whether an answer may name these speakers, loaded from a change's source. If not, update first."""


def follow(speakers: Mapping[str, bytes] | str | os.PathLike[str], ubm: UbmLike) -> Follower:
    if isinstance(speakers, Bank):
        return _BankFollower(speakers.reopened(ubm))
    if isinstance(speakers, Mapping):
        return _Snapshot(speakers, as_ubm(ubm, speakers.values()))
    if is_bank(speakers):
        return _BankFollower(Bank(speakers, ubm))
    return _FolderFollower(Path(speakers).absolute(), None if ubm is None else as_ubm(ubm))


class _Snapshot:
    def __init__(self, speakers: Mapping[str, bytes], ubm: Ubm) -> None:
        self._pending: Change | None = Change(speakers, ubm, set(), list(grouped(speakers.items())))

    def update(self, apply: Callable[[Change], None]) -> None:
        if self._pending:
            apply(self._pending)
            self._pending = None

    def confirm(self, source: Mapping[str, bytes], names: Iterable[str]) -> bool:
        return True


class _BankFollower:
    """Asking a bank whether it has changed is quick, so that is done before every answer."""

    def __init__(self, bank: Bank) -> None:
        self._bank = bank
        self._revision: object = None
        self._ubm_file = b""
        self._held = Listing.empty()
        self._doubted: set[str] = set()

    def update(self, apply: Callable[[Change], None]) -> None:
        # Taken first, so that a commit during the reads below is seen next time.
        revision = self._bank.revision()
        if revision == self._revision:
            return
        ubm = self._bank.ubm
        stored = self._bank.listing()
        kept = self._held.is_in(stored if ubm.data == self._ubm_file else Listing.empty())
        if self._doubted:
            # These changed while they were read, so what was loaded is not what was listed.
            kept &= [name not in self._doubted for name in self._held.names]
        is_new = ~stored.is_in(self._held[kept])
        doubted: set[str] = set()
        new = list(self._bank.groups(stored[is_new], doubted))
        apply(Change(self._bank, ubm, set(self._held.names[~kept]), new))
        # The names that were loaded earlier stay, so that each is in memory once.
        stored.names[~is_new] = self._held.names[kept]
        self._held = stored
        self._doubted = doubted
        self._ubm_file = ubm.data
        self._revision = revision

    def confirm(self, source: Mapping[str, bytes], names: Iterable[str]) -> bool:
        return True


class _FolderFollower:
    """Looking at every file would take longer than a query, so only those in an answer are read again."""

    def __init__(self, path: Path, ubm: Ubm | None) -> None:
        self._path = path
        self._given_ubm = ubm
        self._source: SpeakerFiles | None = None
        self._files: dict[str, bytes] = {}

    def update(self, apply: Callable[[Change], None]) -> None:
        if self._source is not None:
            return
        shared = shared_ubm([self._path], self._given_ubm)
        source = SpeakerFiles(self._path, shared)
        files = dict(source)
        apply(Change(source, shared.ubm, set(self._files), list(grouped(files.items()))))
        self._source = source
        self._files = files

    def confirm(self, source: Mapping[str, bytes], names: Iterable[str]) -> bool:
        if source is not self._source:
            return False
        if not all(map(self._is_unchanged, names)):
            self._source = None
        return self._source is not None

    def _is_unchanged(self, name: str) -> bool:
        try:
            return self._source is not None and self._source[name] == self._files[name]
        except (KeyError, PycodecError, OSError):
            return False
