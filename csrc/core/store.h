/* Writing to flash, for the speaker store and for updates. */
#ifndef GMMC_STORE_H
#define GMMC_STORE_H

#include "image.h"

/* Gathers bytes into program units. */
typedef struct {
    const gmmc_flash *flash;
    uint32_t unit, offset, crc;
    int failed;
    uint8_t block[GMMC_FLASH_BLOCK]; /* aligned to 4 by the words before it */
} flash_writer;

static inline int has_usable_unit(const gmmc_flash *flash)
{
    return flash->unit_bytes <= GMMC_FLASH_BLOCK ||
           (flash->unit_buffer && flash->unit_bytes <= flash->sector_bytes);
}

static inline void start_writing(flash_writer *writer, const gmmc_flash *flash, uint32_t offset)
{
    writer->flash = flash;
    writer->unit = program_unit(flash);
    writer->offset = offset;
    writer->crc = 0;
    writer->failed = 0;
}

void gmmc_write_byte(flash_writer *writer, uint8_t byte);
/* Fills the spare slot and makes it current. It gets the entries of `source` that have another name than
 * `change`, and then `change` unless that has no file. `source` may be NULL. */
gmmc_status gmmc_write_slot(gmmc_image *image, const gmmc_image *source, const gmmc_entry *change,
                            uint32_t counter);

#endif
