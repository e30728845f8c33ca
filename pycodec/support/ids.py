"""Matching the ids in users' lists to recordings and speakers, with or without a file extension."""

import unicodedata
from collections.abc import Iterable, Sequence

from pycodec.errors import PycodecError
from pycodec.support.extensions import ID_SUFFIXES


def bare_id(name: str) -> str:
    """An id without its file extension, and with accents composed, as macOS does not store them."""
    stem, dot, extension = name.rpartition(".")
    has_extension = stem and dot + extension.lower() in ID_SUFFIXES
    return unicodedata.normalize("NFC", stem if has_extension else name)


class IdIndex:
    """Finds ids among `names`, with or without a file extension on either side."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._by_bare_id: dict[str, list[int]] = {}
        for place, name in enumerate(self._names):
            self._by_bare_id.setdefault(bare_id(name), []).append(place)

    def find(self, id: str) -> int | None:
        """The place of `id` in the names, or None. An exact match wins, and a tie is an error."""
        places = self._by_bare_id.get(bare_id(id), [])
        places = [place for place in places if self._names[place] == id] or places
        if len(places) > 1:
            choices = " or ".join(repr(self._names[place]) for place in places)
            raise PycodecError(f"the id {id!r} is ambiguous: it may be {choices}")
        return places[0] if places else None


class PathIndex:
    """Finds an id as a path below a folder, or else as a file's own name."""

    def __init__(self, names: Sequence[str]) -> None:
        self._paths = IdIndex(names)
        self._stems = IdIndex(name.rpartition("/")[2] for name in names)

    def find(self, id: str) -> int | None:
        place = self._paths.find(id)
        return self._stems.find(id) if place is None else place
