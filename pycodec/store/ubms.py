"""Finds UBMs: in a file of ours, in another toolkit's, or from the speaker, bank or image that needs one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from pycodec.errors import FormatError, PycodecError, Remedy, WrongUbmError, naming
from pycodec.format import carriers, layouts
from pycodec.format.header import Header, needs_own_calibration
from pycodec.format.sections import Tag, resembles_ubm, split_sections
from pycodec.model.gmm import Gmm
from pycodec.model.ubm import Ubm
from pycodec.native import CoreImage
from pycodec.store.bank_file import BankFile, is_bank
from pycodec.store.bank_schema import read_ubm_record
from pycodec.support.files import Kept, PathLike, kept_kind, read_model_file

_PRIORS_ID = layouts.span(layouts.PRIORS, "id")
_DATA = Path(__file__).parents[1] / "data"
# The first is the default. The others stay, for the speakers that were made with them.
BUNDLED_UBMS = [_DATA / "default.ubm", _DATA / "version1.ubm"]


class HasUbm(Protocol):
    """Such as an open bank."""

    @property
    def ubm(self) -> Ubm: ...


# What a caller may give as a UBM. A path may also be a bank's, an image's or a speaker's, and bytes are a
# speaker file: each means the UBM that it belongs to. None means the speakers' own, or else the default.
UbmLike = Ubm | PathLike | bytes | HasUbm | None


def as_ubm(ubm: UbmLike, speakers: Iterable[bytes] = ()) -> Ubm:
    """The UBM that a caller means, for work on these speaker files."""
    if ubm is None:
        return ubm_of_speakers(speakers)
    if isinstance(ubm, Ubm):
        return ubm
    if isinstance(ubm, str | os.PathLike):
        return read_ubm(ubm)
    if isinstance(ubm, bytes):
        return _ubm_of_speaker(ubm)
    return ubm.ubm


def read_ubm(path: PathLike) -> Ubm:
    """Opens a .ubm file or another toolkit's UBM, or finds the UBM of a bank, image or speaker."""
    with naming(path):
        if is_bank(path):
            with closing(BankFile(path)) as file:
                return ubm_of_bank(file)
        if Path(path).is_file():
            data = read_model_file(path)
            if data.startswith(layouts.SPEAKER_MAGIC):
                return _ubm_of_speaker(data)
            if resembles_ubm(data):
                return Ubm(data)
            if carriers.holds_image(data[: carriers.SNIFF_BYTES]):
                return _ubm_of_image(carriers.unwrap(data).data)
        # Most commands never meet a foreign file, and start faster without these.
        from pycodec.interop.models import read_model
        from pycodec.model.assembly import import_gmm

        return import_gmm(read_model(path))


def default_ubm() -> Ubm:
    return _load_bundled(BUNDLED_UBMS[0])


def default_id() -> int:
    return _ids_in_file(BUNDLED_UBMS[0])[0]


def bundled_ubm(wanted_id: int) -> Ubm | None:
    """The bundled UBM that has this id, or whose priors have it. No other is loaded."""
    for path in BUNDLED_UBMS:
        if wanted_id in _ids_in_file(path):
            return _load_bundled(path)
    return None


def is_bundled(ubm: Ubm) -> bool:
    """A recalibrated copy has the same id, but is not."""
    bundled = bundled_ubm(ubm.id)
    return bundled is not None and (bundled is ubm or bundled.data == ubm.data)


def priors_id_of(ubm: Ubm) -> int | None:
    """The id that the UBM's compact speakers name."""
    section = ubm.sections.get(Tag.PRIORS)
    return None if section is None else int.from_bytes(section[_PRIORS_ID], "little")


def bundled_ubm_of(speaker: bytes) -> Ubm | None:
    """None if the file is damaged, or its UBM is not bundled."""
    try:
        return bundled_ubm(Header.read(bytes(speaker)).ubm_id)
    except FormatError:
        return None


def check_takes_bundled(speaker: bytes) -> None:
    """For a speaker whose UBM was not named. The bundled one would silently bring back its own thresholds."""
    if needs_own_calibration(bytes(speaker)) and bundled_ubm_of(speaker):
        raise WrongUbmError("this speaker was made with a recalibrated UBM", remedy=Remedy.NAME_THE_UBM)


def ubm_of_speakers(speakers: Iterable[bytes]) -> Ubm:
    """The first bundled UBM that one of them names. Failing that the default, which then refuses each."""
    found = None
    for data in speakers:
        check_takes_bundled(data)
        found = found or bundled_ubm_of(data)
    return found or default_ubm()


def ubm_of_model(model: Gmm) -> Ubm:
    """The bundled UBM whose variances a decoded model still has, or else the default."""
    for path in BUNDLED_UBMS:
        ubm = _load_bundled(path)
        if model.means.shape == ubm.means.shape and np.allclose(model.variances, ubm.variances, rtol=1e-3):
            return ubm
    return default_ubm()


def ubm_of_bank(file: BankFile) -> Ubm:
    with file.reading() as connection:
        ubm_id, data = read_ubm_record(connection)
    with naming(file.path):
        ubm = _load_carried(data) if data else bundled_ubm(ubm_id)
        if ubm is None:
            raise WrongUbmError(
                "this bank is for another UBM, which it does not carry", remedy=Remedy.NAME_THE_UBM
            )
        if ubm.id != ubm_id:
            raise FormatError("damaged bank: it carries another UBM than it names")
    return ubm


def advise_enrolling(error: BaseException, model: PathLike) -> None:
    """For a speaker who must share the UBM of `model`, naming another UBM is no remedy."""
    if isinstance(error, PycodecError) and error.remedy is Remedy.NAME_THE_UBM:
        error.remedy = Remedy.ENROL_AGAIN
        error.remedy_path = os.fspath(model)


@contextmanager
def matching(model: PathLike) -> Iterator[None]:
    """Inside, speakers must share the UBM of `model`, which is a bank, speaker or UBM file."""
    try:
        yield
    except WrongUbmError as error:
        advise_enrolling(error, model)
        raise


def check_keeps_priors(path: PathLike, ubm: Ubm) -> None:
    """Raises if saving `ubm` there would leave the same UBM, but without the priors of its speakers."""
    if kept_kind(path) is not Kept.UBM:
        return
    try:
        old = Ubm(read_model_file(path))
    except FormatError:
        return
    if old.id == ubm.id and priors_id_of(old) not in (None, priors_id_of(ubm)):
        raise PycodecError(
            f"{path}: new priors would strand every compact speaker made with this UBM; choose another output"
        )


def _ubm_of_speaker(data: bytes) -> Ubm:
    check_takes_bundled(data)
    if ubm := bundled_ubm(Header.read(data).ubm_id):
        return ubm
    raise WrongUbmError("this speaker was made with a UBM that is not bundled", remedy=Remedy.NAME_THE_UBM)


def _ubm_of_image(data: bytes) -> Ubm:
    """An image holds only what a device needs, with its own calibration. A bundled UBM supplies the rest."""
    CoreImage(data)
    image = layouts.parse(layouts.IMAGE, data)
    stripped = data[image.head_size : image.head_size + image.ubm_size]
    ubm = bundled_ubm(layouts.parse(layouts.UBM, stripped).id)
    if ubm is None:
        raise WrongUbmError(
            "this image holds only part of a UBM that is not bundled", remedy=Remedy.NAME_THE_UBM
        )
    sections = split_sections(stripped)
    for tag in Tag.VOICE, Tag.SCORING:
        if tag in ubm.sections and tag not in sections:
            ubm = ubm.without(tag)
    changed = {tag: part for tag, part in sections.items() if part != ubm.sections.get(tag)}
    return ubm.with_sections(**changed) if changed else ubm


@cache
def _load_bundled(path: Path) -> Ubm:
    with naming(path):
        return Ubm(read_model_file(path))


@lru_cache(maxsize=2)
def _load_carried(data: bytes) -> Ubm:
    return Ubm(data)


@cache
def _ids_in_file(path: Path) -> list[int]:
    """A bundled UBM's id and then its priors', from the headers alone."""
    with path.open("rb") as file:
        ids = [layouts.parse(layouts.UBM, file.read(layouts.UBM.sizeof())).id]
        # After the last section there is only a checksum, which is shorter than a header.
        while len(start := file.read(layouts.SECTION.sizeof())) == layouts.SECTION.sizeof():
            section = layouts.parse(layouts.SECTION, start)
            if section.tag == Tag.PRIORS.encode():
                return [*ids, layouts.parse(layouts.PRIORS, file.read(layouts.PRIORS.sizeof())).id]
            file.seek(section.size, os.SEEK_CUR)
    return ids
