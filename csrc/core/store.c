/* Changes an image's speakers, by writing them all to the spare slot and then erasing the old one. */
#include "store.h"
#include "handles.h"
#include "speaker.h"

void gmmc_write_byte(flash_writer *writer, uint8_t byte)
{
    const gmmc_flash *flash = writer->flash;
    uint8_t *buffer = writer->unit > GMMC_FLASH_BLOCK ? flash->unit_buffer : writer->block;
    uint32_t in_unit = writer->offset++ & (writer->unit - 1);
    writer->crc = gmmc_crc32(writer->crc, &byte, 1);
    buffer[in_unit] = byte;
    if (in_unit == writer->unit - 1 && !writer->failed)
        writer->failed = flash->program(flash->context, writer->offset - writer->unit, buffer);
}

static void write_word(flash_writer *writer, uint32_t word)
{
    for (int shift = 0; shift < 32; shift += 8)
        gmmc_write_byte(writer, (uint8_t)(word >> shift));
}

/* Returns the bytes that the entry takes. Without a writer, it only measures. */
static uint32_t write_entry(flash_writer *writer, const gmmc_entry *entry)
{
    uint32_t name_size = gmmc_name_size(entry->name, GMMC_MAX_NAME);
    if (writer) {
        write_word(writer, (uint32_t)entry->size);
        gmmc_write_byte(writer, (uint8_t)name_size);
        for (uint32_t at = 0; at <= name_size; at++)
            gmmc_write_byte(writer, (uint8_t)entry->name[at]);
        for (size_t at = 0; at < entry->size; at++)
            gmmc_write_byte(writer, entry->bytes[at]);
    }
    return ENTRY_BYTES + name_size + 1 + (uint32_t)entry->size;
}

static uint32_t write_entries(flash_writer *writer, const gmmc_image *source, const gmmc_entry *change)
{
    uint32_t size = 0;
    for (gmmc_entry entry = {0}; source && gmmc_image_next(source, &entry) == GMMC_OK;)
        if (!gmmc_same_name(entry.name, change->name))
            size += write_entry(writer, &entry);
    return change->bytes ? size + write_entry(writer, change) : size;
}

gmmc_status gmmc_write_slot(gmmc_image *image, const gmmc_image *source, const gmmc_entry *change,
                            uint32_t counter)
{
    uint32_t size = SLOT_BYTES + write_entries(NULL, source, change) + CHECKSUM_BYTES, target = image->spare;
    if (!slot_holds(image, size))
        return GMMC_NO_ROOM;
    flash_writer writer;
    start_writing(&writer, image->flash, target);
    writer.failed = !gmmc_erase_spare(image);
    write_word(&writer, counter);
    write_word(&writer, size);
    write_entries(&writer, source, change);
    write_word(&writer, writer.crc);
    while (writer.offset % GMMC_FLASH_BLOCK)
        gmmc_write_byte(&writer, BLANK_BYTE);
    /* The mark fills the rest of this unit, and the whole of the next. */
    for (uint32_t left = (-size & (writer.unit - GMMC_FLASH_BLOCK)) + writer.unit; left; left--)
        gmmc_write_byte(&writer, SLOT_MARK);
    return gmmc_choose_slot(image) == GMMC_OK && image->current == target && !writer.failed
               ? GMMC_OK
               : GMMC_FLASH_FAILED;
}

static gmmc_status rewrite(gmmc_image *image, const gmmc_entry *change)
{
    if (!image->flash)
        return GMMC_UNSUPPORTED;
    if (!has_usable_unit(image->flash))
        return GMMC_INVALID;
    /* Flash may have decayed since it was opened, and a new checksum would hide that. */
    if (gmmc_slot_state(image, image->current) == SLOT_BROKEN)
        return GMMC_DAMAGED;
    uint32_t counter = gmmc_image_word(image->bytes + image->current + SLOT_COUNTER);
    return gmmc_write_slot(image, image, change, counter + 1);
}

gmmc_status gmmc_image_put(gmmc_image *image, const char *name, const gmmc_speaker *speaker)
{
    gmmc_entry change = {name, speaker->bytes, (size_t)speaker->size, 0};
    if (!is_current(speaker))
        return GMMC_STALE;
    if (!gmmc_name_size(name, GMMC_MAX_NAME))
        return GMMC_INVALID;
    if (speaker->ubm != &image->ubm)
        return GMMC_WRONG_UBM;
    if (speaker->bytes[SPEAKER_CODEC] == CODEC_LLOYD && !speaker->is_print &&
        (uintptr_t)speaker->levels - (uintptr_t)image->levels.bytes >= image->levels.size)
        return GMMC_NO_LEVELS;
    return rewrite(image, &change);
}

gmmc_status gmmc_image_erase(gmmc_image *image, const char *name)
{
    gmmc_entry change;
    gmmc_status status = gmmc_image_find(image, name, &change);
    change.bytes = NULL;
    return status == GMMC_OK ? rewrite(image, &change) : status;
}
