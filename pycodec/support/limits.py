"""The largest inputs that pycodec takes. Anything larger is refused before memory is allocated for it."""

from pycodec.errors import LimitError

MAX_COMPONENTS = 16384
MAX_DIMENSIONS = 128
MAX_NAME_BYTES = 200
MAX_AUDIO_HOURS = 100
MAX_AUDIO_CHANNELS = 64
SAMPLE_RATES = (1000, 768000)
MAX_PIPED_BYTES = 8 << 30
MAX_MODEL_FILE_BYTES = 256 << 20


def check_shape(components: int, dimensions: int) -> None:
    if not 1 <= components <= MAX_COMPONENTS:
        raise LimitError(f"{components} Gaussians; the limit is 1 to {MAX_COMPONENTS}")
    if not 1 <= dimensions <= MAX_DIMENSIONS:
        raise LimitError(f"{dimensions} dimensions; the limit is 1 to {MAX_DIMENSIONS}")
