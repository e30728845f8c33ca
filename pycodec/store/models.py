"""Speaker models as Gmms, from a file, folder or bank, in pycodec's format or any other toolkit's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pycodec.codec import speaker
from pycodec.errors import Complain, PycodecError, give_up, naming
from pycodec.format import layouts
from pycodec.format.header import Enrolment
from pycodec.interop import npz
from pycodec.interop.models import MODEL_SUFFIXES, detect_format, iter_models
from pycodec.model.gmm import Gmm
from pycodec.model.ubm import Ubm
from pycodec.store.bank_file import is_bank
from pycodec.store.collection import SUFFIX, SharedUbm, label, open_speakers, readable_speakers, shared_ubm
from pycodec.support.files import read_model_file, starts_with, visible_files


@dataclass(frozen=True)
class StoredModel:
    name: str
    label: str
    model: Gmm
    # Another toolkit's file says nothing of these.
    enrolment: Enrolment | None = None
    ubm: Ubm | None = None


def is_folder_of_models(path: Path) -> bool:
    """A Sphinx model is a folder too."""
    return path.is_dir() and not detect_format(path)


def _is_ours(path: Path) -> bool:
    if path.suffix.lower() == SUFFIX or is_bank(path):
        return True
    return starts_with(path, layouts.SPEAKER_MAGIC) and not detect_format(path)


def _ours(path: Path, shared: SharedUbm, prefix: str, complain: Complain) -> Iterator[StoredModel]:
    with open_speakers(path, shared.ubm) as speakers:
        for name, data in readable_speakers(speakers, complain):
            place = label(speakers, name)
            try:
                shared.check_member(data, place)
                with naming(place):
                    model = speaker.decode(data, shared.ubm)
            except PycodecError as error:
                complain(error)
            else:
                yield StoredModel(
                    prefix + name, place, model, speaker.enrolment_of(data, shared.ubm), shared.ubm
                )


def _enrolment_in(path: Path) -> Enrolment | None:
    if detect_format(path) != "npz":
        return None
    with naming(path):
        return npz.parse_enrolment(read_model_file(path))


def _in_file(path: Path, shared: SharedUbm, prefix: str, complain: Complain) -> Iterator[StoredModel]:
    if _is_ours(path):
        yield from _ours(path, shared, prefix, complain)
        return
    enrolment = _enrolment_in(path)
    for name, model in iter_models(path, shared.ubm):
        place = str(path) if name == path.stem else f"{path} ({name})"
        yield StoredModel(prefix + name, place, model, enrolment)


def _is_model_file(file: Path) -> bool:
    suffix = file.suffix.lower()
    # Most text files are notes, so only their content can tell.
    if suffix != ".txt" and suffix in (SUFFIX, *MODEL_SUFFIXES):
        return True
    return file.is_file() and detect_format(file) is not None


def stored_models(path: Path, ubm: Ubm | None, complain: Complain | None = None) -> Iterator[StoredModel]:
    """With no `ubm`, the speakers' own is used. With `complain`, an unreadable model is passed over."""
    complain = complain or give_up
    shared = shared_ubm([path], ubm)
    if not is_folder_of_models(path):
        yield from _in_file(path, shared, "", complain)
        return
    found = False
    for file in visible_files(path):
        try:
            if _is_model_file(file):
                found = True
                prefix = "".join(f"{folder}/" for folder in file.relative_to(path).parts[:-1])
                yield from _in_file(file, shared, prefix, complain)
        except (PycodecError, OSError) as error:
            complain(error)
    if not found:
        raise PycodecError(f"{path}: holds no models")
