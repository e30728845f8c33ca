/* The voice network: frames of speech to sums, from which a voiceprint takes its vector. */
#ifndef GMMC_VOICE_H
#define GMMC_VOICE_H

#include "internal.h"
#include "network.h"

#define VOICE_DILATIONS 0x1321
#define FEATURE_BITS 13
#define LEAST_VARIANCE_Q14 16

/* 1 / (1 + 2^-odds), from 1 to 256. */
uint32_t gmmc_attention_q8(int32_t odds_q7);

/* No feature is negative. */
LANE_INLINE void add_features(gmmc_pool *restrict pool, uint32_t weight_q8, const int16_t *restrict features)
{
    for (int at = 0; at < GMMC_POOLED; at++) {
        uint32_t feature_q7 = (uint32_t)narrowed(features[at], FEATURE_BITS);
        pool->sums_q15[at] += weight_q8 * feature_q7;
        pool->squares_q22[at] += weight_q8 * feature_q7 * feature_q7;
    }
}

#include "arm_voice.h"

LANE_INLINE void add_to_pool(gmmc_pool *pool, int32_t odds_q7, const int16_t *features)
{
    uint32_t weight_q8 = pool->weight_q8 < FULL_POOL_Q8 ? gmmc_attention_q8(odds_q7) : 0;
    pool->weight_q8 += weight_q8;
    add_features(pool, weight_q8, features);
}

/* Takes the two frames in voice->pair. */
LANE_FUNCTION void hear_voice(gmmc_voice *voice, const uint8_t *section)
{
    VALUES(values, VOICE_WIDTH);
    VALUES(features, POOLED);
    int16_t odds_q7;
    apply_trunk(section, VOICE_WIDTH, VOICE_DILATIONS, voice->history, voice->step, voice->pair.bands_q7[0],
                values.at);
    apply_layer(section + VOICE_ATTENTION, 1, VOICE_WIDTH, values.at, &odds_q7);
    apply_rectified_layer(section + VOICE_FEATURES, POOLED, VOICE_WIDTH, values.at, features.at);
    voice->step = next_step(voice->step);
    add_to_pool(&voice->pool, odds_q7, features.at);
}

GMMC_INLINE int16_t standardised(const uint8_t *section, uint32_t column, uint32_t value_q10)
{
    int32_t centred_q10 = (int32_t)value_q10 - (uint16_t)load_i16_at(section + VOICE_CENTRES, column);
    int32_t scaled_q18 = centred_q10 * (load_i16_at(section + VOICE_GAINS, column) & INT16_MAX);
    return (int16_t)narrowed(scaled_q18 >> 11, VALUE_BITS);
}

/* Each feature's mean and deviation, through the last layer, scaled to a fixed length. */
LANE_INLINE void voice_vector(const uint8_t *section, const gmmc_pool *pool, int8_t *vector)
{
    VALUES(pooled, 2 * POOLED) = {{0}};
    VALUES(out, GMMC_VECTOR);
    for (uint32_t at = 0; at < GMMC_POOLED; at++) {
        uint32_t mean_q10 = (uint32_t)gmmc_quotient((int64_t)pool->sums_q15[at] * 8, pool->weight_q8);
        int32_t square_q14 = gmmc_quotient((int64_t)pool->squares_q22[at], pool->weight_q8);
        int32_t variance_q14 =
            within(square_q14 - (int32_t)(mean_q10 * mean_q10 >> 6), LEAST_VARIANCE_Q14, INT32_MAX);
        pooled.at[at] = standardised(section, at, mean_q10);
        pooled.at[POOLED + at] = standardised(section, POOLED + at, gmmc_root((uint32_t)variance_q14 << 6));
    }
    apply_layer(section + VOICE_PROJECTION, GMMC_VECTOR, 2 * POOLED, pooled.at, out.at);
    uint32_t energy = 0;
    for (int at = 0; at < GMMC_VECTOR; at++)
        energy += (uint32_t)((int32_t)out.at[at] * out.at[at]) >> 4;
    int32_t deviation_q2 = (int32_t)gmmc_root(energy / GMMC_VECTOR * 16) * 4 + 1;
    for (int at = 0; at < GMMC_VECTOR; at++)
        vector[at] = (int8_t)within((int32_t)out.at[at] * (4 * PRINT_DEVIATION) / deviation_q2, -127, 127);
}

#endif
