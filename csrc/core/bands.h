/* One window of samples to the log power in each band. Each lane is a window. */
#ifndef GMMC_BANDS_H
#define GMMC_BANDS_H

#include "filter_bank.h"
#include "power_spectrum.h"
#include "shapes.h"

/* No band counts as weaker than this many bits under the whole, so a missing band cannot swamp the rest. */
#define FLOOR_BITS 18

/* `samples` holds pairs, one for each lane in turn. */
LANE_APART void log_bands(const uint8_t *section, const int16_t *samples, lane shift, lane *logs_q7)
{
    union {
        complex_lane z[BAND_POINTS / 2];
        unsigned_lane filters[GMMC_BANDS + 1];
    } work;
    unsigned_lane power[BAND_POINTS / 2], total = {0};
    power_spectrum(BAND_POINTS, section + BAND_TWIDDLES, samples, section + BAND_WINDOW, shift, work.z,
                   power);
    filter_bank(power, section + BAND_RISES, section + BAND_EDGES, GMMC_BANDS, work.filters);
    UNROLL(8)
    for (int band = 1; band <= GMMC_BANDS; band++)
        total += work.filters[band];
    UNROLL(4)
    for (int band = 0; band < GMMC_BANDS; band++)
        logs_q7[band] = (log_energy_q8(work.filters[band + 1] + (total >> FLOOR_BITS)) >> 1) + shift * 256;
}

#endif
