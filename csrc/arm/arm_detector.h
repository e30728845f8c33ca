/* Overrides for detector.c. */
#ifdef GMMC_ARM_DSP

/* Updates `count` mismatches, and returns the least from `first` on. Both are multiples of 4. Within each
 * four, only the first mismatch is sure to be where the C would keep it. */
uint16_t gmmc_dsp_mismatches(uint16_t *mismatch, const uint8_t *earlier, uint8_t fingerprint, uint32_t first,
                             uint32_t count);

GMMC_INLINE uint16_t arm_update_mismatches(gmmc_detector *detector, const uint8_t *earlier,
                                           uint8_t fingerprint)
{
    return gmmc_dsp_mismatches(detector->mismatch, earlier, fingerprint, SHORTEST_LOOP, GMMC_LOOP_FRAMES);
}
#define update_mismatches arm_update_mismatches

#endif
