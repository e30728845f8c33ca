/* Framing: samples to pre-emphasised windows of 32 ms, one every 10 ms. */
#ifndef GMMC_FRAMING_H
#define GMMC_FRAMING_H

#include "gmmc.h"

/* Consumes samples until framing->samples holds a window of `points` samples, 256 or 512, that is worth
 * analysing. Returns the right shift that scales it once windowed, or 0 if the samples ran out first. */
int32_t gmmc_framing_take(gmmc_framing *framing, uint32_t points, const int16_t **pcm, size_t *count);

#endif
