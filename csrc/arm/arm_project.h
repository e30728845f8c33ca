/* Overrides for project.h. */
#ifdef GMMC_ARM_DSP

void gmmc_dsp_project(const void *matrix, uint32_t rows, const void *pairs, uint32_t count, int32_t *out);
#define project gmmc_dsp_project

#endif
