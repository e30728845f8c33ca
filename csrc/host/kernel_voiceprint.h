/* Frames to statistics, and statistics to a voiceprint's shifts. Part of kernel_body.h. */
#include "compensation.h"
#include "kernel_products.h"
#include "statistics.h"

LANE_FUNCTION int32_t byte_dot(const int8_t *a, const int8_t *b, size_t count)
{
    lane sums = splat(0);
    for (size_t at = 0; at < count; at += 2 * GMMC_LANES)
        sums = pair_dot(sums, load_byte_pairs(a + at), load_byte_pairs(b + at));
    return lane_sum(sums);
}

/* The products are linear in the shifts, so only the Gaussians that have moved need be visited. */
LANE_INLINE void follow_shifts(const gmmc_tables *tables, gmmc_compensator *compensator,
                               const gmmc_statistics *statistics, uint32_t directions)
{
    for (uint32_t row = 0; row < tables->ubm->components; row++) {
        int16_t centred_q8[GMMC_PRINT_COLUMNS], changes_q8[GMMC_PRINT_COLUMNS], moved = 0;
        int32_t sums[MOST_DIRECTIONS];
        centre_row(tables->ubm, row, statistics->shifts_q11[row], centred_q8);
        for (size_t d = 0; d < GMMC_PRINT_COLUMNS; d++) {
            changes_q8[d] = (int16_t)(centred_q8[d] - compensator->centred_q8[row][d]);
            moved |= changes_q8[d];
        }
        if (!moved)
            continue;
        memcpy(compensator->centred_q8[row], centred_q8, sizeof centred_q8);
        matrix_products((const uint8_t *)tables->directions[row], directions, GMMC_PRINT_COLUMNS, changes_q8,
                        sums);
        for (uint32_t k = 0; k < directions; k++)
            compensator->products[k] += sums[k];
    }
}

LANE_FUNCTION uint32_t compensate(const gmmc_tables *tables, gmmc_compensator *compensator,
                                  const gmmc_statistics *statistics, int8_t *shifts_q6)
{
    const gmmc_ubm *ubm = tables->ubm;
    uint32_t directions = load_u16(ubm->compensation + COMPENSATION_DIRECTIONS);
    size_t columns = round_up4(directions), values = print_values(ubm);
    int16_t amounts[MOST_DIRECTIONS] = {0}, narrow_q6[GMMC_PRINT_VALUES];
    follow_shifts(tables, compensator, statistics, directions);
    for (uint32_t k = 0; k < directions; k++)
        amounts[k] = (int16_t)amount_to_remove(first_direction(ubm) + k * direction_bytes(ubm),
                                               compensator->products[k]);
    for (size_t at = 0; at < values; at += BUNDLE_ROWS) {
        lane removed_q16[1][2];
        lane centred_q8 = load_pairs((const int16_t *)&compensator->centred_q8 + at);
        bundle_products(tables->removals + at * columns, columns, amounts, 1, removed_q16);
        store_bundle(narrow_q6 + at, compensated_q6(low_half(centred_q8), removed_q16[0][0]),
                     compensated_q6(centred_q8 >> 16, removed_q16[0][1]));
    }
    int32_t energy = 0;
    for (size_t at = 0; at < values; at++) {
        shifts_q6[at] = (int8_t)narrow_q6[at];
        energy += narrow_q6[at] * narrow_q6[at];
    }
    return (uint32_t)energy;
}
