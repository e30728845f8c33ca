"""A bank: named speakers for one UBM in one SQLite file. formats/BANK.md describes it."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from itertools import chain, compress, islice
from pathlib import Path

from pycodec.codec import speaker
from pycodec.errors import Complain, FormatError, PycodecError, Remedy, WrongUbmError, give_up, naming
from pycodec.format import header
from pycodec.model.ubm import Ubm
from pycodec.store import bank_rows, bank_schema
from pycodec.store.bank_file import BankFile
from pycodec.store.bank_listing import Listing, are_sealed, read_files, read_listing
from pycodec.store.bank_writer import Writer
from pycodec.store.groups import Group
from pycodec.store.ubms import UbmLike, as_ubm, default_id, is_bundled, matching, ubm_of_bank, ubm_of_speakers
from pycodec.support.files import Kept, PathLike, check_output, replacing, same_file
from pycodec.support.names import check_name, composed, findable


def check_speaker(data: bytes, ubm: Ubm) -> None:
    """Raises unless this is a valid speaker of the UBM. Quicker than `speaker.check`, for large banks."""
    if header.is_float(data):
        speaker.check(data, ubm)
    else:
        ubm.core.check_speaker(data)


def _is_text(name: object) -> bool:
    return isinstance(name, str) and name.encode(errors="ignore").decode() == name


class Bank(Mapping[str, bytes]):
    """Speaker files by name. It is safe to share between threads, and other processes may use the file too.

    `create` makes the file if there is none. A new bank keeps `ubm`, so it need not be given again.
    A `ubm` given for an existing bank must have the same id; its calibration is used in place of the bank's.

    Example:
        with pycodec.Bank("staff.bank", create=True) as bank:
            bank.add({"alice": pycodec.enroll("alice.wav")})
    """

    def __init__(self, path: PathLike, ubm: UbmLike = None, *, create: bool = False) -> None:
        self.path = Path(path)
        self._given_ubm = None if ubm is None else as_ubm(ubm)
        self._file = BankFile(path)
        self._index_is_checked = False
        try:
            if create and self._file.prepare_new():
                self._create_tables()
            ubm_id = self.ubm_id
            if self._given_ubm:
                self._check_ubm(self._given_ubm, ubm_id)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def reopened(self, ubm: UbmLike = None) -> "Bank":
        """Another handle on this bank, which outlives this one."""
        self._file.check_open()
        return Bank(self._file.absolute_path, self._given_ubm if ubm is None else ubm)

    def __enter__(self) -> "Bank":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Bank({str(self.path)!r})"

    def __str__(self) -> str:
        return str(self.path)

    @property
    def ubm_id(self) -> int:
        with self._file.reading() as connection:
            return int(connection.execute("SELECT id FROM ubm").fetchone()[0])

    @property
    def ubm(self) -> Ubm:
        """The UBM that the bank was opened with, or else the one that it carries or names."""
        if self._given_ubm is None:
            return ubm_of_bank(self._file)
        self._check_ubm(self._given_ubm, self.ubm_id)
        return self._given_ubm

    def __len__(self) -> int:
        with self._file.reading() as connection:
            return bank_rows.count_speakers(connection)

    def __getitem__(self, name: str) -> bytes:
        if not _is_text(name):
            raise KeyError(name)
        with self._file.reading() as connection:
            if rows := bank_rows.rows_called(connection, name):
                return rows[0].file()
            bank_rows.check_absent(connection, name)
        self._check_index_once()
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.scan())

    def items(self) -> ItemsView[str, bytes]:
        return _Items(self)

    def sizes(self) -> Iterator[tuple[str, int]]:
        """Each name, in order, with its file's size."""
        return ((name, len(data)) for name, data in self.scan())

    def scan(self, complain: Callable[[PycodecError], None] = give_up) -> Iterator[tuple[str, bytes]]:
        """Each name, in order, with its file. With `complain`, damage is reported and the rest is read.

        The reads are short, so that a slow caller never keeps a writer waiting.
        """
        try:
            self._check_index_once()
        except FormatError as error:
            complain(error)
        last_name = ""
        while True:
            with self._file.reading() as connection:
                rows = bank_rows.rows_after(connection, last_name)
            if not rows:
                return
            for row in rows:
                try:
                    data = row.file()
                except FormatError as error:
                    complain(FormatError(f"{self}: {error}"))
                else:
                    yield row.name, data
            last_name = rows[-1].name

    def revision(self) -> object:
        """A value that differs after any change to the bank, by any program."""
        return self._file.revision()

    def listing(self) -> Listing:
        """Who is in the bank now. No speaker is read."""
        self._check_index_once()
        with self._file.reading() as connection:
            return read_listing(connection)

    def groups(self, listing: Listing, doubted: set[str] | None = None) -> Iterator[Group]:
        """The listed speakers, checked as by `scan` but in no order, and far sooner.

        One who is not as listed is looked up by name. That finds a newer file, or none, or the damage.
        `doubted` collects those names.
        """
        for part in listing.parts():
            with self._file.reading() as connection:
                files = read_files(connection, part)
            group = Group(part.names.tolist(), files)
            sealed = are_sealed(part, files)
            if not sealed.all():
                names = part.names[~sealed].tolist()
                if doubted is not None:
                    doubted.update(names)
                newer = [(name, data) for name in names if (data := self._exactly(name))]
                group = Group.of([*compress(group, sealed), *newer])
            if group:
                yield group

    def _exactly(self, name: str) -> bytes | None:
        """The file under just this spelling of a name."""
        with self._file.reading() as connection:
            if row := bank_rows.row_called(connection, name):
                return row.file()
            bank_rows.check_absent(connection, name)
        return None

    def describe(self) -> dict[str, object]:
        with self._file.reading() as connection:
            count = bank_rows.count_speakers(connection)
            (total,) = connection.execute("SELECT total(size) FROM speakers").fetchone()
            version = bank_schema.version_of(connection)
        return {
            "kind": "bank",
            "version": version,
            "ubm_id": f"{self.ubm_id:08x}",
            "carries_ubm": version == bank_schema.CARRIES_ITS_UBM,
            "speakers": count,
            "speaker_bytes": int(total),
            "bytes": self._file.absolute_path.stat().st_size,
        }

    def add(
        self,
        speakers: Mapping[str, bytes] | Iterable[tuple[str, bytes]],
        *,
        replace: bool = False,
        complain: Callable[[PycodecError], None] | None = None,
    ) -> int:
        """Adds all or none, and returns how many. With `complain`, bad ones are reported and left out."""
        entries = iter(speakers.items() if isinstance(speakers, Mapping) else speakers)
        first = list(islice(entries, 1))
        added: set[str] = set()
        with self._file.writing() as connection:
            writer = Writer(connection)
            ubm = self._ubm_for_adding(writer, [bytes(data) for _, data in first])
            for name, data in chain(first, entries):
                try:
                    with naming(self):
                        check_name(name)
                        check_name(findable(name))
                    with naming(f"{self} ({name})"):
                        with matching(self.path):
                            check_speaker(bytes(data), ubm)
                        if composed(name) in added:
                            raise PycodecError("two of the new speakers have this name")
                        writer.put(findable(name), bytes(data), ubm, replace)
                    added.add(composed(name))
                except PycodecError as error:
                    (complain or give_up)(error)
            # A bank that only names its UBM keeps the one that it is given, so a calibration is not lost.
            is_unrecorded = not writer.carries_ubm() and not is_bundled(ubm)
            if added and is_unrecorded and not writer.has_other_priors(ubm):
                writer.set_ubm(ubm)
        return len(added)

    def remove(self, *names: str) -> None:
        """Erases them all, or none if one is missing. One call for many names is far quicker than many."""
        for name in names:
            if not _is_text(name):
                raise PycodecError(f"{self}: holds no speaker called {name!r}; nothing was removed")
        with self._file.writing() as connection, naming(self):
            Writer(connection).remove(names)

    def set_ubm(self, ubm: UbmLike) -> None:
        """Keeps this UBM from now on, for every user of the bank. It may differ only in its calibration."""
        ubm = as_ubm(ubm)
        with self._file.writing() as connection:
            writer = Writer(connection)
            if ubm.id != writer.ubm_id or writer.has_other_priors(ubm):
                raise WrongUbmError(f"{self}: its speakers were made with another UBM, or other priors")
            writer.set_ubm(ubm)
        self._given_ubm = None

    def check(self, complain: Complain | None = None) -> int:
        """Checks the whole file and every speaker, and returns the number of sound speakers.

        The first fault raises, unless there is a `complain` to report each one to.
        """
        self._file.check_open()
        report = complain or give_up
        try:
            # On a handle of its own, so that this one's readers are not kept waiting.
            with BankFile(self._file.absolute_path).reading() as connection:
                bank_rows.count_speakers(connection)
                bank_rows.check_pages(connection)
        except FormatError as error:
            report(error)
        try:
            ubm = self.ubm
        except WrongUbmError:
            # An older bank only names its UBM. Checksums still show damage.
            ubm = None
        sound = 0
        for name, data in self.scan(report):
            try:
                with naming(f"{self} ({name})"):
                    check_speaker(data, ubm) if ubm else header.Header.read(data)
                sound += 1
            except PycodecError as error:
                report(error)
        return sound

    def backup(self, path: PathLike, *, replace: bool = False) -> int:
        """Writes a copy of the bank as it is at one moment, and returns its number of speakers.

        The copy is checked first, so a damaged bank never replaces a good backup.
        """
        if same_file(path, self._file.absolute_path):
            raise PycodecError(f"{path}: is the bank itself; choose another output")
        check_output(path, replace, Kept.BANK)
        if BankFile(path).has_journal():
            raise PycodecError(f"{path}: a change to it is unfinished, and its journal would spoil the copy")
        with replacing(path, private=True, kind=Kept.BANK) as draft:
            self._file.copy_to(draft)
            try:
                with Bank(draft) as copy:
                    return copy.check()
            except FormatError as error:
                raise FormatError(str(error).replace(str(draft), str(self))) from None

    def _create_tables(self) -> None:
        with self._file.writing(new=True) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                bank_schema.create_tables(connection, default_id())
                if self._given_ubm:
                    Writer(connection).set_ubm(self._given_ubm)

    def _ubm_for_adding(self, writer: Writer, first: list[bytes]) -> Ubm:
        """A bank that was made with no UBM takes the bundled one of its first speaker."""
        is_undecided = writer.ubm_id == default_id() and writer.is_unused() and not writer.carries_ubm()
        if is_undecided and self._given_ubm is None:
            ubm = ubm_of_speakers(first)
            writer.set_ubm(ubm)
        else:
            ubm = self.ubm
        self._check_ubm(ubm, writer.ubm_id)
        return ubm

    def _check_ubm(self, ubm: Ubm, ubm_id: int) -> None:
        if ubm.id != ubm_id:
            raise WrongUbmError(f"{self}: this bank is for another UBM", remedy=Remedy.NAME_THE_UBM)

    def _check_index_once(self) -> None:
        """A fetch that finds its speaker needs no such check, so opening a bank stays quick."""
        if not self._index_is_checked:
            with self._file.reading() as connection:
                bank_rows.check_index(connection)
            self._index_is_checked = True


class _Items(ItemsView[str, bytes]):
    _mapping: Bank

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        return self._mapping.scan()
