#include "framing.h"
#include "lanes.h"

#define HOPS_IN_WINDOW 4
#define PEAK_WEIGHT 32

/* The sum and the OR of some samples' magnitudes. */
typedef struct {
    uint32_t sum, peak;
} magnitudes;

/* Writes each sample from `at` on, less the one before it. */
GMMC_INLINE void take_differences(int16_t *restrict out, const int16_t *restrict pcm, uint32_t at,
                                  uint32_t count, magnitudes *level)
{
    for (; at < count; at++) {
        int32_t difference = saturate((int32_t)pcm[at] - pcm[at - 1], 16);
        out[at] = (int16_t)difference;
        level->sum += (uint32_t)lane_abs(difference);
        level->peak |= (uint32_t)lane_abs(difference);
    }
}

#include "arm_framing.h"

/* A first difference is the pre-emphasis, and removes any DC offset exactly. */
static void append(gmmc_framing *framing, int16_t *restrict out, const int16_t *restrict pcm, uint32_t count)
{
    int32_t first = saturate((int32_t)pcm[0] - framing->previous, 16);
    magnitudes level = {(uint32_t)lane_abs(first), (uint32_t)lane_abs(first)};
    out[0] = (int16_t)first;
    take_differences(out, pcm, 1, count, &level);
    framing->previous = pcm[count - 1];
    framing->hop_sums[0] += level.sum;
    framing->hop_peaks[0] |= level.peak;
}

static void start_hop(gmmc_framing *framing, uint32_t points, uint32_t hop)
{
    UNROLL(22)
    for (uint32_t at = 0; at < (points - hop) / 8; at++)
        framing->samples.blocks[at] = framing->samples.blocks[at + hop / 8];
    for (int past = HOPS_IN_WINDOW - 1; past > 0; past--) {
        framing->hop_sums[past] = framing->hop_sums[past - 1];
        framing->hop_peaks[past] = framing->hop_peaks[past - 1];
    }
    framing->hop_sums[0] = framing->hop_peaks[0] = 0;
}

int32_t gmmc_framing_take(gmmc_framing *framing, uint32_t points, const int16_t **pcm, size_t *count)
{
    /* Where only one size fits, saying so lets the loops unroll. */
    if (GMMC_MAX_WINDOW == 256)
        points = 256;
    uint32_t hop = points * 5 / 16;
    while (*count) {
        if (!framing->filled)
            start_hop(framing, points, hop);
        uint32_t wanted = hop - framing->filled;
        uint32_t taken = *count < wanted ? (uint32_t)*count : wanted;
        append(framing, framing->samples.values + points - wanted, *pcm, taken);
        *pcm += taken;
        *count -= taken;
        framing->filled = taken == wanted ? 0 : (uint16_t)(framing->filled + taken);
        /* A window that touches digital silence, or the start, is passed over as if it had not happened. */
        int whole = !framing->filled;
        uint32_t sum = 0, peak = 0;
        for (int past = 0; whole && past < HOPS_IN_WINDOW; past++) {
            whole = framing->hop_sums[past] != 0;
            sum += framing->hop_sums[past];
            peak |= framing->hop_peaks[past];
        }
        /* Counting the peak bounds the total power as well as each bin. */
        if (whole)
            return lane_top_bit((int32_t)(sum + PEAK_WEIGHT * peak)) - 2;
    }
    return 0;
}
