"""Where `enroll` puts speakers: in one file, in a folder or in a bank."""

import argparse
from pathlib import Path

from pycodec.cli.options import load_ubm
from pycodec.cli.output import output_folder
from pycodec.errors import PycodecError, Remedy
from pycodec.store.bank import Bank
from pycodec.store.bank_file import is_bank
from pycodec.store.collection import SUFFIX
from pycodec.support.files import Kept, check_output, write_atomically
from pycodec.support.names import check_name, named_output, named_path


class Destination:
    """One .spk file, whatever the speaker's name."""

    def __init__(self, args: argparse.Namespace, *speakers: Path) -> None:
        self.ubm = load_ubm(args, *speakers)
        self._path: Path = args.output
        self._force: bool = args.force

    def prepare(self) -> None:
        """Before several speakers are saved."""

    def check(self, name: str) -> None:
        """Fails before the work is done if this speaker could not be saved."""
        check_output(self._path, self._force)

    def save(self, name: str, data: bytes) -> Path:
        write_atomically(self._path, data, private=True)
        return self._path


class _Folder(Destination):
    def prepare(self) -> None:
        output_folder(self._path)

    def check(self, name: str) -> None:
        named_output(self._path, name, SUFFIX, self._force)

    def save(self, name: str, data: bytes) -> Path:
        path = named_path(self._path, name, SUFFIX)
        write_atomically(path, data, private=True)
        return path


class _Bank(Destination):
    def check(self, name: str) -> None:
        check_name(name)
        if not self._path.exists():
            check_output(self._path, self._force, Kept.BANK)
            return
        with Bank(self._path, self.ubm) as bank:
            if not self._force and name in bank:
                raise PycodecError(f"{bank} ({name}): is in the bank already", remedy=Remedy.REPLACE)

    def save(self, name: str, data: bytes) -> Path:
        with Bank(self._path, self.ubm, create=True) as bank:
            bank.add({name: data}, replace=self._force)
        return self._path


def destination_of(args: argparse.Namespace) -> Destination:
    into_bank = is_bank(args.output)
    if args.name is not None and (args.each or not into_bank):
        raise PycodecError("--name goes with one speaker, and an output that is a bank")
    if not into_bank:
        return _Folder(args) if args.each else Destination(args)
    if args.name is None and not args.each:
        raise PycodecError(f"{args.output}: is a bank; give --name to add the speaker to it")
    return _Bank(args, args.output)
