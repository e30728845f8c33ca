#include "kernel.h"

#ifdef __AARCH64EL__
#include <arm_neon.h>

#define GMMC_LANES 4
#define LANE_TARGET
#include "vector.h"

LANE_INLINE lane lane_min(lane a, lane b)
{
    return (lane)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

LANE_INLINE lane lane_max(lane a, lane b)
{
    return (lane)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

LANE_INLINE lane lane_top_bit(lane value)
{
    return 31 - (lane)vclzq_s32((int32x4_t)value);
}

LANE_INLINE int32_t lane_sum(lane values)
{
    return vaddvq_s32((int32x4_t)values);
}

LANE_INLINE lane pair_dot(lane sum, lane a, lane b)
{
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sum + (lane)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

LANE_INLINE lane pair_whiten(lane x, lane means, lane scales)
{
    return (lane)vqrdmulhq_s16(vsubq_s16((int16x8_t)x, (int16x8_t)means), (int16x8_t)scales);
}

LANE_INLINE void four_lane_sums(const lane *values, int32_t *sums)
{
    for (int at = 0; at < 4; at++)
        sums[at] = lane_sum(values[at]);
}

LANE_INLINE lane load_halves(const void *values)
{
    return (lane)vmovl_s16(vld1_s16(values));
}

LANE_INLINE lane load_byte_pairs(const void *values)
{
    return (lane)vmovl_s8(vld1_s8(values));
}

LANE_INLINE uint32_t positive_lanes(lane values)
{
    const lane bits = {1, 2, 4, 8};
    return (uint32_t)lane_sum((values > 0) & bits);
}

#define KERNEL gmmc_neon_kernel
#define KERNEL_NAME "neon"
#include "kernel_body.h"
#endif
