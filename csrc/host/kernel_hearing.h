/* The learnt front end. The spectrum has a window in each lane, and the networks a column.
 * Part of kernel_body.h. */
#include "bands.h"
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
#include "hearing.h"

LANE_FUNCTION void many_matrix_products(const uint8_t *weights, size_t rows, uint32_t columns,
                                        const int16_t *in, int32_t *sums)
{
    lane_matrix_products(weights, rows, columns, in, sums);
}

LANE_FUNCTION size_t hearing_batch(gmmc_frontend *frontend, const int16_t *pcm, size_t count, int16_t *frames)
{
    lane_windows windows = {.shifts = {splat(1)}};
    lane_values logs[GMMC_BANDS];
    size_t written = 0;
    while (count) {
        int used = take_windows(&frontend->framing, BAND_POINTS, &pcm, &count, &windows);
        if (used)
            log_bands(frontend->ubm->bands, (const int16_t *)windows.samples, windows.shifts.all, &logs->all);
        for (int at = 0; at < used; at++) {
            int32_t logs_q7[GMMC_BANDS];
            for (int band = 0; band < GMMC_BANDS; band++)
                logs_q7[band] = logs[band].each[at];
            hear_window(frontend, logs_q7);
            while (frontend->state.learnt.waiting)
                next_speech_frame(frontend, frames + written++ * GMMC_PRINT_COLUMNS);
        }
    }
    return written;
}
