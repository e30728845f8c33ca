"""The C core's status codes, as exceptions."""

from pycodec import errors
from pycodec._gmmc import lib

_FAULTS: dict[int, tuple[type[errors.PycodecError], str]] = {
    lib.GMMC_WRONG_KIND: (errors.FormatError, "not a pycodec {} file"),
    lib.GMMC_NEWER_VERSION: (errors.FormatError, "this {} file has a newer format version; upgrade pycodec"),
    lib.GMMC_DAMAGED: (errors.FormatError, "damaged {} file: it is cut short or its checksum does not match"),
    lib.GMMC_INVALID: (errors.FormatError, "invalid {} file: it breaks the format's rules or limits"),
    lib.GMMC_WRONG_UBM: (errors.WrongUbmError, "this {} was made with another UBM"),
    lib.GMMC_UNSUPPORTED: (errors.FormatError, "this {} file is of a kind that the integer core cannot use"),
    lib.GMMC_TOO_LITTLE_SPEECH: (errors.TooLittleSpeechError, "too little speech: {}"),
    lib.GMMC_OTHER_VOICE: (
        errors.OtherVoiceError,
        "the speech does not pass as this {}, so it was not added",
    ),
    lib.GMMC_NOT_SPEECH: (
        errors.TooLittleSpeechError,
        "not speech: the sound is unlike a voice",
    ),
}


def check(status: int, subject: str = "") -> None:
    if status == lib.GMMC_NO_ROOM:
        raise MemoryError
    if status != lib.GMMC_OK:
        kind, message = _FAULTS[status]
        error = kind(message.format(subject))
        error.status = status
        if status == lib.GMMC_WRONG_UBM:
            error.remedy = errors.Remedy.NAME_THE_UBM
        raise error
