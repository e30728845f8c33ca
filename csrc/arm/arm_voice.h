/* Overrides for voice.h. */
#if defined(GMMC_ARM_DSP) && !GMMC_SMALL

/* The squares follow the sums. */
void gmmc_dsp_add_features(uint64_t *sums_q15, uint32_t weight_q8, const int16_t *features);
#define add_features(pool, weight_q8, features) gmmc_dsp_add_features((pool)->sums_q15, weight_q8, features)

#endif
