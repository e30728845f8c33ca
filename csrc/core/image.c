/* Opens an image, recovers its store after a power cut, and finds its speakers. */
#include "image.h"

#define CRC_OF_SEALED_BYTES 0x2144df1c /* the CRC-32 of any bytes followed by their own CRC-32 */
#define MAX_IMAGE_BYTES 0x7fffffff
#define MIN_SECTOR_BITS 8
#define MAX_SECTOR_BITS 20

uint32_t gmmc_image_word(const uint8_t *bytes)
{
    return load_u32(bytes);
}

static int is_erased(const gmmc_flash *flash, uint32_t unit_offset)
{
    return flash && flash->is_blank && flash->is_blank(flash->context, unit_offset);
}

int gmmc_fetch(const gmmc_image *image, uint32_t offset, uint8_t *bytes, size_t size)
{
    const gmmc_flash *flash = image->flash;
    int blank = is_erased(flash, offset & ~(program_unit(flash) - 1));
    if (!blank && flash && flash->read)
        return !flash->read(flash->context, offset, bytes, size);
    while (size--)
        bytes[size] = blank ? BLANK_BYTE : image->bytes[offset + size];
    return 1;
}

int gmmc_slot_state(const gmmc_image *image, uint32_t slot)
{
    uint8_t block[GMMC_FLASH_BLOCK];
    uint32_t size = gmmc_fetch(image, slot, block, SLOT_BYTES) ? gmmc_image_word(block + SLOT_SIZE) : 0,
             crc = 0;
    if (size < SLOT_BYTES + CHECKSUM_BYTES || size > image->room)
        return SLOT_BROKEN;
    uint32_t at = 0;
    for (; at < size; at += GMMC_FLASH_BLOCK) {
        size_t count = size - at < GMMC_FLASH_BLOCK ? (size_t)(size - at) : GMMC_FLASH_BLOCK;
        if (!gmmc_fetch(image, slot + at, block, count))
            return SLOT_BROKEN;
        crc = gmmc_crc32(crc, block, count);
    }
    if (crc != CRC_OF_SEALED_BYTES)
        return SLOT_BROKEN;
    /* The mark counts only in a unit of its own, which is written after all the others. */
    at += -at & (program_unit(image->flash) - 1);
    return at < image->slot_size && gmmc_fetch(image, slot + at, block, 1) && block[0] == SLOT_MARK
               ? SLOT_MARKED
               : SLOT_WHOLE;
}

/* Erased flash reads as all ones on most parts, and as all zeros on some. */
static int spare_is_blank(const gmmc_image *image)
{
    uint8_t block[GMMC_FLASH_BLOCK], any = 0, all = 0xff;
    for (uint32_t at = 0; at < image->slot_size; at += GMMC_FLASH_BLOCK) {
        if (!gmmc_fetch(image, image->spare + at, block, sizeof block))
            return 0;
        for (size_t byte = 0; byte < sizeof block; byte++) {
            any |= block[byte];
            all &= block[byte];
        }
    }
    return any == all;
}

int gmmc_erase_spare(const gmmc_image *image)
{
    const gmmc_flash *flash = image->flash;
    for (uint32_t at = 0; at < image->slot_size; at += flash->sector_bytes)
        if (flash->erase(flash->context, image->spare + at))
            return 0;
    return spare_is_blank(image);
}

gmmc_status gmmc_choose_slot(gmmc_image *image)
{
    uint32_t current = image->current, spare = image->spare;
    int current_state = gmmc_slot_state(image, current), spare_state = gmmc_slot_state(image, spare);
    int exchange = spare_state != SLOT_BROKEN;
    if (current_state != SLOT_BROKEN && exchange) {
        uint32_t lead = gmmc_image_word(image->bytes + spare + SLOT_COUNTER) -
                        gmmc_image_word(image->bytes + current + SLOT_COUNTER);
        exchange = lead >> 31 ? current_state != SLOT_MARKED : spare_state == SLOT_MARKED;
    } else if (current_state == SLOT_BROKEN && !exchange) {
        return GMMC_DAMAGED;
    }
    if (exchange) {
        image->current = spare;
        image->spare = current;
    }
    /* From here on, whatever views the other slot is stale. */
    gmmc_slots *slots = &image->ubm.slots;
    slots->current = image->bytes + image->current;
    slots->spare = image->bytes + image->spare;
    slots->slot_size = image->slot_size;
    slots->counter = gmmc_image_word(slots->current + SLOT_COUNTER);
    gmmc_entry entry = {0};
    gmmc_status status;
    do
        status = gmmc_image_next(image, &entry);
    while (status == GMMC_OK);
    if (status != GMMC_NOT_FOUND)
        return status;
    return !image->flash || spare_is_blank(image) || gmmc_erase_spare(image) ? GMMC_OK : GMMC_FLASH_FAILED;
}

gmmc_status gmmc_image_open(gmmc_image *image, const uint8_t *bytes, size_t size, const gmmc_flash *flash)
{
    if (is_erased(flash, 0))
        return GMMC_WRONG_KIND;
    uint32_t limit = (uint32_t)size, head = size < IMAGE_BYTES ? 0 : gmmc_image_word(bytes + IMAGE_HEAD_SIZE);
    if (limit != size || limit > MAX_IMAGE_BYTES)
        limit = MAX_IMAGE_BYTES;
    /* With a head that cannot be right, look only far enough to name the fault. */
    if (head < IMAGE_BYTES || head > limit)
        head = limit < IMAGE_BYTES ? limit : IMAGE_BYTES;
    gmmc_status status = gmmc_check_file(bytes, (size_t)head, IMAGE_MAGIC_VALUE, IMAGE_VERSION,
                                         NEWEST_IMAGE_VERSION, IMAGE_BYTES);
    if (status != GMMC_OK)
        return status;
    uint32_t ubm_size = gmmc_image_word(bytes + IMAGE_UBM_SIZE);
    uint32_t slot_size = gmmc_image_word(bytes + IMAGE_SLOT_SIZE);
    uint8_t sector_bits = bytes[IMAGE_SECTOR_BITS], writable = sector_bits != 0;
    if (head % 4 || (writable && (sector_bits < MIN_SECTOR_BITS || sector_bits > MAX_SECTOR_BITS)))
        return GMMC_INVALID;
    uint32_t mask = ((uint32_t)1 << sector_bits) - 1, store = (head + ubm_size + mask) & ~mask;
    if (slot_size < SLOT_BYTES || slot_size & mask)
        return GMMC_INVALID;
    if (ubm_size > limit - head || store > limit || slot_size > (limit - store) >> writable)
        return GMMC_DAMAGED;
    image->flash = writable ? flash : NULL;
    /* Erasing sectors that the slots do not fill would take their neighbours too. */
    if (image->flash && (((uintptr_t)bytes + store) | slot_size) & (flash->sector_bytes - 1))
        return GMMC_MISALIGNED;
    image->bytes = bytes;
    image->levels.bytes = bytes + IMAGE_BYTES;
    image->levels.size = (size_t)head - IMAGE_BYTES - CHECKSUM_BYTES;
    image->slot_size = slot_size;
    image->room = slot_size - writable * (uint32_t)GMMC_FLASH_BLOCK;
    image->current = store;
    image->spare = store + writable * slot_size;
    image->size = image->spare + slot_size;
    status = gmmc_ubm_open(&image->ubm, bytes + head, (size_t)ubm_size);
    if (status == GMMC_OK)
        status = gmmc_choose_slot(image);
    /* A store that is too full for this flash's mark could not even erase a speaker. */
    if (status == GMMC_OK && !slot_holds(image, gmmc_image_word(bytes + image->current + SLOT_SIZE)))
        return GMMC_NO_ROOM;
    return status;
}

uint32_t gmmc_name_size(const char *name, uint32_t limit)
{
    uint32_t size = 0;
    while (size < limit && (uint8_t)name[size] >= ' ' && name[size] != 0x7f)
        size++;
    return name[size] || size > GMMC_MAX_NAME ? 0 : size;
}

gmmc_status gmmc_image_next(const gmmc_image *image, gmmc_entry *entry)
{
    if (entry->bytes && entry->counter != image->ubm.slots.counter)
        return GMMC_STALE;
    const uint8_t *slot = image->bytes + image->current;
    const uint8_t *next = entry->bytes ? entry->bytes + entry->size : slot + SLOT_BYTES;
    /* Unsigned, so that an entry of another image is out of range. */
    uint32_t at = (uint32_t)(next - slot), end = gmmc_image_word(slot + SLOT_SIZE) - CHECKSUM_BYTES;
    if (at == end)
        return GMMC_NOT_FOUND;
    if (at > end || end - at < ENTRY_BYTES)
        return GMMC_INVALID;
    const char *name = (const char *)next + ENTRY_BYTES;
    uint32_t left = end - at - ENTRY_BYTES, name_size = next[ENTRY_NAME_SIZE];
    uint32_t file_size = gmmc_image_word(next + ENTRY_FILE_SIZE);
    if (!name_size || name_size >= left || file_size >= left - name_size ||
        gmmc_name_size(name, name_size) != name_size)
        return GMMC_INVALID;
    entry->name = name;
    entry->bytes = next + ENTRY_BYTES + name_size + 1;
    entry->size = (size_t)file_size;
    entry->counter = image->ubm.slots.counter;
    return GMMC_OK;
}

int gmmc_same_name(const char *first, const char *second)
{
    for (; *first == *second; first++, second++)
        if (!*first)
            return 1;
    return 0;
}

gmmc_status gmmc_image_find(const gmmc_image *image, const char *name, gmmc_entry *entry)
{
    gmmc_status status;
    entry->bytes = NULL;
    do
        status = gmmc_image_next(image, entry);
    while (status == GMMC_OK && !gmmc_same_name(entry->name, name));
    if (status != GMMC_OK) {
        /* A caller that ignores the status must not be left holding somebody else. */
        entry->bytes = NULL;
        entry->size = 0;
    }
    return status;
}
