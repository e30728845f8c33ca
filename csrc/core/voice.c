#include "voice.h"
#include "internal.h"

uint32_t gmmc_attention_q8(int32_t odds_q7)
{
    uint32_t lesser_q16 = (uint32_t)exp2_minus_q16(lane_abs(odds_q7) * 32);
    uint32_t weight_q8 = (odds_q7 < 0 ? lesser_q16 : 65536) * 256 / (65536 + lesser_q16);
    return weight_q8 ? weight_q8 : 1;
}

GMMC_COLD void gmmc_voice_vector(const uint8_t *section, const gmmc_pool *pool, int8_t *vector)
{
    voice_vector(section, pool, vector);
}
