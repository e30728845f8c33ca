"""Write the freestanding C library to a folder, with examples and build files.

The folder serves CMake, ESP-IDF, Arduino, the Pico SDK, PlatformIO and Zephyr as it is.

example:
  pycodec sdk firmware/lib/gmmc
"""

import argparse
from pathlib import Path

from pycodec.cli.output import add_json, report
from pycodec.device.sdk import write_sdk


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    parser.add_argument("--force", action="store_true", help="replace the library's files; others are kept")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    files = write_sdk(args.folder, force=args.force)
    text = f"Wrote {len(files)} files to {args.folder}. Start with {args.folder / 'README.md'}."
    report(args, {"folder": str(args.folder), "files": [str(path) for path in files]}, text)
    return 0
