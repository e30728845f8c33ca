/* Rebuilds one Gaussian's shift from a decoded compact speaker, so that the whole model is never in RAM.
 * With several lanes this reads a few values past the coefficients, which the host's workspace allows for. */
#ifndef GMMC_COMPACT_SHIFT_H
#define GMMC_COMPACT_SHIFT_H

#include "priors.h"
#include "speaker.h"

#define MAX_RESIDUAL_UNIT_Q20 ((int32_t)1 << 21)

typedef union {
    lane lanes[(GMMC_MAX_DIMENSIONS + GMMC_LANES - 1) / GMMC_LANES];
    int32_t values[GMMC_MAX_DIMENSIONS];
} row_sums;

/* Where a speaker's workspace holds row k of the coefficients, at dimension d. Rows go in pairs. */
GMMC_INLINE uint32_t coefficient_at(uint32_t k, uint32_t d, uint32_t rank, uint32_t dimensions)
{
    (void)rank;
    return (k / 2 * dimensions + d) * 2 + k % 2;
}

LANE_INLINE void combine_rows(const int16_t *coefficients, uint32_t dimensions, const uint8_t *basis,
                              uint32_t rank, row_sums *sums_q20)
{
    uint32_t groups = (dimensions + GMMC_LANES - 1) / GMMC_LANES;
    for (uint32_t group = 0; group < groups; group++)
        sums_q20->lanes[group] = splat(0);
    for (uint32_t k = 0; k < rank; k += 4, coefficients += 4 * dimensions) {
        lane first = splat(load_i32_at(basis, k / 2)), second = splat(load_i32_at(basis, k / 2 + 1));
        for (uint32_t group = 0; group < groups; group++) {
            const int16_t *pairs = coefficients + 2 * GMMC_LANES * group;
            lane sum = pair_dot(sums_q20->lanes[group], load_pairs(pairs), first);
            sums_q20->lanes[group] = pair_dot(sum, load_pairs(pairs + 2 * dimensions), second);
        }
    }
}

/* Returns the OR of the shifts' magnitudes. */
LANE_INLINE int round_shifts(row_sums *sums_q20, uint32_t dimensions, int16_t *shift)
{
    int32_t magnitudes = 0;
    for (uint32_t group = 0; group < (dimensions + GMMC_LANES - 1) / GMMC_LANES; group++)
        sums_q20->lanes[group] = lane_clamp(rounded_shift(sums_q20->lanes[group], 14), MAX_SHIFT_Q6);
    for (uint32_t d = 0; d < dimensions; d++) {
        int32_t value = sums_q20->values[d];
        shift[d] = (int16_t)value;
        magnitudes |= value < 0 ? -value : value;
    }
    return (int)magnitudes;
}

#include "arm_compact_shift.h"

LANE_FUNCTION int compact_mean_shift(const gmmc_speaker *speaker, uint16_t index, int16_t *shift)
{
    const compact_priors priors = view_priors(speaker->ubm);
    uint32_t dimensions = speaker->ubm->dimensions;
    row_sums sums_q20;
    combine_rows(speaker->coefficients, dimensions, priors.basis + 2 * priors.rank * index, priors.rank,
                 &sums_q20);
    int32_t unit_q20 = speaker->residual_unit * load_i16_at(priors.row_scales, index) >> 4;
    unit_q20 = unit_q20 < MAX_RESIDUAL_UNIT_Q20 ? unit_q20 : MAX_RESIDUAL_UNIT_Q20;
    for (uint32_t at = speaker->row_starts[index]; at < speaker->row_starts[index + 1]; at++) {
        int16_t level_and_column = (int16_t)speaker->residuals[at];
        sums_q20.values[level_and_column & 127] += (level_and_column >> 7) * unit_q20;
    }
    return round_shifts(&sums_q20, dimensions, shift);
}

#endif
