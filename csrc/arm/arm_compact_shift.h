/* Overrides for compact_shift.h. */
#ifdef GMMC_ARM_DSP

#include "project.h"

/* The coefficients are laid out as the matrix of project(). */
GMMC_INLINE uint32_t arm_coefficient_at(uint32_t k, uint32_t d, uint32_t rank, uint32_t dimensions)
{
    (void)dimensions;
    return (d / 4 * (rank / 2) + k / 2) * 8 + d % 4 * 2 + k % 2;
}
#define coefficient_at arm_coefficient_at

GMMC_INLINE void arm_combine_rows(const int16_t *coefficients, uint32_t dimensions, const uint8_t *basis,
                                  uint32_t rank, row_sums *sums_q20)
{
    gmmc_dsp_project(coefficients, dimensions, basis, rank / 2, sums_q20->values);
}
#define combine_rows arm_combine_rows

/* This leaves out the limit on a shift, which gmmc_narrow_shift then imposes all the same. */
int gmmc_dsp_round_shifts(const int32_t *sums_q20, uint32_t stride, int16_t *shift);

GMMC_INLINE int arm_round_shifts(row_sums *sums_q20, uint32_t dimensions, int16_t *shift)
{
    return gmmc_dsp_round_shifts(sums_q20->values, round_up4(dimensions), shift);
}
#define round_shifts arm_round_shifts

#endif
