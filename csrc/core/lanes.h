/* Fixed-point arithmetic, written once for any number of lanes.
 *
 * A device has one lane, a plain int32_t. A host kernel defines GMMC_LANES, `lane` and the primitives before
 * including this, and gets the same arithmetic on vectors. Right shifts of negative values are arithmetic.
 */
#ifndef GMMC_LANES_H
#define GMMC_LANES_H

#include "bytes.h"
#include "gmmc.h"

#ifndef GMMC_LANES
#define GMMC_LANES 1
#define LANE_INLINE GMMC_INLINE
#define LANE_FUNCTION static inline
#define LANE_APART GMMC_NOINLINE static /* so that its memory leaves the stack on return */
typedef int32_t lane;
typedef uint32_t unsigned_lane;

/* Two neighbouring int16 values, from RAM that is aligned to 4. */
LANE_INLINE lane load_pairs(const int16_t *values)
{
#ifdef GMMC_NATIVE_LOADS
    return load_i32_at((const uint8_t *)values, 0);
#else
    return (uint16_t)values[0] | (int32_t)values[1] * 65536;
#endif
}

LANE_INLINE lane lane_min(lane a, lane b)
{
    return a < b ? a : b;
}

LANE_INLINE lane lane_max(lane a, lane b)
{
    return a > b ? a : b;
}

/* The position of the highest set bit of a positive value. */
LANE_INLINE lane lane_top_bit(lane value)
{
#ifdef GMMC_NATIVE_CLZ
    return 31 - __builtin_clz((uint32_t)value);
#else
    lane bit = 0;
    if (value >> 16)
        bit = 16, value >>= 16;
    if (value >> 8)
        bit += 8, value >>= 8;
    if (value >> 4)
        bit += 4, value >>= 4;
    if (value >> 2)
        bit += 2, value >>= 2;
    return bit + (value >> 1);
#endif
}

LANE_INLINE int32_t first_lane(lane values)
{
    return values;
}

LANE_INLINE lane low_half(lane both)
{
    return (int16_t)both;
}

/* sum + a.low * b.low + a.high * b.high, for lanes that each hold two int16 values. */
LANE_INLINE lane pair_dot(lane sum, lane a, lane b)
{
    return (lane)((uint32_t)sum + (uint32_t)(low_half(a) * low_half(b)) + (uint32_t)((a >> 16) * (b >> 16)));
}
#endif

LANE_INLINE lane pair(lane low, lane high)
{
    return (low & 0xffff) | (lane)((unsigned_lane)high << 16);
}

LANE_INLINE lane splat(int32_t value)
{
    lane zero = {0};
    return zero + value;
}

LANE_INLINE lane rounded_shift(lane value, int32_t bits)
{
    return (value + ((int32_t)1 << (bits - 1))) >> bits;
}

LANE_INLINE lane lane_clamp(lane value, int32_t limit)
{
    return lane_max(lane_min(value, splat(limit)), splat(-limit));
}

/* The nearest value that a signed integer of `bits` bits holds. */
LANE_INLINE lane saturate(lane value, int32_t bits)
{
    int32_t limit = (int32_t)1 << (bits - 1);
    return lane_max(lane_min(value, splat(limit - 1)), splat(-limit));
}

#include "arm_lanes.h"

LANE_INLINE lane lane_abs(lane value)
{
    return lane_max(value, -value);
}

/* The `count` bits under a positive value's highest. */
LANE_INLINE lane leading_bits(lane value, lane top_bit, int32_t count)
{
    return (lane)((unsigned_lane)value << (31 - top_bit) << 1 >> (32 - count));
}

/* log2 of a positive integer, within 0.0002. */
LANE_INLINE lane log2_q16(lane value)
{
    lane bit = lane_top_bit(value);
    lane fraction_q15 = leading_bits(value, bit, 15);
    lane sum = splat(-5382);
    sum = 21049 + (sum * fraction_q15 >> 15);
    sum = -44419 + (sum * fraction_q15 >> 15);
    sum = 28752 + (sum * fraction_q15 >> 15);
    return (bit << 16) + 2 * fraction_q15 + (sum * fraction_q15 >> 15);
}

/* 2^-x for x >= 0, within 0.0002 of its value or one unit. */
LANE_INLINE lane exp2_minus_q16(lane x_q12)
{
    lane fraction_q12 = x_q12 & 4095;
    lane sum = splat(-2565);
    sum = 15110 + (sum * fraction_q12 >> 12);
    sum = -45313 + (sum * fraction_q12 >> 12);
    return (65536 + (sum * fraction_q12 >> 12)) >> lane_min(x_q12 >> 12, splat(31));
}

/* log2 of the sum of 2^term over GMMC_TOP terms that lie within 2^30 of zero. */
LANE_INLINE lane log_sum_q12(const lane *terms_q12)
{
    lane peak = terms_q12[0], sum = splat(0);
    for (int rank = 1; rank < GMMC_TOP; rank++)
        peak = lane_max(peak, terms_q12[rank]);
    for (int rank = 0; rank < GMMC_TOP; rank++)
        sum += exp2_minus_q16(peak - terms_q12[rank]);
    return peak + ((log2_q16(sum) + 8) >> 4) - (int32_t)16 * 4096;
}

#endif
