/* A matrix times a vector. */
#ifndef GMMC_PROJECT_H
#define GMMC_PROJECT_H

#include "lanes.h"

/* Rows of an int16 matrix times a vector held as pairs. Four rows share each load of the vector. */
LANE_INLINE void project(const uint8_t *matrix, uint32_t rows, const lane *pairs, uint32_t count, lane *out)
{
    for (uint32_t row = 0; row < rows; row += 4, matrix += 16 * count) {
        lane a = splat(0), b = a, c = a, d = a;
        for (uint32_t at = 0; at < count; at++) {
            a = pair_dot(a, pairs[at], splat(load_i32_at(matrix, 4 * at)));
            b = pair_dot(b, pairs[at], splat(load_i32_at(matrix, 4 * at + 1)));
            c = pair_dot(c, pairs[at], splat(load_i32_at(matrix, 4 * at + 2)));
            d = pair_dot(d, pairs[at], splat(load_i32_at(matrix, 4 * at + 3)));
        }
        out[row] = a;
        out[row + 1] = b;
        out[row + 2] = c;
        out[row + 3] = d;
    }
}

#include "arm_project.h"

#endif
