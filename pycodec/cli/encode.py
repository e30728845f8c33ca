"""Compress a model of pycodec's or another toolkit's, a folder of them, or a speech recogniser's.

examples:
  pycodec encode alice.gmm --ubm world.gmm -o alice.spk --bits 3 --max-components 768
  pycodec encode models/ --ubm final.dubm -o small/ --bytes 512
  pycodec encode en-us/ -o en-us.pcam --bits 6
"""

import argparse
from itertools import chain, islice
from pathlib import Path

from pycodec.cli import options
from pycodec.cli.output import add_json, add_output, output_folder, report
from pycodec.codec.speaker import Codec
from pycodec.errors import PycodecError, WrongUbmError, naming
from pycodec.interop import acoustic
from pycodec.interop.models import detect_format
from pycodec.model.ubm import Ubm
from pycodec.store.bank import is_bank
from pycodec.store.collection import SUFFIX, protect_speakers
from pycodec.store.models import StoredModel, is_folder_of_models, stored_models
from pycodec.support.files import check_output, named_path, write_atomically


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


def _encoded(stored: StoredModel, codec: Codec, ubm: Ubm) -> bytes:
    with naming(stored.label):
        try:
            return codec.encode(stored.model, ubm, stored.enrolment)
        except WrongUbmError as error:
            raise WrongUbmError(f"{error}; pass the model's own with --ubm") from None


def run(args: argparse.Namespace) -> int:
    codec = options.codec_of(args)
    if acoustic.is_acoustic_model(args.model):
        if codec != Codec(bits=codec.bits):
            raise PycodecError(f"{args.model}: is a recogniser's acoustic model, which takes only --bits")
        return _save_one(args, acoustic.encode_acoustic(args.model, bits=codec.bits or acoustic.DEFAULT_BITS))

    ubm, failures, several = options.load_ubm(args), options.Failures(), is_folder_of_models(args.model)
    models = stored_models(args.model, ubm, failures if several else None)
    first = list(islice(models, 2))
    if not first and not several:
        raise PycodecError(f"{args.model}: holds no speakers")
    # A bank or StatServer fills a folder even with one speaker, since a lone file would lose the name.
    is_lone = not several and len(first) == 1
    if is_lone and (args.output.suffix.lower() == SUFFIX or not _holds_names(args.model)):
        return _save_one(args, _encoded(first[0], codec, ubm))

    output_folder(args.output)
    sizes: dict[str, int] = {}
    for stored in chain(first, models):
        try:
            with naming(stored.label):
                if stored.name in sizes:
                    raise PycodecError(f"another model is also called {stored.name!r}")
                path = named_path(args.output, stored.name, SUFFIX)
                protect_speakers(args.model, path)
                check_output(path, args.force)
            data = _encoded(stored, codec, ubm)
        except PycodecError as error:
            failures(error)
            continue
        write_atomically(path, data, private=True)
        sizes[stored.name] = len(data)
    total = sum(sizes.values())
    text = f"{args.output}: {len(sizes):,} speakers in {total:,} bytes, {len(failures.errors):,} failed"
    report(args, {"speakers": sizes, "errors": failures.errors}, text)
    return failures.status
