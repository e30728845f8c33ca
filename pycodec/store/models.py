"""Speaker models as Gmms, from a file, folder or bank, in pycodec's format or any other toolkit's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pycodec.codec import speaker
from pycodec.errors import Complain, PycodecError, naming
from pycodec.format import layouts
from pycodec.format.header import Enrolment, Header
from pycodec.interop.models import MODEL_SUFFIXES, detect_format, iter_models
from pycodec.model.gmm import Gmm
from pycodec.model.ubm import Ubm
from pycodec.store.bank import is_bank
from pycodec.store.collection import SUFFIX, label, open_speakers
from pycodec.support.files import starts_with, visible_files


@dataclass(frozen=True)
class StoredModel:
    name: str
    label: str
    model: Gmm
    enrolment: Enrolment | None = None


def is_folder_of_models(path: Path) -> bool:
    """A Sphinx model is a folder too."""
    return path.is_dir() and not detect_format(path)


def _is_ours(path: Path) -> bool:
    return (
        is_bank(path)
        or path.suffix.lower() == SUFFIX
        or (starts_with(path, layouts.SPEAKER_MAGIC) and not detect_format(path))
    )


def _in_file(path: Path, ubm: Ubm, prefix: str = "") -> Iterator[StoredModel]:
    if _is_ours(path):
        with open_speakers(path, ubm) as speakers:
            for name, data in speakers.items():
                with naming(place := label(speakers, name)):
                    model = speaker.decode(data, ubm)
                yield StoredModel(prefix + name, place, model, Header.read(data).enrolment)
        return
    for name, model in iter_models(path, ubm):
        yield StoredModel(prefix + name, str(path) if name == path.stem else f"{path} ({name})", model)


def stored_models(path: Path, ubm: Ubm, complain: Complain | None = None) -> Iterator[StoredModel]:
    """With `complain`, a file that cannot be read is reported to it and passed over."""
    if not is_folder_of_models(path):
        yield from _in_file(path, ubm)
        return
    suffixes, found = {SUFFIX, *MODEL_SUFFIXES} - {".txt"}, False
    for file in visible_files(path):
        try:
            if file.suffix.lower() in suffixes or (file.is_file() and detect_format(file)):
                found = True
                prefix = "".join(f"{part}/" for part in file.relative_to(path).parts[:-1])
                yield from _in_file(file, ubm, prefix)
        except (PycodecError, OSError) as error:
            if complain is None:
                raise
            complain(error)
    if not found:
        raise PycodecError(f"{path}: holds no models")
