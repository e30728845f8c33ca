/* Overrides for framing.c. */
#ifdef GMMC_ARM_DSP

#include <arm_acle.h>

/* A word at any alignment. */
GMMC_INLINE int32_t load_word(const void *source)
{
    int32_t word;
    __builtin_memcpy(&word, source, sizeof word);
    return word;
}

GMMC_INLINE void store_word(void *target, int32_t word)
{
    __builtin_memcpy(target, &word, sizeof word);
}

/* Each byte or half of `negated` that its subtraction left non-negative, or else that of `values`. */
GMMC_INLINE uint32_t larger_parts(int32_t negated, int32_t values)
{
    return __sel((uint32_t)negated, (uint32_t)values);
}

GMMC_INLINE void arm_take_differences(int16_t *restrict out, const int16_t *restrict pcm, uint32_t at,
                                      uint32_t count, magnitudes *level)
{
    /* Thirteen pairs at a time, so that a whole hop takes three turns. */
    for (; at + 26 <= count; at += 26) {
        UNROLL(13)
        for (uint32_t pair_at = at; pair_at != at + 26; pair_at += 2) {
            int32_t differences = __qsub16(load_word(pcm + pair_at), load_word(pcm + pair_at - 1));
            uint32_t both = larger_parts(__ssub16(0, differences), differences);
            store_word(out + pair_at, differences);
            level->sum += (both & 0xffff) + (both >> 16);
            level->peak |= both;
        }
    }
    level->peak = (level->peak | level->peak >> 16) & 0xffff;
    take_differences(out, pcm, at, count, level);
}
#define take_differences arm_take_differences

#endif
