/* Overrides for lanes.h. */
#if GMMC_LANES == 1 && defined(__thumb__)

/* One test costs half as much as two limits. */
GMMC_INLINE int32_t arm_lane_clamp(int32_t value, int32_t limit)
{
    if (__builtin_expect((uint32_t)value + (uint32_t)limit <= 2 * (uint32_t)limit, 1))
        return value;
    return lane_clamp(value, limit);
}
#define lane_clamp arm_lane_clamp

#endif

#ifdef GMMC_ARM_DSP
#define saturate(value, bits) ((int32_t)__builtin_arm_ssat(value, bits))
#endif
