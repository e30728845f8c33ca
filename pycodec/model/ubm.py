"""The universal background model: a Gmm, and a file of sections."""

import math
import zlib
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pycodec import native
from pycodec.errors import FormatError, PycodecError
from pycodec.format import layouts, thresholds
from pycodec.format.sections import DEVICE_SECTIONS, Tag, join_sections, sections_id, split_sections
from pycodec.model.frontend import AnyFrontEnd, BandFrontEnd, FrontEnd
from pycodec.model.gmm import Gmm
from pycodec.model.units import Z_PER_DEVIATION, Units

# In deviations. Feature mapping squares such distances in float32.
_FURTHEST_MAPPED = 1e9
_LARGEST_CHANNEL_VALUE = 4


SomeUbm = TypeVar("SomeUbm", bound="Ubm")


class Ubm(Gmm):
    """Immutable, and safe to share between threads. `pycodec.Ubm` adds the methods that users call."""

    data: bytes
    id: int
    sections: dict[str, bytes]
    core: native.CoreUbm
    units: Units
    version: int
    frontend: AnyFrontEnd | None
    channel_rows: NDArray[np.float16]  # only with a CHAN section
    mapped_channels: NDArray[np.int16]  # only with an FMAP section

    def __init__(self, data: bytes) -> None:
        core = native.CoreUbm(data)
        sections = split_sections(data)
        header = layouts.parse(layouts.UBM, data)
        rows = core.components
        columns = core.dimensions
        vars(self).update(data=data, core=core, sections=sections, id=header.id, version=header.version)
        if Tag.REALS not in sections:
            raise FormatError("this UBM was stripped for a device; use the file that it was made from")
        weights, means, variances, units = self._arrays(
            Tag.REALS, "<f8", (rows,), (rows, columns), (rows, columns), (2, columns)
        )
        if not (np.isfinite(units).all() and np.abs(units).max() < 1e32 and units[1].min() > 1e-32):
            raise FormatError("invalid UBM file: its feature units are out of range")
        super().__init__(weights, means, variances)
        vars(self).update(units=Units(*units.astype(np.float64)), frontend=self._open_frontend())
        if Tag.CHANNELS in sections:
            self._open_channel_rows()
        if self.scores_by_cosine and len(sections[Tag.SCORING]) != 2 * layouts.SCORING.sizeof():
            raise FormatError("invalid UBM file: its SCOR section has the wrong size")
        if Tag.FEATURE_MAPPING in sections:
            self._open_mapped_channels()

    def _open_frontend(self) -> AnyFrontEnd | None:
        if self.makes_voiceprints:
            if Tag.BANDS not in self.sections:
                raise FormatError("invalid UBM file: it has no BAND section")
            return BandFrontEnd()
        section = self.sections.get(Tag.FRONT_END)
        return FrontEnd.from_section(section, self.version) if section else None

    @property
    def makes_voiceprints(self) -> bool:
        return self.version == layouts.VOICEPRINT_VERSION

    @property
    def compensates(self) -> bool:
        """Whether enrolment can take the channel out of a model."""
        return self.makes_voiceprints or Tag.CHANNELS in self.sections

    @property
    def scores_by_cosine(self) -> bool:
        """Whether a host compares this version 1 UBM's compensated speakers with the attempt's shifts."""
        return not self.makes_voiceprints and Tag.CHANNELS in self.sections and Tag.SCORING in self.sections

    def _open_channel_rows(self) -> None:
        (rows,) = self._arrays(Tag.CHANNELS, "<f2", (-1, self.means.size))
        # float16 is slow, but its bits sort as its magnitudes do, with NaN on top: once for each sign.
        limits = np.array([_LARGEST_CHANNEL_VALUE, -_LARGEST_CHANNEL_VALUE], "<f2").view("<u2")
        if rows.view("<i2").max() > limits[0] or rows.view("<u2").max() > limits[1]:
            raise FormatError("invalid UBM file: its channel directions are out of range")
        vars(self).update(channel_rows=rows)

    def _open_mapped_channels(self) -> None:
        reach = np.abs(self.means) + np.abs(self.units.centres) + native.FRAME_MAX * self.units.sizes
        if (reach > _FURTHEST_MAPPED * self.deviations).any():
            raise FormatError("invalid UBM file: its Gaussians are too narrow for feature mapping")
        vars(self).update(
            mapped_channels=self._arrays(Tag.FEATURE_MAPPING, "<i2", (-1, 2, *self.means.shape))[0]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened, (type(self), self.data)

    def __repr__(self) -> str:
        return f"Ubm(components={self.components}, dimensions={self.dimensions}, id={self.id:08x})"

    def with_section(self: SomeUbm, tag: Tag, payload: bytes) -> SomeUbm:
        return self.with_sections(**{tag.value: payload})

    def with_sections(self: SomeUbm, **payloads: bytes) -> SomeUbm:
        """A copy with these sections added or replaced."""
        sections = self.sections | {tag: layouts.padded(payload) for tag, payload in payloads.items()}
        # A UBM without its voice network has kept the id of the whole.
        changed = sections_id(sections) != sections_id(self.sections)
        identity = sections_id(sections) if changed else self.id
        if Tag.PRIORS in sections:
            # Compact files name only the priors, so those must follow a change of id.
            rest = sections[Tag.PRIORS][4:]
            sections[Tag.PRIORS] = zlib.crc32(rest, identity).to_bytes(4, "little") + rest
        return type(self)(join_sections(self.means.shape, identity, sections, self.version))

    def without_voice_network(self: SomeUbm) -> SomeUbm:
        """As a small build uses it. It keeps the id, and so serves the same speakers."""
        return self.without(Tag.VOICE)

    def without(self: SomeUbm, unwanted: Tag) -> SomeUbm:
        kept = {tag: payload for tag, payload in self.sections.items() if tag != unwanted}
        return type(self)(join_sections(self.means.shape, self.id, kept, self.version))

    def device_bytes(self, threshold: float | None = None) -> bytes:
        """The file without the sections that only a host needs. It keeps the id.

        `threshold` replaces those of every false-accept rate.
        """
        if Tag.FEATURE_MAPPING in self.sections:
            raise PycodecError("this UBM uses feature mapping, which does not run on a device")
        kept: dict[str, bytes] = {tag: self.sections[tag] for tag in DEVICE_SECTIONS if tag in self.sections}
        if not self.makes_voiceprints:
            kept.pop(Tag.SCORING, None)
        kept[Tag.CALIBRATION] = thresholds.for_a_device(kept[Tag.CALIBRATION], threshold)
        return join_sections(self.means.shape, self.id, kept, self.version)

    def _arrays(self, tag: str, dtype: str, *shapes: tuple[int, ...]) -> list[NDArray[Any]]:
        """A section that holds arrays of one type. A lone shape may start with -1."""
        payload = self.sections[tag]
        item = np.dtype(dtype).itemsize
        if shapes[0][0] == -1:
            shapes = ((max(1, len(payload) // (item * math.prod(shapes[0][1:]))), *shapes[0][1:]),)
        sizes = [math.prod(shape) for shape in shapes]
        if not 0 <= len(payload) - item * sum(sizes) < 4:
            raise FormatError(f"invalid UBM file: its {tag} section has the wrong size")
        parts = np.split(np.frombuffer(payload, dtype, sum(sizes)), np.cumsum(sizes[:-1], dtype=int))
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    @cached_property
    def deviations(self) -> NDArray[np.float64]:
        return np.sqrt(self.variances)

    @cached_property
    def fits_integers(self) -> bool:
        """False if an imported UBM has Gaussians of some weight too narrow, for its range, in 16 bits.

        The core would widen those (see gmmc_gaussian_shape), so the host scores such a UBM in floating point.
        """
        if self.frontend:
            return True
        energies = ((2**18 * Z_PER_DEVIATION * self.units.sizes) ** 2 / self.variances).sum(1)
        return bool(self.weights[energies > 2**30].sum() <= 1e-3 * self.weights.sum())

    def shifts_to(self, model: Gmm) -> NDArray[np.float64]:
        """How far an adapted model's means lie from these, in deviations."""
        return (model.means - self.means) / self.deviations


@lru_cache(maxsize=2)
def _opened(kind: type[Ubm], data: bytes) -> Ubm:
    """A worker process is sent the same UBM with every chunk."""
    return kind(data)
