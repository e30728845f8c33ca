/* The batch loops, over whichever lanes and primitives the including file has defined. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compact_shift.h"

#define MAX_PAIRS (GMMC_MAX_DIMENSIONS / 2)

typedef union {
    lane all;
    int32_t each[GMMC_LANES];
} lane_values;

LANE_INLINE int32_t load_frame_pair(const int16_t *values)
{
#if GMMC_LANES == 1
    return load_pairs(values);
#else
    return load_i32_at((const uint8_t *)values, 0);
#endif
}

#include "kernel_distances.h"
#include "kernel_frontend.h"
#include "kernel_hearing.h"
#include "kernel_statistics.h"
#include "kernel_tiles.h"
#include "kernel_voiceprint.h"

LANE_FUNCTION int quantise(const float *restrict features, size_t count, uint32_t dimensions,
                           const float *restrict centres, const float *restrict gains,
                           int16_t *restrict frames)
{
    /* Several rows at a time make one run that is long enough to vectorise well. */
    enum { ROWS = 16 };
    float run_centres[ROWS * GMMC_MAX_DIMENSIONS], run_gains[ROWS * GMMC_MAX_DIMENSIONS];
    int16_t run[ROWS * GMMC_MAX_DIMENSIONS];
    uint32_t stride = round_up4(dimensions), largest = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        memcpy(run_centres + row * dimensions, centres, dimensions * sizeof(float));
        memcpy(run_gains + row * dimensions, gains, dimensions * sizeof(float));
    }
    for (size_t first = 0; first < count; first += ROWS, features += ROWS * dimensions) {
        uint32_t rows = count - first < ROWS ? (uint32_t)(count - first) : ROWS;
        for (uint32_t at = 0; at < rows * dimensions; at++) {
            uint32_t bits;
            memcpy(&bits, features + at, sizeof bits);
            largest = bits << 1 > largest ? bits << 1 : largest;
            float value = (features[at] - run_centres[at]) * run_gains[at];
            value = value < GMMC_FRAME_MAX ? value : GMMC_FRAME_MAX;
            value = value > -GMMC_FRAME_MAX ? value : -GMMC_FRAME_MAX;
            run[at] = (int16_t)((int32_t)(value + (GMMC_FRAME_MAX + 0.5f)) - GMMC_FRAME_MAX);
        }
        for (uint32_t row = 0; row < rows; row++, frames += stride) {
            memset(frames + stride - 4, 0, 4 * sizeof *frames);
            memcpy(frames, run + row * dimensions, dimensions * sizeof *frames);
        }
    }
    return largest < 0xff000000;
}

#if GMMC_LANES == 1
#define CODED_SUMS gmmc_plain_coded_sums
#else
#define CODED_SUMS gmmc_simd_coded_sums
#endif

const gmmc_kernel KERNEL = {
    .name = KERNEL_NAME,
    .lanes = GMMC_LANES,
    .quantise = quantise,
    .cepstra = cepstra_batch,
    .hearing = hearing_batch,
    .voice = voice_batch,
    .vector = pooled_vector,
    .compensate = compensate,
    .dot = byte_dot,
    .add_frame = add_to_statistics,
    .products = many_matrix_products,
    .rank = rank_frames,
    .summarise = summarise,
    .score_tile = score_tile,
    .score_lone = score_lone,
    .accumulate = accumulate,
    .compact_mean_shift = compact_mean_shift,
    .coded_sums = CODED_SUMS,
};
