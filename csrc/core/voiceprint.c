/* Statistics to a voiceprint. Enrolment and verification share every step up to here. */
#include "compensation.h"

/* Takes out the directions in which one person's recordings differ, and shrinks those that many people share.
 */
GMMC_NOINLINE static void compensate(const gmmc_ubm *ubm, gmmc_row_reader *read_row, const void *source,
                                     int8_t *shifts_q6)
{
    uint32_t count = load_u16(ubm->compensation + COMPENSATION_DIRECTIONS), size = direction_bytes(ubm);
    const uint8_t *directions = first_direction(ubm);
    int16_t centred_q8[GMMC_PRINT_COLUMNS], values[GMMC_PRINT_COLUMNS];
    int32_t amounts[MOST_DIRECTIONS] = {0};
    for (uint32_t row = 0; row < ubm->components; row++) {
        read_row(source, row, centred_q8);
        centre_row(ubm, row, centred_q8, centred_q8);
        for (uint32_t k = 0; k < count; k++) {
            direction_row(directions + k * size, row, values);
            int32_t sum = 0;
            for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
                sum += (int32_t)values[d] * centred_q8[d];
            amounts[k] += sum;
        }
    }
    for (uint32_t k = 0; k < count; k++)
        amounts[k] = amount_to_remove(directions + k * size, amounts[k]);
    for (uint32_t row = 0; row < ubm->components; row++) {
        int32_t removed_q16[GMMC_PRINT_COLUMNS] = {0};
        for (uint32_t k = 0; k < count; k++) {
            direction_row(directions + k * size, row, values);
            for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
                removed_q16[d] += (int32_t)values[d] * (int16_t)amounts[k];
        }
        read_row(source, row, centred_q8);
        centre_row(ubm, row, centred_q8, centred_q8);
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
            *shifts_q6++ = (int8_t)compensated_q6(centred_q8[d], removed_q16[d]);
    }
}

GMMC_COLD void gmmc_voiceprint_measure(gmmc_voiceprint *print, const gmmc_ubm *ubm)
{
    uint32_t of_vector = print->has_vector ? gmmc_energy(print->vector, GMMC_VECTOR) : 0;
    gmmc_lengths_of(&print->lengths, gmmc_energy(print->shifts_q6, print_values(ubm)), of_vector);
}

void gmmc_voiceprint_read(gmmc_voiceprint *print, const gmmc_ubm *ubm, gmmc_row_reader *read_row,
                          const void *source, uint32_t frames, const gmmc_pool *pool)
{
    print->frames = frames;
    print->has_vector = !GMMC_SMALL && ubm->voice && pool->weight_q8;
    compensate(ubm, read_row, source, print->shifts_q6);
    if (!GMMC_SMALL && print->has_vector)
        gmmc_voice_vector(ubm->voice, pool, print->vector);
    gmmc_voiceprint_measure(print, ubm);
}

static void read_statistics(const void *source, uint32_t row, int16_t *shifts_q11)
{
    const gmmc_statistics *statistics = source;
    for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
        shifts_q11[d] = statistics->shifts_q11[row][d];
}

void gmmc_voiceprint_make(gmmc_voiceprint *print, const gmmc_ubm *ubm, const gmmc_statistics *statistics,
                          const gmmc_pool *pool)
{
    gmmc_voiceprint_read(print, ubm, read_statistics, statistics, statistics->frames, pool);
}
