/* Opens each part as an image, from a buffer of exactly its size, and walks and opens its speakers. */
#include "job.h"
#include <stdlib.h>
#include <string.h>

int main(void)
{
    static uint32_t workspace[1024];
    const uint8_t *job = FIRST_PART;
    for (part file; (file = next_part(&job)).size;) {
        uint8_t *bytes = memcpy(malloc(file.size), file.bytes, file.size);
        gmmc_image image;
        gmmc_speaker speaker;
        gmmc_entry entry = {0}, found;
        gmmc_status status = gmmc_image_open(&image, bytes, file.size, NULL);
        uint32_t opened = 0;
        while (status == GMMC_OK && gmmc_image_next(&image, &entry) == GMMC_OK) {
            REQUIRE(gmmc_image_find(&image, entry.name, &found));
            opened += gmmc_speaker_open(&speaker, &image.ubm, found.bytes, found.size, &image.levels,
                                        workspace, sizeof workspace) == GMMC_OK;
        }
        print("status", status);
        print("speakers", opened);
        free(bytes);
    }
    return 0;
}
