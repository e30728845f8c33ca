/* What UBM and speaker files share: a magic number, a version and a closing CRC-32. */
#ifndef GMMC_FILE_H
#define GMMC_FILE_H

#include "bytes.h"
#include "gmmc.h"
#include "layout.h"

GMMC_INLINE uint32_t crc_of_byte(uint32_t crc)
{
    UNROLL(8)
    for (int bit = 0; bit < 8; bit++)
        crc = crc >> 1 ^ (0xedb88320 & (0 - (crc & 1)));
    return crc;
}

/* The zlib CRC-32, continued from `crc`. */
uint32_t gmmc_crc32(uint32_t crc, const uint8_t *bytes, size_t size);

/* The version byte follows `magic`; `header_size` is the least that the file holds before its checksum. */
gmmc_status gmmc_check_file(const uint8_t *bytes, size_t size, uint32_t magic, uint8_t magic_size,
                            uint8_t newest_version, size_t header_size);

GMMC_INLINE gmmc_status check_speaker_file(const uint8_t *bytes, size_t size)
{
    return gmmc_check_file(bytes, size, SPEAKER_MAGIC_VALUE, SPEAKER_VERSION, NEWEST_SPEAKER_VERSION,
                           SPEAKER_BYTES);
}

#endif
