/* One lane, in plain C, for any CPU. It also states what each primitive means. */
#include "kernel.h"
#include "lanes.h"

typedef float float_lane;

LANE_INLINE int32_t lane_sum(lane values)
{
    return values;
}

LANE_INLINE void four_lane_sums(const lane *values, int32_t *sums)
{
    for (int at = 0; at < 4; at++)
        sums[at] = lane_sum(values[at]);
}

/* Each half is (x - mean) * scale, rounded from Q15. */
LANE_INLINE lane pair_whiten(lane x, lane means, lane scales)
{
    return pair(rounded_shift((low_half(x) - low_half(means)) * low_half(scales), 15),
                rounded_shift(((x >> 16) - (means >> 16)) * (scales >> 16), 15));
}

/* Little-endian int16, as in a record. */
LANE_INLINE lane load_halves(const void *values)
{
    return load_i16_at(values, 0);
}

LANE_INLINE void store_halves(int16_t *out, lane values)
{
    *out = (int16_t)values;
}

LANE_INLINE lane load_byte_pairs(const int8_t *values)
{
    return pair(values[0], values[1]);
}

LANE_INLINE uint32_t positive_lanes(lane values)
{
    return values > 0;
}

#define KERNEL gmmc_scalar_kernel
#define KERNEL_NAME "scalar"
#include "kernel_body.h"
