/* Chooses the compact codec's levels, trading error against bits. */
#ifndef GMMC_COMPACT_QUANTISER_H
#define GMMC_COMPACT_QUANTISER_H

#include "compact.h"

static inline float bits_for(int32_t odds)
{
    return PROBABILITY_BITS - (float)log2_q16(odds) / 65536;
}

/* The nearest level, or the one below it if the bits saved are worth the error. */
static inline int32_t choose_magnitude(float size, int32_t limit, float price, int32_t odds, int32_t tail)
{
    int32_t nearest = size < (float)limit ? (int32_t)(size + 0.5f) : limit;
    int32_t certain = 1 << PROBABILITY_BITS;
    if (!nearest)
        return 0;
    float saved = nearest > 1 ? bits_for(tail)
                              : bits_for(odds) + bits_for(certain - tail) + 1 - bits_for(certain - odds);
    return 2 * (size - (float)nearest) + 1 < price * saved ? nearest - 1 : nearest;
}

#endif
