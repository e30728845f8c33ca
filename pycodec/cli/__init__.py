"""The `pycodec` command. Each verb is a module with `configure(parser)` and `run(args)`.

Only the verb in use is imported, because start-up is most of a short command's time.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from pycodec.cli.remedies import explain
from pycodec.errors import PycodecError, require
from pycodec.support.files import same_file
from pycodec.support.version import PLATFORMS, __version__

VERBS = {
    "demo": "enrol, compress and verify the bundled clips",
    "train": "train a background model (UBM)",
    "enroll": "make a speaker model from speech",
    "verify": "accept or reject a recording as a speaker's",
    "compare": "say whether two recordings are of one person",
    "identify": "find who speaks among a bank's speakers",
    "listen": "name the speaker of each utterance in a file or a live stream",
    "encode": "compress a model",
    "decode": "expand a speaker file",
    "convert": "convert a UBM to or from another toolkit's format",
    "info": "describe a file",
    "score": "score a list of trials",
    "eval": "measure error rates from scores",
    "calibrate": "refit a UBM's scores and thresholds on your own trials",
    "sweep": "measure error against size over codec settings",
    "bank": "add, remove, list, check, back up and export a bank's speakers",
    "image": "lay a UBM and speakers out for flash memory",
    "flash": "write an image to a device",
    "sign": "sign a speaker, a removal or an image, as an update for a device",
    "card": "store a speaker on a smart card, read one back, or have the card verify a voice",
    "sdk": "write the C library and its build files to a folder",
}
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pycodec",
        description="Speaker verification that fits on a smart card.",
        epilog=f"Start with: pycodec demo. {PLATFORMS}",
    )
    parser.add_argument("--version", action="version", version=f"pycodec {__version__}")
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True)
    for name, summary in VERBS.items():
        verb = verbs.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if argv and argv[0] == name:
            require(sys.platform != "win32", PLATFORMS)
            module = import_module(f"pycodec.cli.{name}")
            verb.description = module.__doc__
            verb.set_defaults(run=module.run)
            module.configure(verb)
    return parser.parse_args(argv)


def _protect_inputs(args: argparse.Namespace) -> None:
    """Not even --force lets an output replace an input, unless the verb names it in `updates`."""
    output = getattr(args, "output", None)
    if output is None or output.is_dir():
        return
    for name, value in vars(args).items():
        for path in value if isinstance(value, list) else [value]:
            given = isinstance(path, os.PathLike) and name not in ("output", getattr(args, "updates", ""))
            if given and same_file(path, output):
                raise PycodecError(f"{output}: is also an input of this command; choose another output")


def complain(error: BaseException) -> None:
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    else:
        message = explain(error)
    # With nowhere to say it, the exit status must still tell an error from a rejection.
    with suppress(OSError):
        print(f"pycodec: error: {message}", file=sys.stderr)


def _set_up_process() -> None:
    # Work is split over cores by chunk; BLAS threads would only compete with that.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A service may start the command with a stream closed, and read only its exit status.
    for stream in "stdout", "stderr":
        if getattr(sys, stream) is None:
            setattr(sys, stream, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace"))
    # A speaker's name must not end the command on a terminal that lacks its script.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding, as for Ctrl-C, removes any half-written output.
    for stop in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, stop)) == signal.SIG_DFL:
            signal.signal(getattr(signal, stop), signal.default_int_handler)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _set_up_process()
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        _protect_inputs(args)
        status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        pass
    except (PycodecError, OSError) as error:
        complain(error)
    except MemoryError:
        complain(PycodecError("out of memory"))
    except KeyboardInterrupt:
        print("pycodec: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    except Exception as error:
        # Python's own exit status would be 1, which `verify` uses for a rejection.
        if argv is not None or sys.flags.dev_mode:
            raise
        complain(PycodecError(f"a fault in pycodec: {error!r}; set PYTHONDEVMODE=1 to see where"))
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            # Python would try again as it exits, and end with a traceback and another status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return EXIT_ERROR
