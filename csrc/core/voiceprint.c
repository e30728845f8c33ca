/* Statistics to a voiceprint. Enrolment and verification share every step up to here. */
#include "arithmetic.h"
#include "internal.h"
#include "shapes.h"

#define ROW_BYTES (GMMC_PRINT_COLUMNS / 2)

/* One Gaussian's shifts, less the mean of everybody's. */
GMMC_INLINE void centred_row(const gmmc_ubm *ubm, gmmc_row_reader *read_row, const void *source, uint32_t row,
                             int16_t *centred_q8)
{
    const uint8_t *means_q8 = ubm->compensation + COMPENSATION_BYTES + row * GMMC_PRINT_COLUMNS;
    const int16_t *shifts_q11 = centred_q8;
    read_row(source, row, centred_q8);
    for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
        centred_q8[d] = (int16_t)((shifts_q11[d] >> 3) - (int8_t)load_u8(means_q8 + d));
}

/* One Gaussian's part of a direction. A byte holds a column of the first half, under one of the second. */
GMMC_INLINE void direction_row(const uint8_t *direction, uint32_t row, int16_t *restrict values)
{
    const uint8_t *scales = direction + DIRECTION_SCALES,
                  *bytes = direction + DIRECTION_VALUES + row * ROW_BYTES;
    for (int d = 0; d < ROW_BYTES; d++) {
        values[d] = (int16_t)(((load_u8(bytes + d) & 15) - 8) * (load_u8(scales + d) & 15));
        values[ROW_BYTES + d] =
            (int16_t)(((load_u8(bytes + d) >> 4) - 8) * (load_u8(scales + ROW_BYTES + d) & 15));
    }
}

/* Takes out the directions in which one person's recordings differ, and shrinks those that many people share.
 */
GMMC_NOINLINE static void compensate(const gmmc_ubm *ubm, gmmc_row_reader *read_row, const void *source,
                                     int8_t *shifts_q6)
{
    uint32_t count = load_u16(ubm->compensation + COMPENSATION_DIRECTIONS), size = direction_bytes(ubm);
    const uint8_t *directions = ubm->compensation + COMPENSATION_BYTES + print_values(ubm);
    int16_t centred_q8[GMMC_PRINT_COLUMNS], values[GMMC_PRINT_COLUMNS];
    int32_t amounts[MOST_DIRECTIONS] = {0};
    for (uint32_t row = 0; row < ubm->components; row++) {
        centred_row(ubm, read_row, source, row, centred_q8);
        for (uint32_t k = 0; k < count; k++) {
            direction_row(directions + k * size, row, values);
            int32_t sum = 0;
            for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
                sum += (int32_t)values[d] * centred_q8[d];
            amounts[k] += sum;
        }
    }
    for (uint32_t k = 0; k < count; k++)
        amounts[k] =
            narrowed((int32_t)((int64_t)amounts[k] * load_i32_at(directions + k * size, 0) >> 32), 16);
    for (uint32_t row = 0; row < ubm->components; row++) {
        int32_t removed_q16[GMMC_PRINT_COLUMNS] = {0};
        for (uint32_t k = 0; k < count; k++) {
            direction_row(directions + k * size, row, values);
            for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
                removed_q16[d] += (int32_t)values[d] * (int16_t)amounts[k];
        }
        centred_row(ubm, read_row, source, row, centred_q8);
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
            *shifts_q6++ =
                (int8_t)within(rounded((int32_t)centred_q8[d] * 256 - removed_q16[d], 10), -127, 127);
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
