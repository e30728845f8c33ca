/* Remembers the latest update across power cuts, in a speaker store of one entry. See formats/UPDATE.md. */
#ifndef GMMC_LEDGER_H
#define GMMC_LEDGER_H

#include "store.h"

typedef struct {
    gmmc_image store;
    uint32_t start; /* its offset in the updater's flash, which is the room for the image */
    uint32_t counter;
    uint8_t finished;
} update_ledger;

gmmc_status gmmc_ledger_open(update_ledger *ledger, const gmmc_updater *updater);
/* After a power cut, the ledger holds these values or the ones before. */
gmmc_status gmmc_ledger_write(update_ledger *ledger, uint32_t counter, uint8_t finished);

#endif
