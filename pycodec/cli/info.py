"""Describe a speaker file, UBM, bank or flash image, or another toolkit's model.

example:
  pycodec info alice.spk
"""

import argparse
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from pycodec.cli.options import add_ubm
from pycodec.cli.output import add_json, report, table
from pycodec.codec import speaker
from pycodec.device.image import describe_image, is_image
from pycodec.errors import naming
from pycodec.format import layouts
from pycodec.format.sections import Tag
from pycodec.interop import acoustic
from pycodec.interop.models import detect_format, iter_models
from pycodec.model.thresholds import is_calibrated, threshold_for
from pycodec.model.ubm import Ubm
from pycodec.store.bank import Bank
from pycodec.store.bank_file import is_bank
from pycodec.store.collection import SUFFIX
from pycodec.store.ubms import bundled_ubm_of, read_ubm
from pycodec.support.files import read_model_file, starts_with


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    add_ubm(parser)
    add_json(parser)


def _ubm_facts(ubm: Ubm) -> dict[str, object]:
    return {
        "kind": "ubm",
        "id": f"{ubm.id:08x}",
        "components": ubm.components,
        "dimensions": ubm.dimensions,
        "bytes": len(ubm.data),
        "device_bytes": None if Tag.FEATURE_MAPPING in ubm.sections else len(ubm.device_bytes()),
        "scoring": "integer" if ubm.fits_integers else "float",
        "threshold": threshold_for(ubm) if is_calibrated(ubm) else None,
        "sections": {tag: len(payload) for tag, payload in ubm.sections.items()},
        "frontend": ubm.frontend and asdict(ubm.frontend),
    }


def _speaker_facts(data: bytes, given: Ubm | None) -> Mapping[str, object]:
    bundled = bundled_ubm_of(data)
    if ubm := given or bundled:
        speaker.check(data, ubm)
    return speaker.describe(data) | {"bundled_ubm": bundled and f"{bundled.id:08x}"}


def _foreign_facts(path: Path, ubm: Ubm | None) -> Mapping[str, object]:
    format = detect_format(path)
    if acoustic.is_acoustic_model(path):
        return {"kind": "acoustic model", "format": format}
    if format == "sidekit-statserver" and not ubm:
        from pycodec.interop.sidekit import count_speakers

        return {"kind": "model", "format": format, "models": count_speakers(path)}
    shapes = [model.means.shape for _, model in iter_models(path, ubm)]
    components, dimensions = shapes[0]
    return {
        "kind": "model",
        "format": format,
        "models": len(shapes),
        "components": components,
        "dimensions": dimensions,
    }


def _facts(path: Path, ubm_path: Path | None) -> Mapping[str, object]:
    path.stat()
    ubm = read_ubm(ubm_path) if ubm_path else None
    if is_bank(path):
        with Bank(path, ubm) as bank:
            return bank.describe()
    if is_image(path):
        return describe_image(path)
    if starts_with(path, layouts.SPEAKER_MAGIC):
        return _speaker_facts(read_model_file(path), ubm)
    if starts_with(path, layouts.UBM_MAGIC) or path.suffix.lower() == ".ubm":
        return _ubm_facts(read_ubm(path))
    if starts_with(path, acoustic.MAGIC):
        return acoustic.describe_acoustic(read_model_file(path))
    if path.suffix.lower() == SUFFIX:
        return _speaker_facts(read_model_file(path), ubm)
    return _foreign_facts(path, ubm)


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {item}" for name, item in value.items())
    if isinstance(value, list):
        separator = "; " if value and isinstance(value[0], Mapping) else ", "
        return separator.join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.6g}"
    return "none" if value is None else str(value)


def run(args: argparse.Namespace) -> int:
    with naming(args.file):
        facts = _facts(args.file, args.ubm)
    report(args, facts, table([[name.replace("_", " "), _text(value)] for name, value in facts.items()]))
    return 0
