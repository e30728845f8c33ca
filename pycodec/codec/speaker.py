"""Speaker files: choosing a codec, encoding, decoding and describing."""

from dataclasses import dataclass, replace

from pycodec import native
from pycodec.codec import alignment, compact, floats, lloyd, quantiser, voiceprint
from pycodec.errors import FormatError, PycodecError, Remedy, WrongUbmError, require
from pycodec.format import layouts
from pycodec.format.header import (
    Enrolment,
    Header,
    is_float,
    is_normalised,
    is_voiceprint,
    needing_own_calibration,
    payload_of,
)
from pycodec.format.sections import Tag
from pycodec.model.adaptation import shifted
from pycodec.model.compensation import normalisation
from pycodec.model.gmm import Gmm
from pycodec.model.priors import priors_of
from pycodec.model.ubm import Ubm

FALLBACK_BITS = 5
TUNING_NEEDS_BITS = "a cap on components, and epsilon, go with a number of bits"


@dataclass(frozen=True)
class Codec:
    """`bits` chooses the paper's codec, `size` the best file of that many bytes, and `uncompressed` float32.

    With none of them, a model whose means alone are adapted gets 512 bytes, and any other 5 bits.
    `route` is "adapted", "direct" or "proxy"; by default it is "adapted" where the model is, else "direct".
    """

    bits: int | None = None
    max_components: int | None = None
    epsilon: float | None = None
    size: int | None = None
    uncompressed: bool = False
    route: str | None = None

    def __post_init__(self) -> None:
        bits = self.bits
        cap = self.max_components
        epsilon = self.epsilon
        size = self.size
        chosen = (bits is not None) + (size is not None) + self.uncompressed
        require(chosen <= 1, "choose one codec: bits, a size in bytes, or float")
        if bits is None:
            require(cap is None and epsilon is None, TUNING_NEEDS_BITS)
        else:
            quantiser.check_bits(bits)
        if size is not None:
            smallest = compact.SMALLEST_FILE
            require(size >= smallest, f"a speaker file needs at least {smallest} bytes, not {size}")
        require(cap is None or cap >= 1, "the cap on components must be at least 1")
        require(epsilon is None or 0 <= epsilon < 1e30, "epsilon cannot be negative")
        require(
            self.route in (None, *layouts.ROUTES), f"the route must be one of {', '.join(layouts.ROUTES)}"
        )

    def encode(self, model: Gmm, ubm: Ubm, enrolment: Enrolment | None = None) -> bytes:
        enrolment = enrolment or Enrolment()
        if model.dimensions != ubm.dimensions:
            raise WrongUbmError(f"the model has {model.dimensions} dimensions and the UBM {ubm.dimensions}")
        route = self._route(model, ubm)
        if enrolment.normalised and ubm.makes_voiceprints:
            if route != "adapted" or not alignment.differs_only_in_means(model, ubm):
                raise PycodecError(
                    "a voiceprint moves only the UBM's means, so it takes only the adapted route"
                )
            return self._voiceprint(model, ubm, enrolment)
        data = self._coded(model, ubm, route, enrolment.frames)
        if not enrolment.normalised or model.means.shape != ubm.means.shape:
            return data
        # The offset and gain must suit the model as it was coded.
        offset, gain = normalisation(ubm, ubm.shifts_to(decode(data, ubm)))
        return replace(Header.read(data), offset=offset, gain=gain).file(payload_of(data))

    def _voiceprint(self, model: Gmm, ubm: Ubm, enrolment: Enrolment) -> bytes:
        if self.uncompressed:
            header = Header("float", ubm.id, enrolment.frames, gain=1, version=layouts.VOICEPRINT_VERSION)
            return header.file(floats.encode(model, "adapted") + (enrolment.vector or bytes(native.VECTOR)))
        made = voiceprint.from_model(model, ubm, enrolment, self.epsilon or 0)
        if self.bits is None:
            data = made.file(*made.plan(self.size or compact.DEFAULT_SIZE))
        else:
            data = made.file(min(self.bits, voiceprint.MOST_BITS), self.max_components or ubm.components)
        return needing_own_calibration(data) if Tag.OWN_CALIBRATION in ubm.sections else data

    def _coded(self, model: Gmm, ubm: Ubm, route: str, frames: int) -> bytes:
        if self.uncompressed:
            return Header("float", ubm.id, frames).file(floats.encode(model, route))
        if self.bits is None:
            if route == "adapted" and alignment.differs_only_in_means(model, ubm):
                payload = compact.encode(ubm.shifts_to(model), ubm, self.size or compact.DEFAULT_SIZE)
                return Header("compact", priors_of(ubm).id, frames).file(payload)
            if self.size:
                raise PycodecError(
                    "the compact codec takes models whose means alone were adapted from this UBM",
                    remedy=Remedy.USE_BITS,
                )
        if route == "direct" and self.max_components is not None and self.max_components < model.components:
            raise PycodecError(
                "the model was not adapted from this UBM, so a cap on components needs the proxy route",
                remedy=Remedy.USE_PROXY,
            )
        # Epsilon is in the features' units, so the paper's would drop every Gaussian of very small features.
        usual = min(lloyd.DEFAULT_EPSILON, 1e-4 * float(ubm.deviations.mean()))
        epsilon = usual if self.epsilon is None else self.epsilon
        payload = lloyd.encode(model, ubm, route, self.bits or FALLBACK_BITS, epsilon, self.max_components)
        return Header("lloyd-max", ubm.id, frames).file(payload)

    def _route(self, model: Gmm, ubm: Ubm) -> str:
        if self.route == "adapted" and model.means.shape != ubm.means.shape:
            raise WrongUbmError(f"the model has {model.components} Gaussians and the UBM {ubm.components}")
        return self.route or ("adapted" if alignment.is_adapted(model, ubm) else "direct")


def check(data: bytes, ubm: Ubm) -> Header:
    """Raises unless `data` is a whole, valid speaker file for this UBM."""
    header = Header.read(data)
    if header.codec == "float":
        decode(data, ubm)
    else:
        ubm.core.check_speaker(data)
    return header


def decode(data: bytes, ubm: Ubm) -> Gmm:
    data = bytes(data)
    header = Header.read(data)
    if header.codec == "compact":
        return shifted(ubm, compact.decode(data, ubm))
    if header.codec == "lloyd-max" and is_voiceprint(data):
        return voiceprint.decode(data, ubm)
    if header.codec == "lloyd-max":
        ubm.core.check_speaker(data)
        return lloyd.decode(payload_of(data), ubm)
    if header.ubm_id != ubm.id:
        raise WrongUbmError("this speaker was made with another UBM", remedy=Remedy.NAME_THE_UBM)
    if not is_voiceprint(data):
        return floats.decode(payload_of(data), ubm)
    model = floats.decode(payload_of(data)[: -native.VECTOR], ubm)
    if not (ubm.makes_voiceprints and model.variances is ubm.variances):
        raise FormatError("invalid speaker file: a voiceprint moves only the means of a version 2 UBM")
    return model


def enrolment_of(data: bytes, ubm: Ubm) -> Enrolment:
    """What `decode` leaves out. With it, the model can be encoded again as the same kind of speaker."""
    header = Header.read(data)
    vector = b""
    if is_voiceprint(data):
        vector = payload_of(data)[-native.VECTOR :] if is_float(data) else native.vector_of(ubm.core, data)
    return Enrolment(header.frames, is_normalised(data), vector if any(vector) else b"")


def as_integers(data: bytes, ubm: Ubm) -> bytes:
    """A voiceprint as the file that the core takes. One in float is coded again, with the same values."""
    if not is_float(data):
        return data
    return Codec(bits=voiceprint.MOST_BITS, route="adapted").encode(
        decode(data, ubm), ubm, enrolment_of(data, ubm)
    )


def route_of(data: bytes) -> str:
    if Header.read(data).codec == "compact" or is_voiceprint(data):
        return "adapted"
    return layouts.named(layouts.ROUTES, layouts.parse(layouts.FLOATS, payload_of(data)).route)


def levels_needed(data: bytes) -> bytes:
    """The Lloyd-Max table that a device must hold to open this file; empty if it needs none."""
    codec = Header.read(data).codec
    if codec == "float":
        raise FormatError("a float model does not run on a device", remedy=Remedy.COMPRESS)
    if codec == "compact" or is_voiceprint(data):
        return b""
    family = lloyd.family_of(route_of(data))
    return quantiser.table_bytes(family, layouts.parse(layouts.LLOYD, payload_of(data)).bits)


def describe(data: bytes) -> dict[str, object]:
    """What the file says of itself, without its UBM."""
    header = Header.read(data)
    facts: dict[str, object] = {
        "kind": "speaker",
        "bytes": len(data),
        "version": header.version,
        "codec": header.codec,
        "route": route_of(data),
    }
    facts["priors_id" if header.codec == "compact" else "ubm_id"] = f"{header.ubm_id:08x}"
    if header.codec == "lloyd-max" and is_voiceprint(data):
        facts["bits"] = layouts.parse(layouts.VOICEPRINT, payload_of(data)).bits
    elif header.codec != "compact":
        fields = layouts.parse(layouts.FLOATS if header.codec == "float" else layouts.LLOYD, payload_of(data))
        facts |= {name: fields[name] for name in ("components", "dimensions", "bits") if name in fields}
        if "streams" in fields:
            facts["coded"] = [name for bit, name in enumerate(lloyd.STREAMS) if fields.streams >> bit & 1]
    return facts | {
        "speech_seconds": header.frames / 100 or None,
        "normalised": is_normalised(data),
    }
