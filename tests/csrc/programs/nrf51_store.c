/* Changes an image through the nRF51's flash controller. The job is the image's address, then the changes. */
#include "changes.h"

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

int main(void)
{
    const uint8_t *job = FIRST_PART;
    void *start = (void *)load_u32(next_part(&job).bytes);
    const gmmc_flash flash = {.program = program, .erase = erase, .context = start, .sector_bytes = 1024};
    gmmc_image image;
    REQUIRE(gmmc_image_open(&image, start, 0x20000, &flash));
    for (part name; (name = next_part(&job)).size;) {
        print("status", apply(&image, name, next_part(&job)));
        REQUIRE(gmmc_image_open(&image, start, image.size, &flash));
        print("state", fingerprint(&image));
    }
    return 0;
}
