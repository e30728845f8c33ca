/* Matrices times vectors: as a file stores them, and in a kernel's bundles. Part of kernel_body.h. */
#ifndef GMMC_KERNEL_PRODUCTS_H
#define GMMC_KERNEL_PRODUCTS_H

#include "matrix_products.h"

#define ROWS_TOGETHER 4

LANE_INLINE void lane_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns,
                                      const int16_t *in, int32_t *sums)
{
    size_t row = 0, whole = columns / (2 * GMMC_LANES) * (2 * GMMC_LANES);
    for (; GMMC_LANES > 1 && whole == columns && row + ROWS_TOGETHER <= rows; row += ROWS_TOGETHER) {
        lane totals[ROWS_TOGETHER] = {0};
        for (size_t column = 0; column < whole; column += 2 * GMMC_LANES) {
            lane inputs = load_pairs(in + column);
#pragma GCC unroll 4
            for (size_t at = 0; at < ROWS_TOGETHER; at++)
                totals[at] =
                    pair_dot(totals[at], inputs,
                             load_byte_pairs((const int8_t *)weights + (row + at) * columns + column));
        }
        four_lane_sums(totals, sums + row);
    }
    matrix_products(weights + row * columns, rows - row, columns, in, sums + row);
}

#undef matrix_products
#define matrix_products lane_matrix_products

LANE_FUNCTION void many_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns,
                                        const int16_t *in, int32_t *sums)
{
    lane_matrix_products(weights, rows, columns, in, sums);
}

#define BUNDLE_ROWS (2 * GMMC_LANES)
/* With the weights and an input, the sums for this many vectors fill sixteen registers. */
#define VECTORS_TOGETHER 6

/* One bundle of rows times `count` vectors, which is a constant. Each sum is the even rows', then the odd. */
LANE_INLINE void bundle_products(const int16_t *bundle, size_t columns, const int16_t *in, size_t count,
                                 lane (*sums)[2])
{
#pragma GCC unroll 6
    for (size_t at = 0; at < count; at++)
        sums[at][0] = sums[at][1] = splat(0);
#pragma GCC unroll 2
    for (size_t column = 0; column < columns; column += 2, bundle += 2 * BUNDLE_ROWS) {
        lane even = load_pairs(bundle), odd = load_pairs(bundle + BUNDLE_ROWS);
#pragma GCC unroll 6
        for (size_t at = 0; at < count; at++) {
            lane inputs = splat(load_frame_pair(in + at * columns + column));
            sums[at][0] = pair_dot(sums[at][0], even, inputs);
            sums[at][1] = pair_dot(sums[at][1], odd, inputs);
        }
    }
}

/* Pairs of int16, as a file stores them. */
LANE_INLINE lane load_stored_pairs(const uint8_t *bytes)
{
#if GMMC_LANES == 1
    return load_i32_at(bytes, 0);
#else
    return load_pairs((const void *)bytes);
#endif
}

/* Writes a bundle's results, which fit 16 bits, in the order of their rows. */
LANE_INLINE void store_bundle(int16_t *out, lane even, lane odd)
{
#if GMMC_LANES == 1
    out[0] = (int16_t)even;
    out[1] = (int16_t)odd;
#else
    lane both = pair(even, odd);
    memcpy(out, &both, sizeof both);
#endif
}

#endif
