/* Overrides for matrix_products.h. Both kernels take rows in pairs. */
#if defined(GMMC_ARM_DSP)

void gmmc_dsp_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns, const int32_t *pairs,
                              int32_t *sums);

/* The kernel unpacks the even bytes of a word of weights, then the odd ones. The inputs must match. */
static inline void arm_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns,
                                       const int16_t *in, int32_t *sums)
{
    int32_t pairs[MOST_COLUMNS / 2];
    if (rows % 2) {
        matrix_products(weights, rows, columns, in, sums);
        return;
    }
    UNROLL(4)
    for (uint32_t at = 0; at < columns / 2; at += 2) {
        int32_t first = load_pairs(in + 2 * at), second = load_pairs(in + 2 * at + 2);
        __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(pairs[at]) : "r"(first), "r"(second));
        __asm__("pkhtb %0, %2, %1, asr #16" : "=r"(pairs[at + 1]) : "r"(first), "r"(second));
    }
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
