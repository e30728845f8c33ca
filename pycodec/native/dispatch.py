"""Chooses among the host's SIMD kernels."""

import os
from functools import cache
from typing import Any

from pycodec import errors
from pycodec._gmmc import ffi, lib


@cache
def kernels() -> dict[str, Any]:
    """The kernels that this CPU runs, by name, fastest first."""
    found: dict[str, Any] = {}
    while kernel := lib.gmmc_kernel_at(len(found)):
        found[ffi.string(lib.gmmc_kernel_name(kernel)).decode()] = kernel
    return found


def kernel_name() -> str:
    name = os.environ.get("PYCODEC_KERNEL") or next(iter(kernels()))
    if name not in kernels():
        raise errors.PycodecError(f"PYCODEC_KERNEL is {name!r}, but this CPU runs: {', '.join(kernels())}")
    return name


def current_kernel() -> Any:
    return kernels()[kernel_name()]
