"""Speaker verification that fits on a smart card.

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pycodec.support.version import __version__ as __version__

__all__ = [
    "AudioError",
    "Bank",
    "CalibrationReport",
    "Candidate",
    "Decision",
    "Enrolled",
    "Enroller",
    "FormatError",
    "FrontEnd",
    "Gmm",
    "Identification",
    "Identifier",
    "LimitError",
    "Listener",
    "OtherVoiceError",
    "PycodecError",
    "RawAudio",
    "Scorer",
    "Scores",
    "TooLittleSpeechError",
    "Ubm",
    "UncalibratedError",
    "Utterance",
    "Verifier",
    "WrongUbmError",
    "adapt",
    "calibrate",
    "compare",
    "decode",
    "encode",
    "enroll",
    "identify",
    "train",
    "verify",
]

_HOMES = {
    "AudioError": "errors",
    "Bank": "store.bank",
    "CalibrationReport": "training.checked_calibration",
    "Candidate": "pipeline.identification",
    "Decision": "pipeline.verification",
    "Enrolled": "pipeline.enrolment",
    "Enroller": "api.enrolment",
    "FormatError": "errors",
    "FrontEnd": "model.frontend",
    "Gmm": "model.gmm",
    "Identification": "pipeline.identification",
    "Identifier": "pipeline.identification",
    "LimitError": "errors",
    "OtherVoiceError": "errors",
    "Listener": "pipeline.listening",
    "PycodecError": "errors",
    "RawAudio": "corpus.sources",
    "Scorer": "pipeline.scorer",
    "Scores": "pipeline.scorer",
    "TooLittleSpeechError": "errors",
    "Ubm": "api.ubm",
    "UncalibratedError": "errors",
    "Utterance": "pipeline.listening",
    "Verifier": "pipeline.verification",
    "WrongUbmError": "errors",
    "adapt": "model.adaptation",
    "calibrate": "api.calibration",
    "compare": "pipeline.comparison",
    "decode": "api.coding",
    "encode": "api.coding",
    "enroll": "api.enrolment",
    "identify": "pipeline.identification",
    "train": "api.training",
    "verify": "pipeline.verification",
}

if TYPE_CHECKING:
    from pycodec.api.calibration import calibrate
    from pycodec.api.coding import decode, encode
    from pycodec.api.enrolment import Enroller, enroll
    from pycodec.api.training import train
    from pycodec.api.ubm import Ubm
    from pycodec.corpus.sources import RawAudio
    from pycodec.errors import (
        AudioError,
        FormatError,
        LimitError,
        OtherVoiceError,
        PycodecError,
        TooLittleSpeechError,
        UncalibratedError,
        WrongUbmError,
    )
    from pycodec.model.adaptation import adapt
    from pycodec.model.frontend import FrontEnd
    from pycodec.model.gmm import Gmm
    from pycodec.pipeline.comparison import compare
    from pycodec.pipeline.enrolment import Enrolled
    from pycodec.pipeline.identification import Candidate, Identification, Identifier, identify
    from pycodec.pipeline.listening import Listener, Utterance
    from pycodec.pipeline.scorer import Scorer, Scores
    from pycodec.pipeline.verification import Decision, Verifier, verify
    from pycodec.store.bank import Bank
    from pycodec.training.checked_calibration import CalibrationReport
else:
    # Type checkers must not see this, or they would accept any name.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'pycodec' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"pycodec.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
