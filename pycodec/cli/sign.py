"""Sign a speaker, a removal or a whole image, as an update that a device takes once.

The key is an ECDSA P-256 private key in PEM. For an encrypted one, the passphrase is asked for, or read from
standard input. Give each update a higher counter than the last.

example:
  pycodec sign alice.spk --key owner.pem --counter 1 -o alice.update
  pycodec sign --remove alice --key owner.pem --counter 2 -o no-alice.update
"""

import argparse
from pathlib import Path

from pycodec.cli.output import add_json, add_output, report
from pycodec.cli.secret import ask_secret
from pycodec.device.image import is_image, read_image
from pycodec.device.update import Action, Update, load_key, public_key
from pycodec.errors import PycodecError, naming
from pycodec.support.files import check_output, read_model_file, write_atomically
from pycodec.support.names import name_of_stem

_EFFECTS = {
    Action.PUT: "adds or replaces {name!r}",
    Action.REMOVE: "removes {name!r}",
    Action.IMAGE: "replaces the whole image",
}


def configure(parser: argparse.ArgumentParser) -> None:
    change = parser.add_mutually_exclusive_group(required=True)
    change.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="a .spk file, or an image in any format"
    )
    change.add_argument("--remove", metavar="NAME", help="the speaker that the device is to forget")
    parser.add_argument("--name", help="the speaker's name on the device (default: the file's)")
    parser.add_argument("--key", type=Path, required=True, metavar="PEM", help="the private key")
    parser.add_argument(
        "--counter", type=int, required=True, metavar="N", help="above that of every earlier update"
    )
    add_output(parser, "the update")
    add_json(parser)


def _update(args: argparse.Namespace) -> Update:
    is_speaker = args.file is not None and not is_image(args.file)
    if args.name is not None and not is_speaker:
        raise PycodecError("--name goes only with a speaker file")
    if args.file is None:
        return Update.remove(args.remove)
    with naming(args.file):
        if not is_speaker:
            image, _ = read_image(args.file)
            return Update.image(image)
        name = name_of_stem(args.file.stem) if args.name is None else args.name
        return Update.put(name, read_model_file(args.file))


def run(args: argparse.Namespace) -> int:
    check_output(args.output, args.force)
    update = _update(args)
    with naming(args.key):
        key = load_key(read_model_file(args.key), lambda: ask_secret("Passphrase").encode())
    data = update.signed(key, args.counter)
    write_atomically(args.output, data, private=True)
    facts = {
        "action": update.action.name.lower(),
        "name": update.name or None,
        "counter": args.counter,
        "bytes": len(data),
        "public_key": public_key(key).hex(),
    }
    effect = _EFFECTS[update.action].format(name=update.name)
    text = f"Wrote {len(data):,} bytes to {args.output}. Update {args.counter} {effect}."
    report(args, facts, f"{text}\nThe device needs the public key {facts['public_key']}")
    return 0
