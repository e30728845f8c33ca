/* The voice network: frames of speech to sums, from which a voiceprint takes its vector. */
#ifndef GMMC_VOICE_H
#define GMMC_VOICE_H

#include "internal.h"
#include "network.h"

#define VOICE_DILATIONS 0x1321
#define FEATURE_BITS 13

/* 1 / (1 + 2^-odds), from 1 to 256. */
uint32_t gmmc_attention_q8(int32_t odds_q7);

/* Takes the two frames in voice->pair. */
LANE_FUNCTION void hear_voice(gmmc_voice *voice, const uint8_t *section)
{
    VALUES(values, VOICE_WIDTH);
    VALUES(features, POOLED);
    int16_t odds_q7;
    gmmc_pool *pool = &voice->pool;
    apply_trunk(section, VOICE_WIDTH, VOICE_DILATIONS, voice->history, voice->step, voice->pair.bands_q7[0],
                values.at);
    apply_layer(section + VOICE_ATTENTION, 1, VOICE_WIDTH, values.at, &odds_q7);
    apply_layer(section + VOICE_FEATURES, POOLED, VOICE_WIDTH, values.at, features.at);
    voice->step = next_step(voice->step);
    uint32_t weight_q8 = pool->weight_q8 < FULL_POOL_Q8 ? gmmc_attention_q8(odds_q7) : 0;
    pool->weight_q8 += weight_q8;
    for (int at = 0; at < GMMC_POOLED; at++) {
        uint32_t feature_q7 = (uint32_t)rectified(narrowed(features.at[at], FEATURE_BITS));
        pool->sums_q15[at] += weight_q8 * feature_q7;
        pool->squares_q22[at] += weight_q8 * feature_q7 * feature_q7;
    }
}

#endif
