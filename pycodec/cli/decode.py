"""Expand a speaker file, or a compressed acoustic model. The output's suffix picks its format.

examples:
  pycodec decode alice.spk -o alice.npz
  pycodec decode alice.spk --ubm final.dubm -o alice.mdl --format kaldi
  pycodec decode models/ -o speakers.h5 --format sidekit-statserver
"""

import argparse
from pathlib import Path

from pycodec.cli.options import add_ubm, load_ubm
from pycodec.cli.output import add_json, add_output, report
from pycodec.codec.speaker import decode
from pycodec.errors import naming
from pycodec.interop import acoustic
from pycodec.interop.models import FORMATS, output_format, write_model, write_models
from pycodec.store.collection import existing_name, label, one_speaker, open_speakers, protect_speakers
from pycodec.support.files import check_output, read_model_file, starts_with


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, metavar="NAME", help=f"one of: {', '.join(FORMATS)}")


def check_model_output(args: argparse.Namespace) -> None:
    """A Sphinx model is a folder, whose writer takes only an empty one."""
    if not args.output.is_dir():
        check_output(args.output, args.force)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .spk or .pcam file, or a bank or folder")
    parser.add_argument("--name", help="which speaker of a bank or folder; a StatServer can take them all")
    add_output(parser, "the model to write")
    for add in (add_format, add_ubm, add_json):
        add(parser)


def run(args: argparse.Namespace) -> int:
    check_model_output(args)
    protect_speakers(args.file, args.output)
    if starts_with(args.file, acoustic.MAGIC):
        with naming(args.file):
            acoustic.decode_acoustic(read_model_file(args.file), args.output)
        report(args, {"output": str(args.output)}, f"{args.output}: the acoustic model, restored")
        return 0
    format, ubm, models = output_format(args.output, args.format), load_ubm(args), {}
    if format == "sidekit-statserver":
        with open_speakers(args.file, ubm) as speakers:
            for name in speakers if args.name is None else [existing_name(speakers, args.name, args.file)]:
                with naming(label(speakers, name)):
                    models[name] = decode(speakers[name], ubm)
        write_models(args.output, models, private=True)
    else:
        data, place = one_speaker(args.file, args.name)
        with naming(place):
            models[place] = decode(data, ubm)
        write_model(args.output, models[place], format, private=True)
    facts = {"output": str(args.output), "format": format, "speakers": len(models)}
    report(args, facts, f"{args.output}: {format}")
    return 0
