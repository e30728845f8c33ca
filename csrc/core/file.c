#include "file.h"

#ifndef GMMC_FAST_CRC
uint32_t gmmc_crc32(uint32_t crc, const uint8_t *bytes, size_t size)
{
    /* Bit by bit: a device checks each file once, and a table would cost flash, or RAM on AVR. */
    crc = ~crc;
    while (size--)
        crc = crc_of_byte(crc ^ load_u8(bytes++));
    return ~crc;
}
#endif

GMMC_COLD gmmc_status gmmc_check_file(const uint8_t *bytes, size_t size, uint32_t magic, uint8_t magic_size,
                                      uint8_t newest_version, size_t header_size)
{
    for (uint8_t at = 0; at < magic_size; at++)
        if (at == size || load_u8(bytes + at) != (uint8_t)(magic >> 8 * at))
            return GMMC_WRONG_KIND;
    if (size > magic_size && load_u8(bytes + magic_size) > newest_version)
        return GMMC_NEWER_VERSION;
    if (size < header_size + CHECKSUM_BYTES ||
        gmmc_crc32(0, bytes, size - CHECKSUM_BYTES) != load_u32(bytes + size - CHECKSUM_BYTES))
        return GMMC_DAMAGED;
    return load_u8(bytes + magic_size) ? GMMC_OK : GMMC_INVALID;
}
