"""The comparison that ends every write to a device."""

from pycodec.errors import PycodecError


def check_read_back(address: int, wanted: bytes, found: bytes) -> None:
    if found == wanted:
        return
    at = 0
    while wanted[at : at + 1] == found[at : at + 1]:
        at += 1
    raise PycodecError(f"the bytes read back differ, first at {address + at:#x}")
