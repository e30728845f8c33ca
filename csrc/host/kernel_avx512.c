#include "kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define GMMC_LANES 16
#define LANE_TARGET __attribute__((target("avx512f,avx512bw,avx512cd,avx512vl,avx512dq,avx512vnni,popcnt")))
#include "vector.h"

LANE_INLINE lane lane_min(lane a, lane b)
{
    return (lane)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

LANE_INLINE lane lane_max(lane a, lane b)
{
    return (lane)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

LANE_INLINE lane lane_top_bit(lane value)
{
    return 31 - (lane)_mm512_lzcnt_epi32((__m512i)value);
}

LANE_INLINE int32_t lane_sum(lane values)
{
    return _mm512_reduce_add_epi32((__m512i)values);
}

LANE_INLINE lane pair_dot(lane sum, lane a, lane b)
{
    /* With the intrinsic, GCC 12 copies the accumulator on every use. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

LANE_INLINE lane pair_whiten(lane x, lane means, lane scales)
{
    return (lane)_mm512_mulhrs_epi16(_mm512_sub_epi16((__m512i)x, (__m512i)means), (__m512i)scales);
}

LANE_INLINE void four_lane_sums(const lane *values, int32_t *sums)
{
    for (int at = 0; at < 4; at++)
        sums[at] = lane_sum(values[at]);
}

LANE_INLINE lane load_halves(const void *values)
{
    return (lane)_mm512_cvtepi16_epi32(_mm256_loadu_si256(values));
}

LANE_INLINE lane load_byte_pairs(const void *values)
{
    return (lane)_mm512_cvtepi8_epi16(_mm256_loadu_si256(values));
}

LANE_INLINE uint32_t positive_lanes(lane values)
{
    return _mm512_cmpgt_epi32_mask((__m512i)values, _mm512_setzero_si512());
}

#define KERNEL gmmc_avx512_kernel
#define KERNEL_NAME "avx512"
#include "kernel_body.h"
#endif
