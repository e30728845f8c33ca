"""The systems that `train` offers."""

from dataclasses import dataclass, replace

from pycodec import native
from pycodec.errors import require
from pycodec.model.frontend import NORMALISATIONS, FrontEnd

MEL_WARP_HZ = 700


@dataclass(frozen=True)
class Preset:
    """A `plain` system is a paper's: MAP with no compensation, and scores that stay raw.

    With `voiceprint_components`, audio gives a version 2 UBM of that size, on the bundled networks.
    """

    frontend: FrontEnd
    components: int
    plain: bool
    voiceprint_components: int | None = None


PRESETS = {
    "device": Preset(FrontEnd(), 256, plain=False, voiceprint_components=native.MOST_PRINT_COMPONENTS),
    "telephone2003": Preset(
        FrontEnd(
            low_hz=300,
            high_hz=3300,
            warp_hz=MEL_WARP_HZ,
            window_ms=20,
            filters=24,
            cepstra=19,
            deltas=19,
            prosody=False,
            rasta=True,
            normalise=0,
            prominent=True,
        ),
        2048,
        plain=True,
    ),
    "limited-data": Preset(
        FrontEnd(
            low_hz=100,
            high_hz=3800,
            warp_hz=MEL_WARP_HZ,
            window_ms=20,
            filters=22,
            cepstra=13,
            deltas=0,
            prosody=False,
        ),
        64,
        plain=True,
    ),
}


def preset_named(
    name: str,
    components: int | None = None,
    frontend: FrontEnd | None = None,
    *,
    rate: int | None = None,
    normalise: str | None = None,
    rasta: bool | None = None,
    detect: bool | None = None,
) -> Preset:
    """A preset, changed where an argument is given. Another rate scales the top of the band with it."""
    require(name in PRESETS, f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    preset = PRESETS[name]
    # The networks fix their front end, so any change to it asks for a cepstral one.
    is_unchanged = all(setting is None for setting in (frontend, normalise, rasta, detect))
    is_own_frontend = is_unchanged and rate in (None, preset.frontend.rate)
    frontend = frontend or preset.frontend
    if rate is not None:
        frontend = replace(frontend, rate=rate, high_hz=frontend.high_hz * rate // frontend.rate)
    if normalise is not None:
        require(normalise in NORMALISATIONS, f"normalise must be one of {', '.join(NORMALISATIONS)}")
        frontend = replace(frontend, normalise=NORMALISATIONS.index(normalise))
    if rasta is not None:
        frontend = replace(frontend, rasta=rasta)
    if detect is not None:
        frontend = replace(frontend, detect=detect)
    if components is not None:
        fits = preset.voiceprint_components and native.TOP <= components <= native.MOST_PRINT_COMPONENTS
        preset = replace(preset, components=components, voiceprint_components=components if fits else None)
    if not is_own_frontend:
        preset = replace(preset, voiceprint_components=None)
    return replace(preset, frontend=frontend)
