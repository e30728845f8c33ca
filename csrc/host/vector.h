/* Lane types and the primitives that need no intrinsics. Define GMMC_LANES and LANE_TARGET first. */
#ifndef GMMC_VECTOR_H
#define GMMC_VECTOR_H

#include <stdint.h>
#include <string.h>

#define LANE_INLINE static inline __attribute__((always_inline)) LANE_TARGET
#define LANE_FUNCTION static inline LANE_TARGET
#define LANE_APART static __attribute__((noinline)) LANE_TARGET

typedef int32_t lane __attribute__((vector_size(4 * GMMC_LANES)));
typedef uint32_t unsigned_lane __attribute__((vector_size(4 * GMMC_LANES)));
typedef float float_lane __attribute__((vector_size(4 * GMMC_LANES)));
typedef int16_t half_lane __attribute__((vector_size(2 * GMMC_LANES)));

LANE_INLINE lane load_pairs(const int16_t *values)
{
    lane result;
    memcpy(&result, values, sizeof result);
    return result;
}

LANE_INLINE void store_halves(int16_t *out, lane values)
{
    half_lane narrow = __builtin_convertvector(values, half_lane);
    memcpy(out, &narrow, sizeof narrow);
}

LANE_INLINE int32_t first_lane(lane values)
{
    return values[0];
}

LANE_INLINE lane low_half(lane both)
{
    return (lane)((unsigned_lane)both << 16) >> 16;
}

LANE_INLINE float_lane to_float(lane values)
{
    return __builtin_convertvector(values, float_lane);
}

#endif
