"""Store a speaker in an ISO 7816-4 file on a smart card, read it back, erase it, or verify a voice.

The file needs the card's PIN to be read, unless it is written with --public.
Needs the 'card' extra. Every write is verified by reading back. Without --reader, the readers are listed.

`verify` is for a card that matches voices itself. The exit status is 0 to accept, 1 to reject, 2 on an error.

example:
  pycodec card write alice.spk --reader ACR122 --pin
  pycodec card read -o alice.spk --reader ACR122 --pin
  pycodec card verify attempt.wav --reader ACR122
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.options import add_channel, add_ubm, audio_of, load_ubm
from pycodec.cli.output import add_json, add_output, report
from pycodec.cli.secret import ask_secret
from pycodec.device import pcsc
from pycodec.device.card import DEFAULT_FILE_ID, Card, Pin, check_storable
from pycodec.device.matching import attempt_message, match_on_card
from pycodec.errors import naming
from pycodec.support.files import check_output, read_model_file, write_atomically


def hexadecimal(text: str) -> bytes:
    return bytes.fromhex(text.lower().removeprefix("0x").replace(":", ""))


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    write = actions.add_parser("write", help="store a speaker file")
    write.add_argument("model", type=Path, metavar="MODEL", help="a .spk file")
    write.add_argument("--force", action="store_true", help="replace what the card's file holds")
    write.add_argument("--public", action="store_true", help="allow a file that anyone can read")
    read = actions.add_parser("read", help="copy the stored speaker to a file")
    add_output(read, "the .spk file")
    erase = actions.add_parser("erase", help="overwrite the stored speaker, and delete its file")
    erase.add_argument("--force", action="store_true", help="even if the file holds something else")
    write.set_defaults(action=_write)
    read.set_defaults(action=_read)
    erase.set_defaults(action=_erase)
    verify = actions.add_parser("verify", help="ask the card whether a recording is its holder's")
    verify.add_argument("audio", type=Path, metavar="AUDIO", help="an audio file")
    add_ubm(verify)
    add_channel(verify)
    for action in write, read, erase, verify:
        _add_card_options(action)
        add_json(action)
    for action in write, read, erase:
        _add_file_options(action)


def _add_card_options(action: argparse.ArgumentParser) -> None:
    action.add_argument("--reader", metavar="NAME", help="the reader's name, or a part that no other has")
    action.add_argument("--aid", type=hexadecimal, metavar="HEX", help="the card's application to select")


def _add_file_options(action: argparse.ArgumentParser) -> None:
    action.add_argument(
        "--file-id",
        type=hexadecimal,
        default=f"{DEFAULT_FILE_ID:04X}",
        metavar="HEX",
        help="the file on the card (default %(default)s)",
    )
    action.add_argument("--pin", action="store_true", help="ask for a PIN, or read it from standard input")
    action.add_argument(
        "--pin-reference", type=hexadecimal, default="01", metavar="HEX", help="which PIN (default 01)"
    )


def _ask_for_pin(args: argparse.Namespace) -> Pin:
    return Pin(ask_secret("PIN"), int.from_bytes(args.pin_reference, "big"))


@contextmanager
def _card(args: argparse.Namespace) -> Iterator[Card]:
    with pcsc.connected(args.reader) as link:
        pin = _ask_for_pin(args) if args.pin else None
        yield Card(link, int.from_bytes(args.file_id, "big"), args.aid, pin)


def _write(args: argparse.Namespace, file_id: str) -> tuple[dict[str, object], str]:
    data = read_model_file(args.model)
    with naming(args.model):
        check_storable(data)
    with _card(args) as card:
        card.write(data, force=args.force, public=args.public)
    access = "It may be public" if args.public else "Reading it needs the PIN"
    facts: dict[str, object] = {"bytes": len(data), "verified": True, "public": args.public}
    return facts, f"Wrote {len(data):,} bytes to file {file_id}: verified. {access}."


def _read(args: argparse.Namespace, file_id: str) -> tuple[dict[str, object], str]:
    check_output(args.output, args.force)
    with _card(args) as card:
        data = card.read()
    write_atomically(args.output, data, private=True)
    return {"bytes": len(data)}, f"Read {len(data):,} bytes from file {file_id} into {args.output}."


def _erase(args: argparse.Namespace, file_id: str) -> tuple[dict[str, object], str]:
    with _card(args) as card:
        deleted = card.erase(force=args.force)
    fate = "deleted" if deleted else "the card does not let it be deleted"
    return {"deleted": deleted, "verified": True}, f"File {file_id} is overwritten with zeros, and {fate}."


def _verify(args: argparse.Namespace) -> int:
    # The recording is heard first, so that one without speech costs no try.
    attempt = attempt_message(load_ubm(args), audio_of(args, args.audio), args.channel)
    with pcsc.connected(args.reader) as link:
        answer = match_on_card(link, attempt, args.aid)
    text = "accept" if answer.accepted else f"reject; tries left: {answer.tries_left}"
    report(args, asdict(answer), text)
    return 0 if answer.accepted else 1


def run(args: argparse.Namespace) -> int:
    if "audio" in args:
        return _verify(args)
    file_id = args.file_id.hex().upper()
    facts, text = args.action(args, file_id)
    report(args, {"file_id": file_id} | facts, text)
    return 0
