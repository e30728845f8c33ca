/* Float samples to PCM. */
#include <string.h>

#include "host.h"

/* Adding this leaves a float no bits for a fraction, so the lowest ones hold the rounded value. */
#define ROUNDER 12582912.0f

float gmmc_round_samples(const float *samples, size_t count, float scale, int16_t *pcm)
{
    /* The bits of magnitudes sort as they do, with NaN on top. */
    int32_t peak_bits = 0;
    for (size_t at = 0; at < count; at++) {
        int32_t bits;
        memcpy(&bits, samples + at, sizeof bits);
        peak_bits = (bits & INT32_MAX) > peak_bits ? bits & INT32_MAX : peak_bits;
        float value = samples[at] * scale;
        value = value < INT16_MAX ? value : INT16_MAX;
        value = (value > INT16_MIN ? value : INT16_MIN) + ROUNDER;
        memcpy(&bits, &value, sizeof bits);
        pcm[at] = (int16_t)bits;
    }
    float peak;
    memcpy(&peak, &peak_bits, sizeof peak);
    return peak;
}

float gmmc_rescale_pcm(const int16_t *source, float *samples, size_t count, float scale, int16_t *pcm)
{
    for (size_t at = 0; at < count; at++)
        samples[at] = source[at] * (1.0f / 32768);
    return gmmc_round_samples(samples, count, scale, pcm);
}
