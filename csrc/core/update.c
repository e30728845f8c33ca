/* Checks a signed update and applies it. formats/UPDATE.md describes the file and the order of the steps. */
#include "ledger.h"

#define NEWEST_UPDATE_VERSION 1

enum { ACTION_PUT, ACTION_REMOVE, ACTION_IMAGE };

typedef struct {
    const uint8_t *file, *signature;
    const char *name;
    uint32_t file_size, counter;
    uint8_t action;
} signed_update;

static gmmc_status read_update(signed_update *update, const gmmc_updater *updater, const uint8_t *bytes,
                               size_t size)
{
    const size_t least = UPDATE_BYTES + 1 + GMMC_SIGNATURE_BYTES;
    if (size <= UPDATE_VERSION || gmmc_image_word(bytes) != UPDATE_MAGIC_VALUE)
        return GMMC_WRONG_KIND;
    if (bytes[UPDATE_VERSION] > NEWEST_UPDATE_VERSION)
        return GMMC_NEWER_VERSION;
    if (size < least)
        return GMMC_DAMAGED;
    uint16_t name_size = load_u16(bytes + UPDATE_NAME_SIZE);
    update->file_size = gmmc_image_word(bytes + UPDATE_FILE_SIZE);
    if (update->file_size > size - least || name_size > size - least - update->file_size)
        return GMMC_DAMAGED;
    update->file = bytes + UPDATE_BYTES;
    update->name = (const char *)update->file + update->file_size;
    update->signature = (const uint8_t *)update->name + name_size + 1;
    size_t signed_size = (size_t)(update->signature - bytes);
    if (updater->check_signature(updater->key, bytes, signed_size, update->signature) != GMMC_SIGNATURE_GOOD)
        return GMMC_BAD_SIGNATURE;
    update->action = bytes[UPDATE_ACTION];
    update->counter = gmmc_image_word(bytes + UPDATE_COUNTER);
    int is_named = name_size && gmmc_name_size(update->name, name_size) == name_size;
    int is_valid = update->action == ACTION_IMAGE ? !name_size : update->action < ACTION_IMAGE && is_named;
    return is_valid && bytes[UPDATE_VERSION] ? GMMC_OK : GMMC_INVALID;
}

static gmmc_status change_speaker(gmmc_image *image, update_ledger *ledger, const signed_update *update,
                                  void *workspace, size_t workspace_size)
{
    gmmc_speaker speaker;
    gmmc_status status =
        gmmc_image_open(image, ledger->store.bytes, (size_t)ledger->start, ledger->store.flash);
    if (status == GMMC_OK && update->action == ACTION_PUT)
        status = gmmc_speaker_open(&speaker, &image->ubm, update->file, (size_t)update->file_size,
                                   &image->levels, workspace, workspace_size);
    if (status == GMMC_OK)
        status = gmmc_ledger_write(ledger, update->counter, 0);
    if (status != GMMC_OK)
        return status;
    if (update->action == ACTION_PUT)
        return gmmc_image_put(image, update->name, &speaker);
    /* The speaker may be gone already, as when a removal is applied again after a power cut. */
    status = gmmc_image_erase(image, update->name);
    return status == GMMC_NOT_FOUND ? GMMC_OK : status;
}

/* Copies whole units from one image to the same place in another, and returns whether they read back. */
static int copy_units(const gmmc_image *target, const gmmc_image *source, uint32_t start, uint32_t end)
{
    flash_writer writer;
    start_writing(&writer, target->flash, start);
    for (uint32_t at = start; at < end; at++)
        gmmc_write_byte(&writer, source->bytes[at]);
    uint32_t crc = 0;
    for (uint32_t at = start; at < end; at += GMMC_FLASH_BLOCK) {
        if (!gmmc_fetch(target, at, writer.block, GMMC_FLASH_BLOCK))
            return 0;
        crc = gmmc_crc32(crc, writer.block, GMMC_FLASH_BLOCK);
    }
    return !writer.failed && crc == writer.crc;
}

/* Returns whether the range is then blank. */
static int erase_range(const gmmc_image *target, uint32_t start, uint32_t end)
{
    gmmc_image range = *target;
    range.spare = start;
    range.slot_size = end - start;
    return gmmc_erase_spare(&range);
}

static gmmc_status replace_image(gmmc_image *image, update_ledger *ledger, const signed_update *update)
{
    gmmc_image source;
    gmmc_status status = gmmc_image_open(&source, update->file, (size_t)update->file_size, NULL);
    if (status != GMMC_OK)
        return status;
    if (source.current == source.spare)
        return GMMC_UNSUPPORTED;
    const gmmc_flash *flash = ledger->store.flash;
    gmmc_image target = source;
    target.bytes = ledger->store.bytes;
    target.flash = flash;
    if ((source.current | source.slot_size) & (flash->sector_bytes - 1))
        return GMMC_MISALIGNED;
    if (source.size > ledger->start ||
        !slot_holds(&target, gmmc_image_word(source.bytes + source.current + SLOT_SIZE)))
        return GMMC_NO_ROOM;
    status = gmmc_ledger_write(ledger, update->counter, 0);
    if (status != GMMC_OK)
        return status;

    /* Handles on the old image are stale from here on, even if the rest fails. */
    image->ubm.slots.current = NULL;
    /* Handles know their slot by its counter. A piece of the signature is unlike the old image's. */
    uint32_t slot_counter = gmmc_image_word(update->signature);
    const gmmc_entry no_change = {"", NULL, 0, 0};
    uint32_t unit = program_unit(flash);
    /* The header goes first and comes back last, so that there is no image unless there is all of it. */
    if (!erase_range(&target, 0, flash->sector_bytes) ||
        !erase_range(&target, flash->sector_bytes, ledger->start) ||
        gmmc_write_slot(&target, &source, &no_change, slot_counter) != GMMC_OK ||
        !copy_units(&target, &source, unit, source.size - 2 * source.slot_size) ||
        !copy_units(&target, &source, 0, unit))
        return GMMC_FLASH_FAILED;
    return gmmc_image_open(image, target.bytes, (size_t)ledger->start, flash);
}

GMMC_COLD gmmc_status gmmc_update_apply(gmmc_image *image, const gmmc_updater *updater, const uint8_t *bytes,
                                        size_t size, void *workspace, size_t workspace_size)
{
    signed_update update;
    update_ledger ledger;
    gmmc_status status = read_update(&update, updater, bytes, size);
    if (status != GMMC_OK)
        return status;
    uintptr_t end = (uintptr_t)update.signature + GMMC_SIGNATURE_BYTES;
    if (end > (uintptr_t)updater->bytes && (uintptr_t)bytes < (uintptr_t)updater->bytes + updater->size)
        return GMMC_INVALID;
    status = gmmc_ledger_open(&ledger, updater);
    if (status != GMMC_OK)
        return status;
    if (update.counter < ledger.counter || (update.counter == ledger.counter && ledger.finished))
        return GMMC_REPLAYED;
    status = update.action == ACTION_IMAGE
                 ? replace_image(image, &ledger, &update)
                 : change_speaker(image, &ledger, &update, workspace, workspace_size);
    return status == GMMC_OK ? gmmc_ledger_write(&ledger, update.counter, 1) : status;
}
