/* A short filter brings 32 or 48 kHz to 16. A sharp one, made of two chains of all-passes, then halves that.
 */
#include "arithmetic.h"
#include "internal.h"

#define LOW_RATE 8000
#define CHAIN 3 /* all-passes in each chain */
#define DIFFERENCE_BITS 20

/* Equiripple, flat to 3.9 kHz and 62 dB down from 12.1 kHz. There is a row for each sample of a group. */
static const int16_t halving_q14[2][GMMC_DECIMATOR_SUMS] = {
    {134, -836, 7007, 2421, -672, 139},
    {139, -672, 2421, 7007, -836, 134},
};
static const int16_t thirding_q14[3][GMMC_DECIMATOR_SUMS] = {
    {26, -363, 4975, 1087, -316, 49},
    {109, -665, 3291, 3291, -665, 109},
    {49, -316, 1087, 4975, -363, 26},
};
/* An elliptic half-band filter of order 13, flat to 3.9 kHz and over 50 dB down from 4.11 kHz. */
static const int16_t all_passes_q12[2][CHAIN] = {{1507, 3242, 3976}, {467, 2522, 3688}};

GMMC_COLD gmmc_status gmmc_decimator_start(gmmc_decimator *decimator, const gmmc_ubm *ubm, uint32_t rate)
{
    uint32_t wanted = gmmc_sample_rate(ubm);
    int is_microphone_rate = rate == 16000 || rate == 32000 || rate == 48000;
    if (!wanted || (rate != wanted && (wanted != LOW_RATE || !is_microphone_rate)))
        return GMMC_UNSUPPORTED;
    *decimator = (gmmc_decimator){0};
    decimator->factor = (uint8_t)(rate / wanted);
    return GMMC_OK;
}

/* Adds a sample to each output that it belongs to. Returns whether that completed one, at 16 kHz. */
GMMC_INLINE int gathered(gmmc_decimator *decimator, int32_t sample, int32_t *out_q2)
{
    const int16_t *taps_q14 = (decimator->factor == 4 ? halving_q14 : thirding_q14)[decimator->phase];
    int32_t *sums_q14 = decimator->sums_q14;
    UNROLL(6)
    for (int at = 0; at < GMMC_DECIMATOR_SUMS; at++)
        sums_q14[at] += sample * taps_q14[at];
    if (++decimator->phase < decimator->factor / 2)
        return 0;
    decimator->phase = 0;
    *out_q2 = rounded(sums_q14[0], 12);
    for (int at = 0; at < GMMC_DECIMATOR_SUMS - 1; at++)
        sums_q14[at] = sums_q14[at + 1];
    sums_q14[GMMC_DECIMATOR_SUMS - 1] = 0;
    return 1;
}

/* `last_q2` holds each stage's last input, and then the chain's last output. Division rounds towards zero, so
 * that silence in becomes silence out. */
GMMC_INLINE void pass_through(int32_t *last_q2, const int16_t *gains_q12, int32_t value_q2)
{
    UNROLL(3)
    for (int stage = 0; stage < CHAIN; stage++) {
        int32_t change_q2 = narrowed(value_q2 - last_q2[stage + 1], DIFFERENCE_BITS);
        int32_t out_q2 = last_q2[stage] + change_q2 * gains_q12[stage] / 4096;
        last_q2[stage] = value_q2;
        value_q2 = out_q2;
    }
    last_q2[CHAIN] = value_q2;
}

static size_t filter(gmmc_decimator *decimator, const int16_t **pcm, size_t *count, int16_t *out, size_t room)
{
    size_t written = 0, taken = 0;
    while (taken < *count && written < room) {
        int32_t sample = (*pcm)[taken++];
        int32_t value_q2 = sample * 4;
        if (decimator->factor > 2 && !gathered(decimator, sample, &value_q2))
            continue;
        pass_through(decimator->chains_q2[decimator->turn], all_passes_q12[decimator->turn], value_q2);
        decimator->turn ^= 1;
        if (!decimator->turn) {
            int32_t sum_q2 = decimator->chains_q2[0][CHAIN] + decimator->chains_q2[1][CHAIN];
            out[written++] = (int16_t)narrowed(rounded(sum_q2, 3), 16);
        }
    }
    *pcm += taken;
    *count -= taken;
    return written;
}

size_t gmmc_decimate(gmmc_decimator *decimator, const int16_t **pcm, size_t *count, int16_t *out, size_t room)
{
    if (!*count)
        return 0;
    if (decimator->factor > 1)
        return filter(decimator, pcm, count, out, room);
    const int16_t *samples = *pcm;
    size_t taken = *count < room ? *count : room;
    UNROLL(4)
    for (size_t at = 0; at < taken; at++)
        out[at] = samples[at];
    *pcm += taken;
    *count -= taken;
    return taken;
}
