"""Keep named speakers for one UBM in one file. `add` makes the bank if there is none.

examples:
  pycodec bank add staff.bank models/ bob.spk
  pycodec bank add staff.bank new.spk --name "Zoë Li" --force
  pycodec bank remove staff.bank bob
  pycodec bank list staff.bank
"""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from pycodec.cli.options import Failures, add_ubm, load_ubm
from pycodec.cli.output import add_json, report
from pycodec.errors import PycodecError
from pycodec.model.ubm import Ubm
from pycodec.store.bank import Bank, check_entry
from pycodec.store.collection import existing_name, one_speaker, open_speakers


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, perform: object, summary: str) -> argparse.ArgumentParser:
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
    action("remove", _remove, "erase speakers").add_argument("names", nargs="+", metavar="NAME")
    action("list", _list, "print the names, one a line")


def _given(args: argparse.Namespace, ubm: Ubm, failures: Failures) -> Iterator[tuple[str, bytes]]:
    if args.name is not None:
        with open_speakers(args.models[0]) as speakers:
            if len(args.models) > 1 or len(speakers) > 1:
                raise PycodecError("--name goes with a single speaker")
        yield args.name, one_speaker(args.models[0], None)[0]
        return
    for path in args.models:
        try:
            if args.bank.exists() and path.samefile(args.bank):
                raise PycodecError(f"{path}: a bank cannot be added to itself")
            with open_speakers(path, ubm) as speakers:
                for name in speakers:
                    try:
                        yield name, speakers[name]
                    except (PycodecError, OSError) as error:
                        failures(error)
        except (PycodecError, OSError) as error:
            failures(error)


def _valid(
    given: Iterator[tuple[str, bytes]], ubm: Ubm, bank: Path, failures: Failures
) -> Iterator[tuple[str, bytes]]:
    for name, data in given:
        try:
            check_entry(bank, name, data, ubm)
        except PycodecError as error:
            failures(error)
        else:
            yield name, data


def _add(args: argparse.Namespace) -> int:
    ubm, failures = load_ubm(args), Failures()
    given = _given(args, ubm, failures)
    # A new bank is bound to its UBM, so none is made until some speaker has proved to be of that UBM.
    first = list(islice(given if args.bank.exists() else _valid(given, ubm, args.bank, failures), 1))
    added = total = 0
    if first or args.bank.exists():
        with Bank(args.bank, ubm, create=True) as bank:
            added, total = bank.add(chain(first, given), replace=args.force, complain=failures), len(bank)
    text = f"{args.bank}: {added:,} added, {len(failures.errors):,} failed, {total:,} in all"
    report(args, {"added": added, "speakers": total, "errors": failures.errors}, text)
    return failures.status


def _open(args: argparse.Namespace) -> Bank:
    return Bank(args.bank, load_ubm(args) if args.ubm else None)


def _remove(args: argparse.Namespace) -> int:
    failures, names = Failures(), set()
    with _open(args) as bank:
        for typed in args.names:
            try:
                names.add(existing_name(bank, typed, args.bank))
            except PycodecError as error:
                failures(error)
        bank.remove(*names)
        total = len(bank)
    text = f"{args.bank}: {len(names):,} removed, {total:,} left"
    report(args, {"removed": len(names), "speakers": total, "errors": failures.errors}, text)
    return failures.status


def _list(args: argparse.Namespace) -> int:
    with _open(args) as bank:
        if args.json:
            speakers = [{"name": name, "bytes": size} for name, size in bank.sizes()]
            report(args, {"ubm_id": f"{bank.ubm_id:08x}", "speakers": speakers}, "")
        else:
            for name in bank:
                print(name)
    return 0


def run(args: argparse.Namespace) -> int:
    status: int = args.perform(args)
    return status
