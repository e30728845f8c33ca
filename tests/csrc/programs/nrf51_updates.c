/* Applies updates through the nRF51's flash controller. The job is the flash's address and size, then the
 * updates. It has no crypto, so it takes every signature on trust. */
#include "changes.h"
#include "nrf51_flash.h"

static int trust(const void *key, const uint8_t *message, size_t size, const uint8_t *signature)
{
    (void)key;
    return signature == message + size ? GMMC_SIGNATURE_GOOD : 0;
}

int main(void)
{
    static uint32_t workspace[1024];
    const uint8_t *job = FIRST_PART, *place = next_part(&job).bytes;
    void *start = (void *)load_u32(place);
    const gmmc_flash flash = {.program = program, .erase = erase, .context = start, .sector_bytes = 1024};
    const gmmc_updater updater = {start, load_u32(place + 4), &flash, trust, NULL};
    gmmc_image image;
    uint32_t counter;
    for (part update; (update = next_part(&job)).size;) {
        print("status",
              gmmc_update_apply(&image, &updater, update.bytes, update.size, workspace, sizeof workspace));
        REQUIRE(gmmc_update_counter(&updater, &counter));
        print("state", fingerprint(&image) ^ image.ubm.id);
        print("counter", counter);
    }
    return 0;
}
