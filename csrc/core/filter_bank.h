/* A power spectrum to the energies of triangular filters. Each lane is a window. */
#ifndef GMMC_FILTER_BANK_H
#define GMMC_FILTER_BANK_H

#include "lanes.h"

/* The tables are int16: `edges` is [count + 2] bins, and `rises` is each bin's share, in Q8, for the filter
 * that rises over it. Fills count + 1 values. The first filter is filters[1], since nothing rises to the
 * first edge. */
LANE_INLINE void filter_bank(const unsigned_lane *power, const uint8_t *rises, const uint8_t *edges,
                             uint32_t count, unsigned_lane *filters)
{
    const unsigned_lane zero = {0};
    unsigned_lane rise = zero;
    for (uint32_t edge = 0; edge <= count; edge++) {
        unsigned_lane total = rise, high = zero, low = zero;
        uint32_t end = (uint32_t)load_i16_at(edges, edge + 1);
        for (uint32_t bin = (uint32_t)load_i16_at(edges, edge); bin < end; bin++) {
            uint32_t share_q8 = (uint32_t)load_i16_at(rises, bin);
            total += power[bin];
            high += (power[bin] >> 8) * share_q8;
            low += (power[bin] & 255) * share_q8;
        }
        rise = high + (low >> 8);
        filters[edge] = total - rise;
    }
}

#include "arm_filter_bank.h"

/* log2 of half the energy. */
LANE_INLINE lane log_energy_q8(unsigned_lane energy)
{
    return log2_q16((lane)(energy >> 1) | 1) >> 8;
}

#endif
