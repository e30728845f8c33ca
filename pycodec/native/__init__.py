"""The one package that touches cffi. Every call releases the GIL."""

from pycodec.native.arrays import FRAME_MAX, MIN_FRAMES, PITCHES, Q16, TOP, IntegerFrames, Selections, stride
from pycodec.native.dispatch import kernel_name, kernels
from pycodec.native.gaussians import accumulate, best_records, build_records, quantise
from pycodec.native.image import CoreImage, state_bytes, workspace_bytes
from pycodec.native.levels import level_tables, pack_indices, unpack_indices
from pycodec.native.roster import Roster
from pycodec.native.speaker import CompactEncoder, check_speaker_file, quality_terms
from pycodec.native.stream import CoreStream
from pycodec.native.ubm import CoreUbm

__all__ = [
    "FRAME_MAX",
    "MIN_FRAMES",
    "PITCHES",
    "Q16",
    "TOP",
    "CompactEncoder",
    "CoreImage",
    "CoreStream",
    "CoreUbm",
    "IntegerFrames",
    "Roster",
    "Selections",
    "accumulate",
    "best_records",
    "build_records",
    "check_speaker_file",
    "kernel_name",
    "kernels",
    "level_tables",
    "pack_indices",
    "quality_terms",
    "quantise",
    "state_bytes",
    "stride",
    "unpack_indices",
    "workspace_bytes",
]
