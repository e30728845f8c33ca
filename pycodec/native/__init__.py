"""The one package that touches cffi. Every call releases the GIL."""

from pycodec.native.arrays import (
    FRAME_MAX,
    LOWEST_SCORE,
    MIN_FRAMES,
    PITCHES,
    Q16,
    TOP,
    WORD_FRAMES,
    IntegerFrames,
    Pool,
    Selections,
    stride,
)
from pycodec.native.attempt import CoreAttempt
from pycodec.native.dispatch import kernel_name, kernels
from pycodec.native.gallery import ANY_SHIFTS, Gallery, ShiftLimit, best_matches, vector_of
from pycodec.native.gaussians import accumulate, best_records, build_records, quantise
from pycodec.native.image import CoreImage, state_bytes, workspace_bytes
from pycodec.native.joined import Joined, seals
from pycodec.native.levels import level_tables, pack_indices, unpack_indices
from pycodec.native.listener import DEVICE_RATES, MOST_LISTENED_FOR, CoreListener, CoreUtterance
from pycodec.native.roster import Roster
from pycodec.native.rows import Coded, split_rows
from pycodec.native.samples import Rounder
from pycodec.native.speaker import CompactEncoder, check_speaker_file, quality_terms
from pycodec.native.stream import CoreStream
from pycodec.native.ubm import CoreUbm
from pycodec.native.voiceprint import (
    MOST_PRINT_COMPONENTS,
    PRINT_COLUMNS,
    VECTOR,
    Voiceprint,
    VoiceStatistics,
)
from pycodec.native.weights import weigh_bins

__all__ = [
    "ANY_SHIFTS",
    "DEVICE_RATES",
    "FRAME_MAX",
    "LOWEST_SCORE",
    "MIN_FRAMES",
    "MOST_LISTENED_FOR",
    "MOST_PRINT_COMPONENTS",
    "PITCHES",
    "PRINT_COLUMNS",
    "Q16",
    "TOP",
    "VECTOR",
    "WORD_FRAMES",
    "Coded",
    "CompactEncoder",
    "CoreAttempt",
    "CoreImage",
    "CoreListener",
    "CoreStream",
    "CoreUbm",
    "CoreUtterance",
    "Gallery",
    "IntegerFrames",
    "Joined",
    "Pool",
    "Roster",
    "Rounder",
    "Selections",
    "ShiftLimit",
    "VoiceStatistics",
    "Voiceprint",
    "accumulate",
    "best_matches",
    "best_records",
    "build_records",
    "check_speaker_file",
    "kernel_name",
    "kernels",
    "level_tables",
    "pack_indices",
    "quality_terms",
    "quantise",
    "seals",
    "split_rows",
    "state_bytes",
    "stride",
    "unpack_indices",
    "vector_of",
    "weigh_bins",
    "workspace_bytes",
]
