/* Changes to an image's speakers, read from a job: a name, then a speaker file or one byte to erase it. */
#include "job.h"

static inline gmmc_status apply(gmmc_image *image, part name, part file)
{
    static uint32_t workspace[1024];
    gmmc_speaker speaker;
    if (file.size == 1)
        return gmmc_image_erase(image, (const char *)name.bytes);
    gmmc_status status = gmmc_speaker_open(&speaker, &image->ubm, file.bytes, file.size, &image->levels,
                                           workspace, sizeof workspace);
    return status == GMMC_OK ? gmmc_image_put(image, (const char *)name.bytes, &speaker) : status;
}

/* A CRC-32 of every name and file, in order. A file's own checksum is left out, as it would cancel. */
static uint32_t fingerprint(const gmmc_image *image)
{
    uint32_t crc = 0;
    for (gmmc_entry entry = {0}; gmmc_image_next(image, &entry) == GMMC_OK;) {
        const uint8_t *name = (const uint8_t *)entry.name;
        crc = gmmc_crc32(crc, name, (size_t)(entry.bytes - name) + entry.size - CHECKSUM_BYTES);
    }
    return crc;
}
