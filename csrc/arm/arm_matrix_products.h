/* Overrides for matrix_products.h. Both kernels take rows in pairs. */
#if defined(GMMC_ARM_DSP)

void gmmc_dsp_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns, const int32_t *pairs,
                              int32_t *sums);

/* The kernel unpacks the even bytes of a word of weights, then the odd ones. This orders inputs to match. */
void gmmc_dsp_pair_inputs(const int16_t *in, const int16_t *end, int32_t *pairs);

static inline void arm_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns,
                                       const int16_t *in, int32_t *sums)
{
    int32_t pairs[MOST_COLUMNS / 2];
    if (rows % 2) {
        matrix_products(weights, rows, columns, in, sums);
        return;
    }
    gmmc_dsp_pair_inputs(in, in + columns, pairs);
    gmmc_dsp_matrix_products(weights, rows, columns, pairs, sums);
}
#define matrix_products arm_matrix_products

#elif defined(GMMC_ARM_THUMB)

void gmmc_thumb_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns, const int16_t *in,
                                int32_t *sums);

static inline void arm_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns,
                                       const int16_t *in, int32_t *sums)
{
    if (rows % 2)
        matrix_products(weights, rows, columns, in, sums);
    else
        gmmc_thumb_matrix_products(weights, rows, columns, in, sums);
}
#define matrix_products arm_matrix_products

#endif
