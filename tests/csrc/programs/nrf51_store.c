/* Changes an image through the nRF51's flash controller. The job is the image's address, then the changes. */
#include "changes.h"
#include "nrf51_flash.h"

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
