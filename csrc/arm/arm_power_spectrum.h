/* Overrides for power_spectrum.h. */
#ifdef GMMC_ARM_DSP

void gmmc_dsp_transform(const int16_t *samples, const uint8_t *window, int32_t shift, const uint8_t *twiddles,
                        complex_lane *z, uint32_t *power);
#define transform_256 gmmc_dsp_transform

#endif
