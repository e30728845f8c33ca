/* Overrides for arithmetic.h. */
#if defined(GMMC_ARM_DSP)

#define narrowed(value, bits) ((int32_t)__builtin_arm_ssat(value, bits))

#elif defined(__thumb__)

/* One test costs half as much as two limits. */
GMMC_INLINE int32_t arm_narrowed(int32_t value, int bits)
{
    if (__builtin_expect((uint32_t)((value >> (bits - 1)) + 1) <= 1, 1))
        return value;
    return narrowed(value, bits);
}
#define narrowed arm_narrowed

#endif
