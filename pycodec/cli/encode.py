"""Compress a model of pycodec's or another toolkit's, a folder of them, or a speech recogniser's.

examples:
  pycodec encode alice.gmm --ubm world.gmm -o alice.spk --bits 3 --max-components 768
  pycodec encode models/ --ubm final.dubm -o small/ --bytes 512
  pycodec encode en-us/ -o en-us.pcam --bits 6
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice
from pathlib import Path

from pycodec.cli import options
from pycodec.cli.output import add_json, add_output, output_folder, report
from pycodec.codec.speaker import Codec
from pycodec.errors import PycodecError, WrongUbmError, naming
from pycodec.interop import acoustic
from pycodec.interop.models import detect_format
from pycodec.model.ubm import Ubm
from pycodec.store.bank_file import is_bank
from pycodec.store.collection import SUFFIX, protect_speakers
from pycodec.store.models import StoredModel, is_folder_of_models, stored_models
from pycodec.store.ubms import read_ubm, ubm_of_model
from pycodec.support.files import check_output, write_atomically
from pycodec.support.names import named_output, named_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file, or a folder or bank of them")
    add_output(parser, "the .spk file, or a folder if there are several models")
    for add in (options.add_codec, options.add_ubm, add_json):
        add(parser)


def _save_one(args: argparse.Namespace, data: bytes) -> int:
    check_output(args.output, args.force)
    write_atomically(args.output, data, private=True)
    report(args, {"output": str(args.output), "bytes": len(data)}, f"{args.output}: {len(data):,} bytes")
    return 0


def _holds_names(path: Path) -> bool:
    return is_bank(path) or detect_format(path) == "sidekit-statserver"


def _encoded(stored: StoredModel, codec: Codec, given: Ubm | None) -> bytes:
    ubm = given or stored.ubm or ubm_of_model(stored.model)
    with naming(stored.label):
        try:
            return codec.encode(stored.model, ubm, stored.enrolment)
        except WrongUbmError as error:
            raise WrongUbmError(f"{error}; pass the model's own with --ubm") from None


def _encode_acoustic(args: argparse.Namespace, codec: Codec) -> bytes:
    if codec != Codec(bits=codec.bits):
        raise PycodecError(f"{args.model}: is a recogniser's acoustic model, which takes only --bits")
    return acoustic.encode_acoustic(args.model, bits=codec.bits or acoustic.DEFAULT_BITS)


def _fill_folder(
    args: argparse.Namespace,
    models: Iterable[StoredModel],
    encode: Callable[[StoredModel], bytes],
    failures: options.Failures,
) -> int:
    output_folder(args.output)
    sizes: dict[str, int] = {}
    for stored in models:
        try:
            with naming(stored.label):
                if stored.name in sizes:
                    raise PycodecError(f"another model is also called {stored.name!r}")
                protect_speakers(args.model, named_path(args.output, stored.name, SUFFIX))
                path = named_output(args.output, stored.name, SUFFIX, args.force)
            data = encode(stored)
        except (PycodecError, OSError) as error:
            failures(error)
            continue
        write_atomically(path, data, private=True)
        sizes[stored.name] = len(data)
    total = sum(sizes.values())
    text = f"{args.output}: {len(sizes):,} speakers in {total:,} bytes, {len(failures.errors):,} failed"
    report(args, {"speakers": sizes, "errors": failures.errors}, text)
    return failures.status


def run(args: argparse.Namespace) -> int:
    codec = options.codec_of(args)
    if not is_bank(args.model) and acoustic.is_acoustic_model(args.model):
        return _save_one(args, _encode_acoustic(args, codec))

    given = read_ubm(args.ubm) if args.ubm else None
    encode = partial(_encoded, codec=codec, given=given)
    failures = options.Failures()
    fills_folder = is_folder_of_models(args.model) or (
        # A lone file would lose the name that a bank or StatServer gives its one speaker.
        _holds_names(args.model) and args.output.suffix.lower() != SUFFIX
    )
    models = stored_models(args.model, given, failures if fills_folder else None)
    first = list(islice(models, 2))
    if not first and not failures.errors:
        raise PycodecError(f"{args.model}: holds no speakers")
    if len(first) == 1 and not fills_folder:
        return _save_one(args, encode(first[0]))
    return _fill_folder(args, chain(first, models), encode, failures)
