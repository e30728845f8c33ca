#include "voice.h"
#include "internal.h"

#define LEAST_VARIANCE_Q14 16

uint32_t gmmc_attention_q8(int32_t odds_q7)
{
    uint32_t lesser_q16 = (uint32_t)exp2_minus_q16(lane_abs(odds_q7) * 32);
    uint32_t weight_q8 = (odds_q7 < 0 ? lesser_q16 : 65536) * 256 / (65536 + lesser_q16);
    return weight_q8 ? weight_q8 : 1;
}

static int16_t standardised(const uint8_t *section, uint32_t column, uint32_t value_q10)
{
    int32_t centred_q10 = (int32_t)value_q10 - (uint16_t)load_i16_at(section + VOICE_CENTRES, column);
    int32_t scaled_q18 = centred_q10 * (load_i16_at(section + VOICE_GAINS, column) & INT16_MAX);
    return (int16_t)narrowed(scaled_q18 >> 11, VALUE_BITS);
}

/* Each feature's mean and deviation, through the last layer, scaled to a fixed length. */
GMMC_COLD void gmmc_voice_vector(const uint8_t *section, const gmmc_pool *pool, int8_t *vector)
{
    VALUES(pooled, 2 * POOLED) = {{0}};
    VALUES(out, GMMC_VECTOR);
    for (uint32_t at = 0; at < GMMC_POOLED; at++) {
        uint32_t mean_q10 = (uint32_t)gmmc_quotient((int64_t)pool->sums_q15[at] * 8, pool->weight_q8);
        int32_t square_q14 = gmmc_quotient((int64_t)pool->squares_q22[at], pool->weight_q8);
        int32_t variance_q14 = lane_max(square_q14 - (int32_t)(mean_q10 * mean_q10 >> 6), LEAST_VARIANCE_Q14);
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
