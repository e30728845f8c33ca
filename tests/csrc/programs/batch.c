/* The host library's batches on its fastest kernel. The parts and the output are those of core.c. */
#include <string.h>

#include "host.h"
#include "internal.h"
#include "job.h"

#define MAX_SPEAKERS 8
#define MAX_FRAMES 4096

static int16_t samples[160 * (MAX_FRAMES - 1)], frames[MAX_FRAMES * GMMC_MAX_DIMENSIONS];
static gmmc_selection selections[MAX_FRAMES];
static uint8_t files[1 << 20];

int main(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job), levels = next_part(&job), pcm = next_part(&job);
    const gmmc_kernel *kernel = gmmc_kernel_at(0);
    gmmc_ubm ubm;
    gmmc_frontend frontend;
    gmmc_variety variety = {{0}, 0};
    gmmc_roster *roster;
    uint64_t starts[MAX_SPEAKERS + 1] = {0};
    int64_t totals[MAX_SPEAKERS] = {0};
    int32_t llrs_q16[MAX_SPEAKERS], scores_q16[MAX_SPEAKERS];
    size_t count = 0, failed;
    if (strcmp(gmmc_kernel_name(kernel), EXPECTED_KERNEL))
        return 1;
    for (part file; (file = next_part(&job)).size; count++) {
        memcpy(files + starts[count], file.bytes, file.size);
        starts[count + 1] = starts[count] + file.size;
    }
    load_halves(samples, pcm.bytes, pcm.size / 2);
    REQUIRE(gmmc_ubm_open(&ubm, background.bytes, background.size));
    REQUIRE(gmmc_frontend_start(&frontend, &ubm));
    REQUIRE(gmmc_roster_create(kernel, &ubm, &levels, files, starts, count, &roster, &failed));

    gmmc_tables *tables = gmmc_tables_create(kernel, &ubm);
    size_t length = gmmc_frontend_batch(tables, &frontend, samples, pcm.size / 2, frames);
    gmmc_tables_destroy(tables);
    print("frames", crc_of_halves(0, frames, length * round_up4(ubm.dimensions)));
    REQUIRE(gmmc_select_batch(kernel, &ubm, frames, length, 0, selections, &variety));
    print("selections", crc_of_halves(0, selections, length * GMMC_TOP));
    REQUIRE(gmmc_roster_score(roster, frames, selections, length, NULL, totals));
    REQUIRE(gmmc_select_batch(kernel, &ubm, frames, length, 1, selections, NULL));
    print("exhaustive", crc_of_halves(0, selections, length * GMMC_TOP));
    print("status", gmmc_check_speech(&ubm, &frontend, &variety));
    gmmc_roster_results(roster, totals, (uint32_t)length, llrs_q16, scores_q16);
    for (size_t at = 0; at < count; at++)
        print_speaker(totals[at], llrs_q16[at], scores_q16[at]);
    gmmc_roster_destroy(roster);
    return 0;
}
