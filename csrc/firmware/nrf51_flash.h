/* A gmmc_flash's callbacks for the nRF51. Their context is the image's address. */
#include "bytes.h"
#include "gmmc.h"

#define NVMC(offset) (*(volatile uint32_t *)(0x4001e000 + (offset)))
#define READY NVMC(0x400)
#define CONFIG NVMC(0x504)
#define ERASEPAGE NVMC(0x508)

enum { LOCKED, WRITING, ERASING };

static int finish(void)
{
    while (!READY)
        continue;
    CONFIG = LOCKED;
    return 0;
}

static int program(void *start, uint32_t offset, const uint8_t *block)
{
    for (uint32_t at = 0; at < GMMC_FLASH_BLOCK; at += 4) {
        CONFIG = WRITING;
        *(volatile uint32_t *)((uintptr_t)start + offset + at) = load_u32(block + at);
        finish();
    }
    return 0;
}

static int erase(void *start, uint32_t offset)
{
    CONFIG = ERASING;
    ERASEPAGE = (uintptr_t)start + offset;
    return finish();
}
