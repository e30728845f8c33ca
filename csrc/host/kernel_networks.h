/* The networks, a layer at a time over many steps, with a row in each lane. Part of kernel_body.h. */
#include "arithmetic.h"
#include "kernel_products.h"

/* A double gives the core's quotient and root exactly, for a pool that weighs less than this. */
#define EXACT_POOL_Q8 ((uint32_t)1 << 28)

LANE_INLINE int32_t double_quotient(int64_t dividend, uint32_t divisor)
{
    /* Few processors can convert a vector of 64-bit integers, but one under 2^52 fits a double's fraction. */
    uint64_t bits = (uint64_t)dividend | 0x4330000000000000;
    double raised;
    memcpy(&raised, &bits, sizeof raised);
    return (int32_t)((raised - 0x1p52) / divisor);
}

#define gmmc_quotient double_quotient
#define gmmc_root(value) ((uint32_t)(int32_t)sqrt((int32_t)(value)))
#include "voice.h"
#undef gmmc_quotient
#undef gmmc_root

/* Few enough that a layer's inputs and outputs stay in the nearest cache. */
#define STEPS_AT_ONCE (8 * VECTORS_TOGETHER)
#define HIGHEST_VALUE ((1 << (VALUE_BITS - 1)) - 1)

/* As apply_rectified_layer, for one bundle and `steps` steps, which is a constant. */
LANE_INLINE void apply_bundle(const bundled_layer *layer, size_t row, size_t rows, size_t columns,
                              const int16_t *in, size_t steps, int16_t *out)
{
    lane sums[VECTORS_TOGETHER][2];
    bundle_products(layer->weights + row * columns, columns, in, steps, sums);
#pragma GCC unroll 6
    for (size_t step = 0; step < steps; step++) {
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            lane gains, offsets;
            memcpy(&gains, layer->gains + row + half * GMMC_LANES, sizeof gains);
            memcpy(&offsets, layer->offsets + row + half * GMMC_LANES, sizeof offsets);
            lane value = (saturate(sums[step][half] >> 6, 18) * gains + offsets) >> 11;
            sums[step][half] = lane_min(lane_max(value, splat(0)), splat(HIGHEST_VALUE));
        }
        store_bundle(out + step * rows + row, sums[step][0], sums[step][1]);
    }
}

LANE_APART void apply_bundles(const bundled_layer *layer, size_t rows, size_t columns, const int16_t *in,
                              size_t steps, int16_t *out)
{
    /* Without lanes, the core's loops are quicker, since a compiler can vectorise them. */
    if (GMMC_LANES == 1) {
        for (size_t step = 0; step < steps; step++)
            apply_rectified_layer(layer->stored, (uint32_t)rows, (uint32_t)columns, in + step * columns,
                                  out + step * rows);
        return;
    }
    for (size_t row = 0; row < rows; row += BUNDLE_ROWS) {
        size_t step = 0;
        for (; step + VECTORS_TOGETHER <= steps; step += VECTORS_TOGETHER)
            apply_bundle(layer, row, rows, columns, in + step * columns, VECTORS_TOGETHER, out + step * rows);
        for (; step < steps; step++)
            apply_bundle(layer, row, rows, columns, in + step * columns, 1, out + step * rows);
    }
}

/* As apply_taps, for one bundle of channels over all the steps. The oldest values start at `place`. */
LANE_INLINE void apply_bundle_taps(const uint8_t *taps_q12, size_t width, uint32_t dilation, int16_t *history,
                                   uint32_t place, const int16_t *values, size_t steps, int16_t *out)
{
    /* Each pair of taps has one half cleared, so that a product takes one channel of the two. */
    lane taps[3][2];
    for (size_t tap = 0; tap < 3; tap++) {
        lane both = load_stored_pairs(taps_q12 + 2 * tap * width);
        taps[tap][0] = both & 0xffff;
        taps[tap][1] = both & ~0xffff;
    }
    for (size_t step = 0; step < steps; step++, values += width, out += width) {
        int16_t *oldest = history + place * width;
        const lane past[3] = {load_pairs(oldest), load_pairs(history + middle_place(place, dilation) * width),
                              load_pairs(values)};
        lane sums[2] = {splat(0), splat(0)};
        for (size_t tap = 0; tap < 3; tap++)
            for (size_t half = 0; half < 2; half++)
                sums[half] = pair_dot(sums[half], past[tap], taps[tap][half]);
        store_bundle(out, saturate(rounded_shift(sums[0], 12), VALUE_BITS),
                     saturate(rounded_shift(sums[1], 12), VALUE_BITS));
        memcpy(oldest, values, BUNDLE_ROWS * sizeof *values);
        place = place + 1 < 2 * dilation ? place + 1 : 0;
    }
}

/* As apply_trunk, for up to STEPS_AT_ONCE steps, of which the first is *phase. */
LANE_INLINE void apply_bundled_trunk(const bundled_layer *layers, const uint8_t *trunk, uint32_t width,
                                     uint32_t dilations, int16_t *history, uint8_t *phase,
                                     const int16_t *frames, size_t steps, int16_t *restrict values)
{
    int16_t filtered[STEPS_AT_ONCE * WIDEST_TRUNK] BUNDLED, changes[STEPS_AT_ONCE * WIDEST_TRUNK] BUNDLED;
    apply_bundles(layers++, width, LAYER_COLUMNS, frames, steps, values);
    trunk += LAYER_BYTES(width, LAYER_COLUMNS);
    for (; dilations; dilations >>= 4) {
        uint32_t dilation = dilations & 15, place = *phase % (2 * dilation);
        for (size_t at = 0; at < width; at += BUNDLE_ROWS)
            apply_bundle_taps(trunk + 2 * at, width, dilation, history + at, place, values + at, steps,
                              filtered + at);
        apply_bundles(layers++, width, width, filtered, steps, changes);
        for (size_t at = 0; at < steps * width; at++) {
            int16_t sum = (int16_t)(values[at] + changes[at]);
            values[at] = sum < HIGHEST_VALUE ? sum : HIGHEST_VALUE;
        }
        trunk += TAPS_BYTES(width) + LAYER_BYTES(width, width);
        history += 2 * dilation * width;
    }
    *phase = (uint8_t)((*phase + steps) % STEP_CYCLE);
}

LANE_FUNCTION void voice_batch(const gmmc_tables *tables, gmmc_voice *voice, const int16_t *bands_q7,
                               size_t count)
{
    const uint8_t *section = tables->ubm->voice;
    int16_t values[STEPS_AT_ONCE * VOICE_WIDTH] BUNDLED, features[STEPS_AT_ONCE * POOLED] BUNDLED;
    for (size_t steps; count; count -= steps, bands_q7 += steps * LAYER_COLUMNS) {
        steps = count < STEPS_AT_ONCE ? count : STEPS_AT_ONCE;
        apply_bundled_trunk(tables->voice, section, VOICE_WIDTH, VOICE_DILATIONS, voice->history,
                            &voice->step, bands_q7, steps, values);
        apply_bundles(&tables->features, POOLED, VOICE_WIDTH, values, steps, features);
        for (size_t step = 0; step < steps; step++) {
            int16_t odds_q7;
            apply_layer(section + VOICE_ATTENTION, 1, VOICE_WIDTH, values + step * VOICE_WIDTH, &odds_q7);
            add_to_pool(&voice->pool, odds_q7, features + step * POOLED);
        }
    }
}

LANE_FUNCTION void pooled_vector(const uint8_t *section, const gmmc_pool *pool, int8_t *vector)
{
    if (pool->weight_q8 < EXACT_POOL_Q8)
        voice_vector(section, pool, vector);
    else
        gmmc_voice_vector(section, pool, vector);
}
