"""Expand a speaker file, or a compressed acoustic model. The output's suffix picks its format.

examples:
  pycodec decode alice.spk -o alice.npz
  pycodec decode alice.spk --ubm final.dubm -o alice.mdl --format kaldi
  pycodec decode models/ -o speakers.h5 --format sidekit-statserver
"""

import argparse
from pathlib import Path

from pycodec.cli.options import add_ubm, load_ubm, warn
from pycodec.cli.output import add_json, add_output, report
from pycodec.codec.speaker import decode, enrolment_of
from pycodec.errors import naming
from pycodec.interop import acoustic, npz
from pycodec.interop.models import FORMATS, output_format, write_model, write_models
from pycodec.model.gmm import Gmm
from pycodec.store.bank_file import is_bank
from pycodec.store.collection import existing_name, label, one_speaker, open_speakers, protect_speakers
from pycodec.support.files import Kept, check_output, read_model_file, starts_with, write_atomically


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, metavar="NAME", help=f"one of: {', '.join(FORMATS)}")


def check_model_output(args: argparse.Namespace, kind: Kept | None = None) -> None:
    """A Sphinx model is a folder, whose writer takes only an empty one."""
    if not args.output.is_dir():
        check_output(args.output, args.force, kind)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .spk or .pcam file, or a bank or folder")
    parser.add_argument("--name", help="which speaker of a bank or folder; a StatServer can take them all")
    add_output(parser, "the model to write")
    for add in (add_format, add_ubm, add_json):
        add(parser)


def _decode_acoustic(args: argparse.Namespace) -> None:
    with naming(args.file):
        acoustic.decode_acoustic(read_model_file(args.file), args.output)


def _decode_one(args: argparse.Namespace, format: str) -> None:
    data, place, ubm = one_speaker(args.file, args.name, args.ubm)
    with naming(place):
        model = decode(data, ubm)
    enrolment = enrolment_of(data, ubm)
    if format == "npz":
        write_atomically(args.output, npz.build(model, enrolment), private=True)
        return
    write_model(args.output, model, format, private=True)
    if enrolment.normalised:
        warn(f"{args.output}: holds only the Gaussians, so it is a plain model; .npz keeps the whole speaker")


def _decode_named(args: argparse.Namespace) -> dict[str, Gmm]:
    ubm = load_ubm(args, args.file)
    models = {}
    with open_speakers(args.file, ubm) as speakers:
        names = list(speakers) if args.name is None else [existing_name(speakers, args.name, args.file)]
        for name in names:
            with naming(label(speakers, name)):
                models[name] = decode(speakers[name], ubm)
    return models


def run(args: argparse.Namespace) -> int:
    check_model_output(args)
    protect_speakers(args.file, args.output)
    if not is_bank(args.file) and starts_with(args.file, acoustic.MAGIC):
        _decode_acoustic(args)
        report(args, {"output": str(args.output)}, f"{args.output}: the acoustic model, restored")
        return 0
    format = output_format(args.output, args.format)
    if format == "sidekit-statserver":
        models = _decode_named(args)
        write_models(args.output, models, private=True)
        count = len(models)
    else:
        _decode_one(args, format)
        count = 1
    facts = {"output": str(args.output), "format": format, "speakers": count}
    report(args, facts, f"{args.output}: {format}")
    return 0
