/* MAP adaptation of the means, a frame at a time. A running mean needs half the memory of a sum. */
#ifndef GMMC_STATISTICS_H
#define GMMC_STATISTICS_H

#include "arithmetic.h"
#include "gaussian.h"
#include "internal.h"
#include "shapes.h"

#define LEAST_POSTERIOR_Q8 8
/* Beyond this, a Gaussian slowly forgets, and a frame still moves it by more than rounding. */
#define MOST_COUNT_Q8 ((uint32_t)1024 << 8)

/* Writes the frame's distance from the Gaussian in each dimension, and returns its cost in bits. */
GMMC_INLINE int32_t whitened_cost_q12(const uint8_t *record, const int16_t *restrict frame,
                                      int16_t *restrict z_q8)
{
    const uint8_t *means = record_means(record), *scales = record_scales(record, GMMC_PRINT_COLUMNS);
    int shift = 10 + (int)record_precision(record);
    uint32_t energy_q16 = 0;
    UNROLL(8)
    for (uint32_t d = 0; d < GMMC_PRINT_COLUMNS; d++) {
        int16_t difference = (int16_t)(frame[d] - load_i16_at(means, d));
        z_q8[d] = (int16_t)narrowed(rounded((int32_t)difference * load_i16_at(scales, d), shift), 13);
        energy_q16 += (uint32_t)((int32_t)z_q8[d] * z_q8[d]);
    }
    return record_penalty_q12(record) + (int32_t)(energy_q16 >> 4);
}

GMMC_INLINE void move_towards(int16_t *restrict shifts_q11, const int16_t *restrict z_q8, int32_t share_q15)
{
    UNROLL(8)
    for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
        shifts_q11[d] =
            (int16_t)(shifts_q11[d] + rounded(((int32_t)z_q8[d] * 8 - shifts_q11[d]) * share_q15, 15));
}

LANE_INLINE void add_to_statistics(gmmc_statistics *statistics, const gmmc_ubm *ubm, const int16_t *frame,
                                   const gmmc_selection *selection)
{
    int16_t z_q8[PRINT_TOP][GMMC_PRINT_COLUMNS];
    int32_t costs_q12[PRINT_TOP], least_q12 = INT32_MAX;
    uint32_t odds_q16[PRINT_TOP], total_q16 = 0;
    for (int rank = 0; rank < PRINT_TOP; rank++) {
        costs_q12[rank] = whitened_cost_q12(ubm_record(ubm, selection->index[rank]), frame, z_q8[rank]);
        least_q12 = costs_q12[rank] < least_q12 ? costs_q12[rank] : least_q12;
    }
    for (int rank = 0; rank < PRINT_TOP; rank++) {
        odds_q16[rank] = (uint32_t)first_lane(exp2_minus_q16(splat(costs_q12[rank] - least_q12)));
        total_q16 += odds_q16[rank];
    }
    for (int rank = 0; rank < PRINT_TOP; rank++) {
        uint32_t posterior_q8 = odds_q16[rank] * 256 / total_q16;
        uint16_t index = selection->index[rank];
        if (posterior_q8 < LEAST_POSTERIOR_Q8)
            continue;
        uint32_t *count_q8 = &statistics->counts_q8[index];
        if (*count_q8 < MOST_COUNT_Q8)
            *count_q8 += posterior_q8;
        uint32_t share_q15 = (posterior_q8 << 15) / (*count_q8 + statistics->relevance_q8);
        move_towards(statistics->shifts_q11[index], z_q8[rank], (int32_t)share_q15);
    }
    if (statistics->frames < INT32_MAX - 2)
        statistics->frames += 2;
}

#endif
