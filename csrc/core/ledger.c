#include "ledger.h"

#define RECORD_NAME "u"
enum { RECORD_COUNTER = 0, RECORD_FINISHED = 4, RECORD_BYTES = 5 };

static int has_mark(const gmmc_image *store, uint32_t slot)
{
    uint8_t first;
    return gmmc_fetch(store, slot + program_unit(store->flash), &first, 1) && first == SLOT_MARK;
}

GMMC_COLD gmmc_status gmmc_ledger_open(update_ledger *ledger, const gmmc_updater *updater)
{
    const gmmc_flash *flash = updater->flash;
    /* A slot takes a unit for the record and one for the mark. */
    uint32_t slot_size =
        flash->sector_bytes > program_unit(flash) ? flash->sector_bytes : 2 * flash->sector_bytes;
    if (!has_usable_unit(flash))
        return GMMC_INVALID;
    if (((uintptr_t)updater->bytes | updater->size) & (flash->sector_bytes - 1))
        return GMMC_MISALIGNED;
    if (updater->size <= 2 * slot_size)
        return GMMC_NO_ROOM;
    ledger->start = updater->size - 2 * slot_size;
    ledger->counter = 0;
    ledger->finished = 1;
    gmmc_image *store = &ledger->store;
    store->bytes = updater->bytes;
    store->flash = flash;
    store->slot_size = slot_size;
    store->room = slot_size - GMMC_FLASH_BLOCK;
    store->current = ledger->start;
    store->spare = ledger->start + slot_size;
    store->ubm.slots.counter = 0;
    gmmc_status status = gmmc_choose_slot(store);
    /* No update was ever recorded. With a mark, one was, and starting again would let old updates in. */
    if (status == GMMC_DAMAGED && !has_mark(store, store->current) && !has_mark(store, store->spare))
        return GMMC_OK;
    if (status != GMMC_OK)
        return status;
    gmmc_entry record;
    if (gmmc_image_find(store, RECORD_NAME, &record) != GMMC_OK || record.size != RECORD_BYTES)
        return GMMC_DAMAGED;
    ledger->counter = gmmc_image_word(record.bytes + RECORD_COUNTER);
    ledger->finished = record.bytes[RECORD_FINISHED];
    return GMMC_OK;
}

GMMC_COLD gmmc_status gmmc_ledger_write(update_ledger *ledger, uint32_t counter, uint8_t finished)
{
    uint8_t bytes[RECORD_BYTES];
    for (int at = 0; at < RECORD_FINISHED; at++)
        bytes[RECORD_COUNTER + at] = (uint8_t)(counter >> 8 * at);
    bytes[RECORD_FINISHED] = finished;
    const gmmc_entry record = {RECORD_NAME, bytes, sizeof bytes, 0};
    gmmc_status status = gmmc_write_slot(&ledger->store, NULL, &record, ledger->store.ubm.slots.counter + 1);
    /* A first record that went wrong must not leave its mark, or the ledger would count as damaged. */
    if (status != GMMC_OK)
        gmmc_erase_spare(&ledger->store);
    return status;
}

GMMC_COLD gmmc_status gmmc_update_counter(const gmmc_updater *updater, uint32_t *counter)
{
    update_ledger ledger;
    gmmc_status status = gmmc_ledger_open(&ledger, updater);
    *counter = status == GMMC_OK ? ledger.counter : UINT32_MAX;
    return status;
}
