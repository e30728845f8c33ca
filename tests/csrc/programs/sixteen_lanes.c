/* The kernels' shared loops at AVX-512's width, over plain C primitives, so that a CPU without it can test
 * them. It takes the place of kernel_avx2.c. */
#include "kernel.h"

#define GMMC_LANES 16
#define LANE_TARGET
#include "vector.h"

#define EACH_LANE(value)                                                                                     \
    lane result = {0};                                                                                       \
    for (int at = 0; at < GMMC_LANES; at++)                                                                  \
        result[at] = (value);                                                                                \
    return result

static int32_t joined(int32_t low, int32_t high)
{
    return (int32_t)((uint16_t)low | (uint32_t)high << 16);
}

static int32_t whitened(int32_t x, int32_t mean, int32_t scale)
{
    return ((int16_t)((int16_t)x - (int16_t)mean) * (int16_t)scale + (1 << 14)) >> 15;
}

static lane lane_min(lane a, lane b)
{
    EACH_LANE(a[at] < b[at] ? a[at] : b[at]);
}

static lane lane_max(lane a, lane b)
{
    EACH_LANE(a[at] > b[at] ? a[at] : b[at]);
}

static lane lane_top_bit(lane value)
{
    EACH_LANE(value[at] ? 31 - __builtin_clz((uint32_t)value[at]) : -1);
}

static int32_t lane_sum(lane values)
{
    uint32_t sum = 0;
    for (int at = 0; at < GMMC_LANES; at++)
        sum += (uint32_t)values[at];
    return (int32_t)sum;
}

static void four_lane_sums(const lane *values, int32_t *sums)
{
    for (int at = 0; at < 4; at++)
        sums[at] = lane_sum(values[at]);
}

static lane pair_dot(lane sum, lane a, lane b)
{
    EACH_LANE((int32_t)((int64_t)sum[at] + (int16_t)a[at] * (int16_t)b[at] + (a[at] >> 16) * (b[at] >> 16)));
}

static lane pair_whiten(lane x, lane means, lane scales)
{
    EACH_LANE(joined(whitened(x[at], means[at], scales[at]),
                     whitened(x[at] >> 16, means[at] >> 16, scales[at] >> 16)));
}

static lane load_halves(const void *values)
{
    EACH_LANE(((const int16_t *)values)[at]);
}

static lane load_byte_pairs(const void *values)
{
    const int8_t *bytes = values;
    EACH_LANE(joined(bytes[2 * at], bytes[2 * at + 1]));
}

static uint32_t positive_lanes(lane values)
{
    uint32_t bits = 0;
    for (int at = 0; at < GMMC_LANES; at++)
        bits |= (uint32_t)(values[at] > 0) << at;
    return bits;
}

#define KERNEL gmmc_avx2_kernel
#define KERNEL_NAME "sixteen"
#include "kernel_body.h"
