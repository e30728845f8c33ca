#include "kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define GMMC_LANES 8
#define LANE_TARGET __attribute__((target("avx2,fma,popcnt")))
#include "vector.h"

LANE_INLINE lane lane_min(lane a, lane b)
{
    return (lane)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

LANE_INLINE lane lane_max(lane a, lane b)
{
    return (lane)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

LANE_INLINE lane lane_top_bit(lane value)
{
    /* A float's exponent. Clearing the bit under the top one keeps rounding from carrying into it. */
    return ((lane)to_float(value & ~(value >> 1)) >> 23) - 127;
}

LANE_INLINE int32_t lane_sum(lane values)
{
    __m128i sum =
        _mm_add_epi32(_mm256_castsi256_si128((__m256i)values), _mm256_extracti128_si256((__m256i)values, 1));
    sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0x4e));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0xb1)));
}

LANE_INLINE void four_lane_sums(const lane *values, int32_t *sums)
{
    __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32((__m256i)values[0], (__m256i)values[1]),
                                       _mm256_hadd_epi32((__m256i)values[2], (__m256i)values[3]));
    _mm_storeu_si128((void *)sums,
                     _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

LANE_INLINE lane pair_dot(lane sum, lane a, lane b)
{
    return sum + (lane)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

LANE_INLINE lane pair_whiten(lane x, lane means, lane scales)
{
    return (lane)_mm256_mulhrs_epi16(_mm256_sub_epi16((__m256i)x, (__m256i)means), (__m256i)scales);
}

LANE_INLINE lane load_halves(const void *values)
{
    return (lane)_mm256_cvtepi16_epi32(_mm_loadu_si128(values));
}

LANE_INLINE lane load_byte_pairs(const void *values)
{
    return (lane)_mm256_cvtepi8_epi16(_mm_loadu_si128(values));
}

LANE_INLINE uint32_t positive_lanes(lane values)
{
    return (uint32_t)_mm256_movemask_ps((__m256)(values > 0));
}

#define KERNEL gmmc_avx2_kernel
#define KERNEL_NAME "avx2"
#include "kernel_body.h"
#endif
