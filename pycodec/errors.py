"""The exceptions that bad input raises. Each message names the cause, and the file where there is one."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from importlib import import_module
from types import ModuleType
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Remedy(Enum):
    """A setting that would get past an error. Messages name no flags; the command adds its own for these."""

    CALIBRATE = auto()
    CHOOSE_A_CHANNEL = auto()
    CHOOSE_A_READER = auto()
    CHOOSE_A_SPEAKER = auto()
    COMPRESS = auto()
    COMPRESS_WHOLE = auto()
    ENROL_AGAIN = auto()
    ERASE = auto()
    GIVE_AN_ADDRESS = auto()
    GIVE_THE_PIN = auto()
    GUARD_OR_PUBLISH = auto()
    GUARD_THE_FILE = auto()
    LEAVE_ROOM = auto()
    MATCH_THE_SECTOR = auto()
    NAME_A_DEBUGGER = auto()
    NAME_THE_TRIALS = auto()
    NAME_THE_UBM = auto()
    ONE_PERSON = auto()
    OVERWRITE_FLASH = auto()
    REPLACE = auto()
    RUN_COMMANDS = auto()
    STATE_THE_FORMAT = auto()
    USE_ANOTHER_FILE = auto()
    USE_BITS = auto()
    USE_PROXY = auto()


class PycodecError(ValueError):
    """Base class. `status` holds the C core's status code when the core found the fault."""

    status: int | None = None
    remedy_path = ""  # the file that the remedy needs, if any

    def __init__(self, *args: object, remedy: Remedy | None = None) -> None:
        super().__init__(*args)
        self.remedy = remedy


class FormatError(PycodecError):
    """A file is damaged, of another kind, or of a newer format version."""


class WrongUbmError(PycodecError):
    """A speaker model was made with another UBM."""


class UncalibratedError(PycodecError):
    """A decision was asked of a UBM that has no calibration, and no threshold was given."""


class LimitError(PycodecError):
    """Input is past one of the limits in `pycodec.support.limits`."""


class AudioError(PycodecError):
    """Audio or features cannot be used."""


class TooLittleSpeechError(AudioError):
    """A recording holds too little speech to enrol or score."""


class OtherVoiceError(AudioError):
    """Speech is of another person than the speaker, or the recordings, that it would be added to."""


# What one bad file in a batch raises, and the function that is told of it while the rest are finished.
Failure = PycodecError | OSError
Complain = Callable[[Failure], None]


def give_up(error: Failure) -> None:
    """The `Complain` for work that stops at its first failure."""
    raise error


def warn_or_raise(error: Failure) -> None:
    """The `Complain` for work that can do without a recording that holds no speech."""
    if not isinstance(error, TooLittleSpeechError):
        raise error
    warnings.warn(str(error), stacklevel=2)


def attempt(work: Callable[[Item], Result], item: Item) -> Result | Failure:
    """A failure comes back as a value, which a worker can send home with the other items' results."""
    try:
        return work(item)
    except (PycodecError, OSError) as error:
        return error


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise PycodecError(rule)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Prefix the message of any PycodecError raised inside with the file or speaker it concerns."""
    try:
        yield
    except PycodecError as error:
        if not str(error).startswith(f"{source}:"):
            error.args = (f"{source}: {error}",)
        raise


def optional_module(name: str, extra: str) -> ModuleType:
    """Import a module that an optional extra provides."""
    try:
        return import_module(name)
    except ImportError as error:
        raise PycodecError(
            f"this needs {name}, which comes with pycodec's '{extra}' extra: pip install '.[{extra}]'"
        ) from error
