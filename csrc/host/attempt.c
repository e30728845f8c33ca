/* One stream against one voiceprint. All that a chunk of audio needs is one call. */
#include <string.h>

#include "arithmetic.h"
#include "kernel.h"
#include "speaker.h"

#define HOPS_AT_ONCE 192

gmmc_status gmmc_attempt_start(gmmc_attempt *attempt, const gmmc_tables *tables, const uint8_t *file,
                               size_t size)
{
    const gmmc_ubm *ubm = tables->ubm;
    gmmc_speaker speaker;
    gmmc_status status = gmmc_lloyd_open(&speaker, ubm, file, size, NULL);
    if (status != GMMC_OK || !speaker.is_print)
        return status != GMMC_OK ? status : GMMC_INVALID;
    memset(attempt, 0, sizeof *attempt);
    attempt->tables = tables;
    const uint8_t *indices = speaker.streams[STREAM_MEANS].indices;
    for (uint32_t row = 0; row < ubm->components + (uint32_t)VECTOR_ROWS; row++)
        gmmc_print_row(&speaker, row, &indices, attempt->levels + row * GMMC_PRINT_COLUMNS);
    gmmc_lengths_of(&attempt->lengths, gmmc_energy(attempt->levels, print_values(ubm)),
                    gmmc_energy(attempt->levels + print_values(ubm), GMMC_VECTOR));
    attempt->spread_q10 = print_spread_q10(file);
    gmmc_quality_terms(file, speaker.size, 0, attempt->terms_q16);
    gmmc_statistics_start(&attempt->statistics, ubm);
    status = gmmc_frontend_start(&attempt->frontend, ubm);
    attempt->frontend.state.learnt.pooling = ubm->voice != NULL;
    return status;
}

static void gather(gmmc_attempt *attempt, const int16_t *pcm, size_t count)
{
    const gmmc_kernel *kernel = attempt->tables->kernel;
    const gmmc_ubm *ubm = attempt->tables->ubm;
    int16_t frames[HOPS_AT_ONCE + 2][GMMC_PRINT_COLUMNS];
    gmmc_selection selections[HOPS_AT_ONCE + 2];
    size_t found = gmmc_frontend_batch(attempt->tables, &attempt->frontend, pcm, count, *frames);
    /* Statistics take only the second frame of each pair. */
    if (ubm->shortlists) {
        for (size_t at = 1; at < found; at += 2)
            gmmc_select(ubm, frames[at], &selections[at]);
    } else {
        uint32_t order[HOPS_AT_ONCE / 2 + 1];
        for (uint32_t at = 0; at < found / 2; at++)
            order[at] = 2 * at + 1;
        const candidates all = {ubm->gaussians, NULL, ubm->components, ubm->dimensions};
        kernel->rank(&all, *frames, order, found / 2, selections);
    }
    gmmc_statistics_batch(attempt->tables, &attempt->statistics, *frames, selections, found);
}

static void score(gmmc_attempt *attempt)
{
    const gmmc_kernel *kernel = attempt->tables->kernel;
    const gmmc_ubm *ubm = attempt->tables->ubm;
    gmmc_voiceprint print;
    gmmc_likeness likeness;
    gmmc_voiceprint_batch(attempt->tables, &attempt->compensator, &attempt->statistics,
                          &attempt->frontend.state.learnt.voice.pool, &print);
    const int32_t products[2] = {
        kernel->dot(attempt->levels, print.shifts_q6, print_values(ubm)),
        print.has_vector ? kernel->dot(attempt->levels + print_values(ubm), print.vector, GMMC_VECTOR) : 0};
    gmmc_print_likeness(ubm, &print, attempt->spread_q10, &attempt->lengths, products, &likeness);
    attempt->terms_q16[TEST_TERM] = gmmc_test_term_q16(print.frames);
    attempt->llr_q16 = likeness.llr_q16;
    attempt->score_q16 = gmmc_print_score_q16(ubm, &likeness, attempt->terms_q16);
}

uint32_t gmmc_attempt_hear(gmmc_attempt *attempt, const int16_t *pcm, size_t count)
{
    uint32_t before = attempt->frontend.speech;
    for (size_t taken; count; count -= taken, pcm += taken) {
        taken = count < HOPS_AT_ONCE * GMMC_HOP ? count : HOPS_AT_ONCE * GMMC_HOP;
        gather(attempt, pcm, taken);
    }
    if (attempt->frontend.speech != before)
        score(attempt);
    return gmmc_heard_enough(&attempt->frontend) ? attempt->frontend.speech : 0;
}
