/* The host library's voiceprints on its fastest kernel. The parts and the output are those of voiceprints.c.
 */
#include <string.h>

#include "host.h"
#include "voiceprint.h"

#define MAX_FRAMES 4096

static int16_t samples[80 * (MAX_FRAMES - 2)], frames[MAX_FRAMES * GMMC_PRINT_COLUMNS];
static gmmc_selection selections[MAX_FRAMES];
static uint8_t files[1 << 16];
static int8_t vectors[MAX_SPEAKERS * GMMC_VECTOR];
static int32_t columns[3][MAX_SPEAKERS];

/* Whether an attempt that is scored after each of many chunks ends on this score. */
static int streams_alike(const gmmc_tables *tables, const uint8_t *file, size_t size, size_t count,
                         int32_t score_q16)
{
    enum { CHUNK = 1111 };
    static gmmc_attempt attempt;
    if (gmmc_attempt_start(&attempt, tables, file, size) != GMMC_OK)
        return 0;
    for (size_t at = 0; at < count; at += CHUNK)
        gmmc_attempt_hear(&attempt, samples + at, count - at < CHUNK ? count - at : CHUNK);
    return attempt.score_q16 == score_q16;
}

int main(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job);
    next_part(&job);
    part pcm = next_part(&job);
    const gmmc_kernel *kernel = gmmc_kernel_at(0);
    uint64_t starts[MAX_SPEAKERS + 1] = {0};
    gmmc_gallery gallery = {0, files, starts, vectors, columns[0], columns[1], columns[2]};
    if (strcmp(gmmc_kernel_name(kernel), EXPECTED_KERNEL))
        return 1;
    for (part file; (file = next_part(&job)).size; gallery.count++) {
        memcpy(files + starts[gallery.count], file.bytes, file.size);
        starts[gallery.count + 1] = starts[gallery.count] + file.size;
    }
    gmmc_ubm ubm;
    gmmc_frontend frontend;
    size_t failed;
    REQUIRE(gmmc_ubm_open(&ubm, background.bytes, background.size));
    REQUIRE(gmmc_gallery_fill(&gallery, &ubm, &failed));
    REQUIRE(gmmc_frontend_start(&frontend, &ubm));
    frontend.state.learnt.pooling = ubm.voice != NULL;

    gmmc_statistics statistics;
    gmmc_voiceprint heard;
    load_halves(samples, pcm.bytes, pcm.size / 2);
    gmmc_compensator compensator = {0};
    gmmc_tables *tables = gmmc_tables_create(kernel, &ubm);
    size_t length = gmmc_frontend_batch(tables, &frontend, samples, pcm.size / 2, frames);
    REQUIRE(gmmc_select_batch(kernel, &ubm, frames, length, 0, selections, NULL));
    gmmc_statistics_start(&statistics, &ubm);
    gmmc_statistics_batch(tables, &statistics, frames, selections, length);
    gmmc_voiceprint_batch(tables, &compensator, &statistics, &frontend.state.learnt.voice.pool, &heard);
    print("status", gmmc_check_speech(&ubm, &frontend, NULL));
    print_voiceprint(&heard, &ubm);

    gmmc_likeness likenesses[MAX_SPEAKERS];
    int32_t scores_q16[MAX_SPEAKERS], best_q16 = INT32_MIN;
    gmmc_gallery_score(kernel, &gallery, &ubm, &heard, likenesses, scores_q16);
    for (size_t at = 0; at < gallery.count; at++) {
        if (at == 0 && !streams_alike(tables, files + starts[at], starts[at + 1] - starts[at], pcm.size / 2,
                                      scores_q16[at]))
            return 1;
        print("llr", (uint32_t)likenesses[at].llr_q16);
        print("score", (uint32_t)scores_q16[at]);
    }
    gmmc_match matches[MAX_SPEAKERS];
    gmmc_gallery_search(kernel, &gallery, &ubm, &heard, (gmmc_shift_limit){8.0f / 7, 0}, &best_q16, 1,
                        matches);
    gmmc_tables_destroy(tables);
    print("best", (uint32_t)best_q16);
    return 0;
}
