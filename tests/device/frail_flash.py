"""The settings of tests/csrc/programs/frail_flash.h."""

import struct

READS, FAULTS, IS_NOISE = range(3)
LPC55 = {"sector": 512, "unit": 512, "ecc": True, "when_erased": FAULTS}
ESP32_ENCRYPTED = {"sector": 4096, "unit": 32, "when_erased": IS_NOISE}


def flash_settings(sector, unit=32, erased=0xFF, ecc=False, cut_recoveries=False, when_erased=READS):
    return struct.pack("<IHB?B?", sector, unit, erased, ecc, when_erased, cut_recoveries)
