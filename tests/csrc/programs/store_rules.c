/* The changes that a store must refuse without touching flash. The job is two images.
 * The first is writable and holds compact speaker "a"; the second is read-only and holds Lloyd-Max "b". */
#include "job.h"
#include <string.h>

static int count_program(void *calls, uint32_t offset, const uint8_t *block)
{
    (void)offset, (void)block;
    return ++*(int *)calls;
}

static int count_erase(void *calls, uint32_t offset)
{
    return count_program(calls, offset, NULL);
}

int main(void)
{
    static uint8_t memory[4096] __attribute__((aligned(4096)));
    static uint32_t workspace[1024];
    const uint8_t *job = FIRST_PART;
    part first = next_part(&job), second = next_part(&job);
    int calls = 0;
    gmmc_flash flash = {
        .program = count_program, .erase = count_erase, .context = &calls, .sector_bytes = 4096};
    gmmc_image image, fixed;
    gmmc_entry a, b;
    gmmc_speaker speaker;
    memcpy(memory, first.bytes, first.size);
    print("sector", gmmc_image_open(&image, memory, sizeof memory, &flash));
    flash.sector_bytes = 256;
    memcpy(memory + 4, first.bytes, first.size);
    print("address", gmmc_image_open(&image, memory + 4, first.size, &flash));
    memcpy(memory, first.bytes, first.size);
    REQUIRE(gmmc_image_open(&image, memory, sizeof memory, &flash));
    REQUIRE(gmmc_image_open(&fixed, second.bytes, second.size, &flash));
    print("fixed", gmmc_image_erase(&fixed, "b"));
    print("absent", gmmc_image_find(&image, "ab", &a));
    print("left", a.bytes || a.size);
    REQUIRE(gmmc_image_find(&image, "a", &a));
    REQUIRE(gmmc_image_find(&fixed, "b", &b));
    REQUIRE(gmmc_lloyd_open(&speaker, &fixed.ubm, b.bytes, b.size, &fixed.levels));
    print("ubm", gmmc_image_put(&image, "b", &speaker));
    REQUIRE(gmmc_lloyd_open(&speaker, &image.ubm, b.bytes, b.size, &fixed.levels));
    print("table", gmmc_image_put(&image, "b", &speaker));
    REQUIRE(gmmc_compact_open(&speaker, &image.ubm, a.bytes, a.size, workspace, sizeof workspace));
    memory[image.current + SLOT_COUNTER] ^= 1;
    print("decayed", gmmc_image_put(&image, "a", &speaker));
    print("calls", (uint32_t)calls);
    return 0;
}
