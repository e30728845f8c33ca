/* What reading and changing an image's speaker store share. formats/IMAGE.md describes the slots. */
#ifndef GMMC_IMAGE_H
#define GMMC_IMAGE_H

#include "file.h"

#define SLOT_MARK 0x5a
#define BLANK_BYTE 0xff

enum { SLOT_BROKEN, SLOT_WHOLE, SLOT_MARKED };

/* The bytes in each call to `program`. */
static inline uint32_t program_unit(const gmmc_flash *flash)
{
    return flash && flash->unit_bytes > GMMC_FLASH_BLOCK ? flash->unit_bytes : GMMC_FLASH_BLOCK;
}

/* Whether a slot has room for `size` bytes, and then a unit for the mark. */
static inline int slot_holds(const gmmc_image *image, uint32_t size)
{
    return size + program_unit(image->flash) <= image->room + GMMC_FLASH_BLOCK;
}

/* Reads part of one block, and returns whether it could. Flash may be torn, so it is read through here until
 * it is known to be whole. */
int gmmc_fetch(const gmmc_image *image, uint32_t offset, uint8_t *bytes, size_t size);
int gmmc_slot_state(const gmmc_image *image, uint32_t slot);
/* Erases the spare slot, and returns whether it is then blank. */
int gmmc_erase_spare(const gmmc_image *image);
/* Makes the right slot current, and leaves the other blank. */
gmmc_status gmmc_choose_slot(gmmc_image *image);
int gmmc_same_name(const char *first, const char *second);
/* The length of a valid name, or 0. Reads at most `limit` + 1 bytes. */
uint32_t gmmc_name_size(const char *name, uint32_t limit);
/* The core's load_u32, out of line: speed does not matter here, and code size does. */
uint32_t gmmc_image_word(const uint8_t *bytes);

#endif
