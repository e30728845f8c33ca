"""The largest inputs that pycodec takes. Anything larger is refused before memory is allocated for it."""

from numbers import Real

from pycodec.errors import LimitError

MAX_COMPONENTS = 16384
MAX_DIMENSIONS = 128
MAX_NAME_BYTES = 200
MAX_AUDIO_HOURS = 100
MAX_AUDIO_CHANNELS = 64
MIN_SAMPLE_RATE_HZ = 1000
MAX_SAMPLE_RATE_HZ = 768000
MAX_PIPED_BYTES = 8 << 30
MAX_MODEL_FILE_BYTES = 256 << 20


def check_channels(channels: int) -> None:
    if channels > MAX_AUDIO_CHANNELS:
        raise LimitError(f"{channels} channels; the limit is {MAX_AUDIO_CHANNELS}")


def check_duration(seconds: float) -> None:
    if seconds > MAX_AUDIO_HOURS * 3600:
        raise LimitError(f"over {MAX_AUDIO_HOURS} hours of audio, which is the limit")


def check_sample_rate(rate: object) -> float:
    if not isinstance(rate, Real) or not MIN_SAMPLE_RATE_HZ <= float(rate) <= MAX_SAMPLE_RATE_HZ:
        raise LimitError(
            f"the sample rate is {rate!r}; the limit is {MIN_SAMPLE_RATE_HZ} to {MAX_SAMPLE_RATE_HZ} Hz"
        )
    return float(rate)


def check_shape(components: int, dimensions: int) -> None:
    if not 1 <= components <= MAX_COMPONENTS:
        raise LimitError(f"{components} Gaussians; the limit is 1 to {MAX_COMPONENTS}")
    if not 1 <= dimensions <= MAX_DIMENSIONS:
        raise LimitError(f"{dimensions} dimensions; the limit is 1 to {MAX_DIMENSIONS}")
