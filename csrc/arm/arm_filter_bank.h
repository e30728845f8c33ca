/* Overrides for filter_bank.h. */
#ifdef GMMC_ARM_DSP

void gmmc_dsp_filter_bank(const uint32_t *power, const uint8_t *rises, const uint8_t *edges, uint32_t count,
                          uint32_t *filters);
#define filter_bank gmmc_dsp_filter_bank

#endif
