"""Builds pycodec._gmmc. The declarations come from the marked part of each header."""

import re
from pathlib import Path

from cffi import FFI

HEADERS = ("include/gmmc.h", "core/internal.h", "host/host.h")
MACROS = {"GMMC_MAX_DIMENSIONS": "128", "GMMC_MAX_WINDOW": "512", "GMMC_FAST_CRC": "1"}
SIZES = ("GMMC_POOLED", "GMMC_VOICE_HISTORY")
SHARED = re.compile(r"binding start here\. \*/(.*)/\* Declarations shared", re.DOTALL)


def sources(*patterns: str) -> list[str]:
    return sorted(path.as_posix() for pattern in patterns for path in Path("csrc").glob(pattern))


builder = FFI()
builder.cdef("".join(f"#define {name} {value}\n" for name, value in MACROS.items()))
for name in SIZES:
    # The header defines the full build's first.
    builder.cdef(re.findall(rf"#define {name} \d+", Path("csrc", HEADERS[0]).read_text())[0])
builder.cdef("typedef int16_t GMMC_KEPT_SHIFT;")
for header in HEADERS:
    builder.cdef(SHARED.findall(Path("csrc", header).read_text())[0])
builder.cdef("long GMMC_WORKSPACE_BYTES(long components, long dimensions, long file_bytes);")
builder.cdef("gmmc_status check_speaker_file(const uint8_t *bytes, size_t size);")
builder.set_source(
    "pycodec._gmmc",
    '#include "file.h"\n#include "host.h"\n#include "internal.h"',
    sources=sources("core/*.c", "host/*.c"),
    depends=sources("include/*.h", "core/*.h", "arm/*.h", "host/*.h"),
    include_dirs=["csrc/include", "csrc/core", "csrc/arm", "csrc/host"],
    define_macros=[*MACROS.items(), ("Py_LIMITED_API", "0x030A0000")],
    # -fno-wrapv undoes CPython's flag, which keeps loops from being vectorised.
    extra_compile_args=[
        "-O3",
        "-g0",
        "-fno-wrapv",
        "-fno-trapping-math",
        "-fno-math-errno",
        "-fvisibility=hidden",
    ],
    libraries=["m"],
    py_limited_api=True,
)
