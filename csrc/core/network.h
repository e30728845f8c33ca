/* The parts that both networks are made of. Values are int16 in Q7, in arrays that are aligned to 4. */
#ifndef GMMC_NETWORK_H
#define GMMC_NETWORK_H

#include "arithmetic.h"
#include "matrix_products.h"
#include "shapes.h"

#define WIDEST_TRUNK (GMMC_SMALL ? GATE_WIDTH : VOICE_WIDTH)
#define VALUE_BITS 14
#define GAIN_MASK 0x1fff
#define ROWS_AT_ONCE WIDEST_TRUNK
/* Every block's history repeats its places after this many steps. */
#define STEP_CYCLE 24

#define VALUES(name, count)                                                                                  \
    union {                                                                                                  \
        int16_t at[count];                                                                                   \
        int32_t alignment;                                                                                   \
    } name

/* No weights or inputs can overflow this, so a UBM's layers need no checks. */
LANE_FUNCTION void apply_layer(const uint8_t *layer, uint32_t rows, uint32_t columns, const int16_t *in,
                               int16_t *restrict out)
{
    const uint8_t *gains = layer, *biases = layer + 2 * rows, *weights = layer + 4 * rows;
    for (uint32_t count; rows; rows -= count) {
        int32_t sums[ROWS_AT_ONCE];
        count = rows < ROWS_AT_ONCE ? rows : ROWS_AT_ONCE;
        matrix_products(weights, count, columns, in, sums);
        UNROLL(4)
        for (uint32_t row = 0; row < count; row++) {
            int32_t scaled = narrowed(sums[row] >> 6, 18) * (load_i16_at(gains, row) & GAIN_MASK);
            out[row] = (int16_t)narrowed(rounded(scaled, 11) + load_i16_at(biases, row), VALUE_BITS);
        }
        gains += 2 * count;
        biases += 2 * count;
        weights += count * columns;
        out += count;
    }
}

GMMC_INLINE int32_t rectified(int32_t value)
{
    return value & ~(value >> 31);
}

LANE_INLINE void apply_rectified_layer(const uint8_t *layer, uint32_t rows, uint32_t columns,
                                       const int16_t *in, int16_t *restrict out)
{
    apply_layer(layer, rows, columns, in, out);
    UNROLL(4)
    for (size_t at = 0; at < rows; at++)
        out[at] = (int16_t)rectified(out[at]);
}

/* Adds a square layer's rectified outputs to `values`, which are not negative. */
LANE_INLINE void add_layer_changes(const uint8_t *layer, uint32_t width, const int16_t *in,
                                   int16_t *restrict values)
{
    VALUES(changes, WIDEST_TRUNK);
    apply_layer(layer, width, width, in, changes.at);
    UNROLL(4)
    for (size_t at = 0; at < width; at++)
        values[at] = (int16_t)narrowed(values[at] + rectified(changes.at[at]), VALUE_BITS);
}

/* Three taps over time in each channel. The newest values then take the place of the oldest. */
LANE_INLINE void apply_taps(const uint8_t *taps_q12, size_t width, int16_t *restrict oldest,
                            const int16_t *restrict middle, const int16_t *restrict newest,
                            int16_t *restrict out)
{
    UNROLL(4)
    for (size_t at = 0; at < width; at++) {
        int32_t sum = (int32_t)oldest[at] * load_i16_at(taps_q12, (uint32_t)at);
        sum += (int32_t)middle[at] * load_i16_at(taps_q12 + 2 * width, (uint32_t)at);
        sum += (int32_t)newest[at] * load_i16_at(taps_q12 + 4 * width, (uint32_t)at);
        out[at] = (int16_t)narrowed(rounded(sum, 12), VALUE_BITS);
        oldest[at] = newest[at];
    }
}

#include "arm_network.h"

/* Where a block's history has the values for its middle tap, when the oldest are at `place`. */
GMMC_INLINE uint32_t middle_place(uint32_t place, uint32_t dilation)
{
    return place < dilation ? place + dilation : place - dilation;
}

/* One step, from two frames of bands to `width` values. `dilations` has a digit for each block, the first
 * lowest. `history` holds each block's last inputs, two for each step of its dilation. */
LANE_FUNCTION void apply_trunk(const uint8_t *trunk, uint32_t width, uint32_t dilations, int16_t *history,
                               uint32_t step, const int16_t *frames, int16_t *restrict values)
{
    VALUES(filtered, WIDEST_TRUNK);
    apply_rectified_layer(trunk, width, 2 * GMMC_BANDS, frames, values);
    trunk += LAYER_BYTES(width, 2 * GMMC_BANDS);
    for (; dilations; dilations >>= 4) {
        uint32_t dilation = dilations & 15, place = step % (2 * dilation);
        uint32_t middle = middle_place(place, dilation);
        apply_taps(trunk, width, history + place * width, history + middle * width, values, filtered.at);
        add_layer_changes(trunk + TAPS_BYTES(width), width, filtered.at, values);
        trunk += TAPS_BYTES(width) + LAYER_BYTES(width, width);
        history += 2 * dilation * width;
    }
}

GMMC_INLINE uint8_t next_step(uint8_t step)
{
    return step == STEP_CYCLE - 1 ? 0 : (uint8_t)(step + 1);
}

#endif
