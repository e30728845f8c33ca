/* The stateless half of the cepstral front end: one window of samples to cepstra, energy and pitch salience.
 * Each lane is a window. */
#ifndef GMMC_SPECTRUM_H
#define GMMC_SPECTRUM_H

#include "filter_bank.h"
#include "measures.h"
#include "power_spectrum.h"
#include "project.h"
#include "settings.h"

#define PITCH_RANGE_BITS 13
#define SECOND_PEAK_BITS 4

/* Within 0.09, which is enough to find harmonics. */
LANE_INLINE lane rough_log2_q5(unsigned_lane value)
{
    lane positive = (lane)(value >> 1) | 1, bit = lane_top_bit(positive);
    return (bit + 1) * 32 + leading_bits(positive, bit, 5);
}

/* Writes the log spectrum below 1.3 kHz, which the combs match. The result is positive if it has a second
 * peak: a voice has several harmonics and a tone has one. */
LANE_INLINE lane pitch_spectrum(const unsigned_lane *bins, lane *pairs)
{
    lane strongest = splat(0), previous = strongest, second = strongest;
    unsigned_lane floor = bins[0];
    UNROLL(10)
    for (uint32_t bin = 0; bin < PITCH_BINS; bin += 4) {
        unsigned_lane sum = bins[bin] + bins[bin + 1] + bins[bin + 2] + bins[bin + 3];
        /* Undoing the pre-emphasis keeps hiss from posing as the second peak. */
        lane block = (lane)(sum >> (1 + bin / 8));
        floor |= sum;
        second = lane_max(second, lane_min(block, strongest));
        strongest = lane_max(strongest, previous);
        previous = block;
    }
    strongest = lane_max(strongest, previous);
    floor >>= PITCH_RANGE_BITS;
    UNROLL(2)
    for (uint32_t at = 0; at < PITCH_BINS / 2; at++)
        pairs[at] = pair(rough_log2_q5(bins[2 * at] + floor), rough_log2_q5(bins[2 * at + 1] + floor));
    return second - (strongest >> SECOND_PEAK_BITS);
}

/* Returns the frame's log energy. */
LANE_INLINE lane log_filters(const frontend_settings *settings, const unsigned_lane *restrict filters,
                             lane *restrict pairs)
{
    unsigned_lane energy = {0};
    for (uint32_t at = 0; at < settings->filters; at += 2) {
        energy += filters[at] >> load_i16_at(settings->tilts, at);
        energy += filters[at + 1] >> load_i16_at(settings->tilts, at + 1);
        *pairs++ = pair(log_energy_q8(filters[at]), log_energy_q8(filters[at + 1]));
    }
    return log_energy_q8(energy);
}

/* The results take the place of the transform. */
typedef union {
    complex_lane z[GMMC_MAX_WINDOW / 2];
    struct {
        lane spectrum[SPECTRUM_VALUES], log_pairs[GMMC_MAX_FILTERS / 2];
        unsigned_lane filters[GMMC_MAX_FILTERS + 1];
    } out;
} analysis;

/* `samples` holds pairs, one for each lane in turn. Fills work->out.spectrum. */
LANE_APART void analyse_window(const uint8_t *section, const int16_t *samples, lane shift, analysis *work)
{
    const frontend_settings settings = view_settings(section);
    unsigned_lane power[GMMC_MAX_WINDOW / 2];
    lane pitch_pairs[PITCH_BINS / 2], *out = work->out.spectrum;

    power_spectrum(settings.points, settings.twiddles, samples, settings.window, shift, work->z, power);
    lane second_peak = pitch_spectrum(power + PITCH_FIRST_BIN, pitch_pairs);
    if (settings.cepstral_window != settings.window)
        power_spectrum(settings.points, settings.twiddles, samples, settings.cepstral_window, shift, work->z,
                       power);
    filter_bank(power, settings.rises, settings.edges, settings.filters, work->out.filters);
    out[SPECTRUM_ENERGY] = log_filters(&settings, work->out.filters + 1, work->out.log_pairs) + shift * 512;
    out[SPECTRUM_SECOND_PEAK] = second_peak;
    project(settings.combs, GMMC_PITCHES, pitch_pairs, PITCH_BINS / 2, out + SPECTRUM_SALIENCE);
    project(settings.dct, settings.cepstra, work->out.log_pairs, settings.filters / 2,
            out + SPECTRUM_CEPSTRA);
}

#endif
