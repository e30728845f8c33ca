/* The one loop that the networks spend their time in. */
#ifndef GMMC_MATRIX_PRODUCTS_H
#define GMMC_MATRIX_PRODUCTS_H

#include "lanes.h"

#define MOST_COLUMNS (GMMC_SMALL ? 96 : 384)

/* Rows of an int8 matrix times a vector. Both are aligned to 4, and `columns` is a multiple of 16. */
LANE_INLINE void matrix_products(const uint8_t *weights, size_t rows, uint32_t columns, const int16_t *in,
                                 int32_t *sums)
{
    for (size_t row = 0; row < rows; row++, weights += columns) {
        int32_t sum = 0;
        UNROLL(8)
        for (uint32_t column = 0; column < columns; column++)
            sum += (int32_t)(int8_t)load_u8(weights + column) * in[column];
        sums[row] = sum;
    }
}

#include "arm_matrix_products.h"

#endif
