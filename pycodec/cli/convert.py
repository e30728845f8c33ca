"""Convert a UBM to or from another toolkit's format. The output's suffix picks its format.

An imported UBM has no front end, so it takes features. Its priors for the compact codec are derived from its
own Gaussians, or fitted to existing models with --priors-from.

examples:
  pycodec convert final.dubm -o final.ubm --priors-from models/
  pycodec convert mine.ubm -o world.xml
"""

import argparse
from pathlib import Path

from pycodec.cli.decode import add_format, check_model_output
from pycodec.cli.output import add_json, add_output, report
from pycodec.errors import PycodecError, naming
from pycodec.format.sections import Tag
from pycodec.interop.models import output_format, write_model
from pycodec.model.priors import priors_from_models
from pycodec.store.models import stored_models
from pycodec.store.ubms import check_keeps_priors, read_ubm
from pycodec.support.files import Kept, write_atomically


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, metavar="IN", help="a .ubm file, another toolkit's UBM, or a bank"
    )
    add_output(parser, "a .ubm file, or another toolkit's")
    parser.add_argument(
        "--priors-from", type=Path, metavar="MODELS", help="fit the compact codec to these adapted models"
    )
    add_format(parser)
    add_json(parser)
    parser.set_defaults(updates="source")


def run(args: argparse.Namespace) -> int:
    ours = args.format is None and args.output.suffix.lower() == ".ubm"
    check_model_output(args, Kept.UBM if ours else None)
    format = "pycodec" if ours else output_format(args.output, args.format)
    if args.priors_from and not ours:
        raise PycodecError(f"{args.output}: only a .ubm file can hold priors")
    ubm = read_ubm(args.source)
    if args.priors_from:
        with naming(args.priors_from):
            models = (stored.model for stored in stored_models(args.priors_from, ubm))
            ubm = ubm.with_section(Tag.PRIORS, priors_from_models(ubm, models))
    if ours:
        check_keeps_priors(args.output, ubm)
        write_atomically(args.output, ubm.data)
    else:
        write_model(args.output, ubm, format)
    facts = {
        "output": str(args.output),
        "format": format,
        "components": ubm.components,
        "dimensions": ubm.dimensions,
    }
    report(args, facts, f"{args.output}: {format}, {ubm.components} Gaussians of {ubm.dimensions} dimensions")
    return 0
