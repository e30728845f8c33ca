/* The steps that take the channel out of a speaker's shifts. */
#ifndef GMMC_COMPENSATION_H
#define GMMC_COMPENSATION_H

#include "arithmetic.h"
#include "internal.h"
#include "lanes.h"
#include "shapes.h"

#define ROW_BYTES (GMMC_PRINT_COLUMNS / 2)

/* One Gaussian's shifts, less the mean of everybody's. */
GMMC_INLINE void centre_row(const gmmc_ubm *ubm, uint32_t row, const int16_t *shifts_q11, int16_t *centred_q8)
{
    const uint8_t *means_q8 = ubm->compensation + COMPENSATION_BYTES + row * GMMC_PRINT_COLUMNS;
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

GMMC_INLINE const uint8_t *first_direction(const gmmc_ubm *ubm)
{
    return ubm->compensation + COMPENSATION_BYTES + print_values(ubm);
}

/* `product` is of the direction with the centred shifts. */
GMMC_INLINE int32_t amount_to_remove(const uint8_t *direction, int32_t product)
{
    return narrowed((int32_t)((int64_t)product * load_i32_at(direction, 0) >> 32), 16);
}

LANE_INLINE lane compensated_q6(lane centred_q8, lane removed_q16)
{
    return lane_clamp(rounded_shift(centred_q8 * 256 - removed_q16, 10), 127);
}

#endif
