/* A bank's seals, many at a time. formats/BANK.md defines them. */
#include <string.h>

#include "file.h"
#include "host.h"

void gmmc_seals(const char *names, const uint8_t *files, const uint64_t *starts, size_t count,
                uint32_t *seals)
{
    for (size_t at = 0; at < count; at++) {
        size_t length = strlen(names), size = (size_t)(starts[at + 1] - starts[at]);
        size_t tail = size < CHECKSUM_BYTES ? size : CHECKSUM_BYTES;
        uint32_t of_name = gmmc_crc32(0, (const uint8_t *)names, length);
        seals[at] = gmmc_crc32(of_name, files + starts[at + 1] - tail, tail);
        names += length + 1;
    }
}
