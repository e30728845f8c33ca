"""Keep named speakers, and their UBM, in one file. `add` makes the bank if there is none.

examples:
  pycodec bank add staff.bank models/ bob.spk
  pycodec bank add staff.bank new.spk --name "Zoë Li" --force
  pycodec bank remove staff.bank bob
  pycodec bank list staff.bank
  pycodec bank check staff.bank
  pycodec bank backup staff.bank -o monday.bank
  pycodec bank export staff.bank -o models/
  pycodec bank set-ubm staff.bank --ubm calibrated.ubm
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from pycodec.cli.options import Failures, add_ubm, warn
from pycodec.cli.output import add_json, add_output, output_folder, report
from pycodec.errors import PycodecError, WrongUbmError, naming
from pycodec.format.header import Header
from pycodec.model.ubm import Ubm
from pycodec.store.bank import Bank, check_speaker
from pycodec.store.collection import SUFFIX, existing_name, open_speakers, readable_speakers, shared_ubm
from pycodec.store.ubms import read_ubm
from pycodec.support.files import same_file, write_atomically
from pycodec.support.names import check_name, composed, named_output

Entries = Iterator[tuple[str, bytes]]


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(
        name: str, perform: Callable[[argparse.Namespace], int], summary: str
    ) -> argparse.ArgumentParser:
        made = actions.add_parser(name, help=summary, description=summary)
        made.add_argument("bank", type=Path, metavar="BANK")
        made.set_defaults(perform=perform)
        add_ubm(made)
        add_json(made)
        return made

    add = action("add", _add, "add speakers, named as their files are")
    add.add_argument("models", type=Path, nargs="+", metavar="MODELS", help=".spk files, folders or banks")
    add.add_argument("--name", help="another name, for a single speaker")
    add.add_argument("--force", action="store_true", help="replace speakers of the same name")
    remove = action("remove", _remove, "erase speakers")
    remove.add_argument("names", nargs="+", metavar="NAME")
    action("list", _list, "print the names, one a line")
    action("check", _check, "look for damage in the whole bank")
    backup = action("backup", _backup, "write a consistent copy, even while others change the bank")
    add_output(backup, "the copy")
    export = action("export", _export, "write each speaker's .spk file, byte for byte")
    add_output(export, "a folder")
    action("set-ubm", _set_ubm, "keep the UBM that --ubm names, with its calibration, from now on")


def _renamed(args: argparse.Namespace) -> Entries:
    with open_speakers(args.models[0]) as speakers:
        if len(args.models) > 1 or len(speakers) != 1:
            raise PycodecError("--name goes with a single speaker")
        (data,) = speakers.values()
    yield args.name, data


def _given(args: argparse.Namespace, failures: Failures) -> Entries:
    if args.name is not None:
        yield from _renamed(args)
        return
    for path in args.models:
        try:
            if args.bank.exists() and same_file(path, args.bank):
                raise PycodecError(f"{path}: a bank cannot be added to itself")
            with open_speakers(path) as speakers:
                yield from readable_speakers(speakers, failures)
        except (PycodecError, OSError) as error:
            failures(error)


def _first_valid(given: Entries, ubm: Ubm, args: argparse.Namespace, failures: Failures) -> Entries:
    for name, data in given:
        try:
            with naming(args.bank):
                check_name(name)
            with naming(f"{args.bank} ({name})"):
                check_speaker(data, ubm)
        except PycodecError as error:
            failures(error)
        else:
            yield name, data
            return


def _add(args: argparse.Namespace) -> int:
    failures = Failures()
    given = _given(args, failures)
    if args.bank.exists():
        ubm = args.ubm
        first = list(islice(given, 1))
    else:
        # A new bank is bound to its UBM, so none is made until some speaker has proved to be of that UBM.
        ubm = shared_ubm(args.models, args.ubm).ubm
        first = list(_first_valid(given, ubm, args, failures))
    added = 0
    total = 0
    if first or args.bank.exists():
        with Bank(args.bank, ubm, create=True) as bank:
            added = bank.add(chain(first, given), replace=args.force, complain=failures)
            total = len(bank)
            if args.ubm and added:
                warn_if_not_kept(bank)
    text = f"{args.bank}: {added:,} added, {len(failures.errors):,} failed, {total:,} in all"
    report(args, {"added": added, "speakers": total, "errors": failures.errors}, text)
    return failures.status


def warn_if_not_kept(bank: Bank) -> None:
    with suppress(WrongUbmError):
        if read_ubm(bank.path).data != bank.ubm.data:
            warn(f"{bank}: keeps its own calibration; `pycodec bank set-ubm` replaces it")


def _remove(args: argparse.Namespace) -> int:
    failures = Failures()
    names = set()
    with Bank(args.bank, args.ubm) as bank:
        for typed in args.names:
            try:
                names.add(composed(existing_name(bank, typed, args.bank)))
            except PycodecError as error:
                failures(error)
        bank.remove(*names)
        total = len(bank)
    text = f"{args.bank}: {len(names):,} removed, {total:,} left"
    report(args, {"removed": len(names), "speakers": total, "errors": failures.errors}, text)
    return failures.status


def _list(args: argparse.Namespace) -> int:
    with Bank(args.bank, args.ubm) as bank:
        if args.json:
            speakers = [{"name": name, "bytes": size} for name, size in bank.sizes()]
            report(args, {"ubm_id": f"{bank.ubm_id:08x}", "speakers": speakers}, "")
        else:
            for name in bank:
                print(name)
    return 0


def _check(args: argparse.Namespace) -> int:
    failures = Failures()
    with Bank(args.bank, args.ubm) as bank:
        sound = bank.check(failures)
    text = f"{args.bank}: {sound:,} sound speakers, {len(failures.errors):,} faults"
    report(args, {"speakers": sound, "errors": failures.errors}, text)
    return failures.status


def _backup(args: argparse.Namespace) -> int:
    with Bank(args.bank, args.ubm) as bank:
        count = bank.backup(args.output, replace=args.force)
    report(args, {"output": str(args.output), "speakers": count}, f"{args.output}: {count:,} speakers")
    return 0


def _export(args: argparse.Namespace) -> int:
    failures = Failures()
    count = 0
    with Bank(args.bank, args.ubm) as bank:
        output_folder(args.output)
        for name, data in bank.scan(failures):
            try:
                with naming(f"{bank} ({name})"):
                    Header.read(data)
                path = named_output(args.output, name, SUFFIX, args.force)
            except (PycodecError, OSError) as error:
                failures(error)
                continue
            write_atomically(path, data, private=True)
            count += 1
    text = f"{args.output}: {count:,} speakers, {len(failures.errors):,} failed"
    report(args, {"output": str(args.output), "speakers": count, "errors": failures.errors}, text)
    return failures.status


def _set_ubm(args: argparse.Namespace) -> int:
    if args.ubm is None:
        raise PycodecError("set-ubm needs --ubm")
    with Bank(args.bank) as bank:
        bank.set_ubm(args.ubm)
        facts = bank.describe()
    report(args, facts, f"{args.bank}: now keeps the UBM and calibration of {args.ubm}")
    return 0


def run(args: argparse.Namespace) -> int:
    status: int = args.perform(args)
    return status
