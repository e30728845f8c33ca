/* One window of samples to its power spectrum. Each lane is a window.
 * Samples are scaled so that their magnitudes sum to under 2^18, which bounds every value in the transform,
 * so no stage needs to scale. */
#ifndef GMMC_POWER_SPECTRUM_H
#define GMMC_POWER_SPECTRUM_H

#include "lanes.h"

typedef struct {
    lane re, im;
} complex_lane;

extern const uint8_t gmmc_reversed_bits[256];

LANE_INLINE complex_lane rotated(lane re, lane im, const uint8_t *twiddles, uint32_t angle)
{
    int32_t cosine = load_i16_at(twiddles, 2 * angle), sine = load_i16_at(twiddles, 2 * angle + 1);
    complex_lane result = {(2048 + re * cosine - im * sine) >> 12, (2048 + re * sine + im * cosine) >> 12};
    return result;
}

/* Leaves its outputs in the order that two radix-2 stages would. Angle 0 needs no multiplication. */
LANE_INLINE void butterfly(complex_lane *z, uint32_t quarter, const uint8_t *twiddles, uint32_t angle)
{
    complex_lane a = z[0], b = z[quarter], c = z[2 * quarter], d = z[3 * quarter];
    complex_lane sum = {a.re + c.re, a.im + c.im}, difference = {a.re - c.re, a.im - c.im};
    complex_lane odd_sum = {b.re + d.re, b.im + d.im}, odd_turned = {b.im - d.im, d.re - b.re};
    complex_lane first = {sum.re + odd_sum.re, sum.im + odd_sum.im};
    complex_lane second = {sum.re - odd_sum.re, sum.im - odd_sum.im};
    complex_lane third = {difference.re + odd_turned.re, difference.im + odd_turned.im};
    complex_lane fourth = {difference.re - odd_turned.re, difference.im - odd_turned.im};
    z[0] = first;
    z[quarter] = twiddles ? rotated(second.re, second.im, twiddles, 2 * angle) : second;
    z[2 * quarter] = twiddles ? rotated(third.re, third.im, twiddles, angle) : third;
    z[3 * quarter] = twiddles ? rotated(fourth.re, fourth.im, twiddles, 3 * angle) : fourth;
}

LANE_INLINE void radix4_stage(complex_lane *z, uint32_t count, uint32_t quarter, const uint8_t *twiddles)
{
    for (complex_lane *group = z; group < z + count; group += 4 * quarter) {
        butterfly(group, quarter, NULL, 0);
        for (uint32_t at = 1; at < quarter; at++)
            butterfly(group + at, quarter, twiddles, at * (count / 2 / quarter));
    }
}

LANE_INLINE complex_lane windowed(const int16_t *samples, const uint8_t *window, uint32_t at, lane shift)
{
    lane both = load_pairs(samples + 2 * GMMC_LANES * at);
    complex_lane result = {low_half(both) * load_i16_at(window, 2 * at) >> shift,
                           (both >> 16) * load_i16_at(window, 2 * at + 1) >> shift};
    return result;
}

LANE_INLINE unsigned_lane energy_of(lane re, lane im)
{
    lane both = pair(re >> 3, im >> 3);
    return (unsigned_lane)pair_dot(splat(0), both, both);
}

/* A real transform as a complex one of half the size. `count` is a constant, so that strides fold away. */
LANE_INLINE void transform(const int16_t *samples, const uint8_t *window, lane shift, const uint8_t *twiddles,
                           uint32_t count, complex_lane *z, unsigned_lane *power)
{
    if (count == 128) {
        for (uint32_t at = 0; at < 64; at++) {
            complex_lane a = windowed(samples, window, at, shift),
                         b = windowed(samples, window, at + 64, shift);
            z[at].re = a.re + b.re;
            z[at].im = a.im + b.im;
            z[at + 64] = rotated(a.re - b.re, a.im - b.im, twiddles, 2 * at);
        }
    } else {
        for (uint32_t at = 0; at < count; at++)
            z[at] = windowed(samples, window, at, shift);
        radix4_stage(z, count, 64, twiddles);
    }
    radix4_stage(z, count, 16, twiddles);
    radix4_stage(z, count, 4, twiddles);
    radix4_stage(z, count, 1, twiddles);
    for (uint32_t bin = 1; bin <= count / 2; bin++) {
        complex_lane a = z[gmmc_reversed_bits[bin * (256 / count)]];
        complex_lane b = z[gmmc_reversed_bits[(count - bin) * (256 / count)]];
        complex_lane even = {(a.re + b.re) >> 1, (a.im - b.im) >> 1};
        complex_lane odd = rotated((a.im + b.im) >> 1, (b.re - a.re) >> 1, twiddles, bin);
        power[bin] = energy_of(even.re + odd.re, even.im + odd.im);
        power[count - bin] = energy_of(even.re - odd.re, even.im - odd.im);
    }
}

LANE_INLINE void transform_256(const int16_t *samples, const uint8_t *window, lane shift,
                               const uint8_t *twiddles, complex_lane *z, unsigned_lane *power)
{
    transform(samples, window, shift, twiddles, 128, z, power);
}

#include "arm_power_spectrum.h"

/* `samples` holds pairs, one for each lane in turn, and `shift` is from gmmc_framing_take. The tables are
 * int16: `window` is [points], Q15, and `twiddles` is [3 points / 4] cosine and minus sine, Q12. Fills
 * power[1] to power[points / 2 - 1], and works in points / 2 values of `z`. */
LANE_FUNCTION void power_spectrum(uint32_t points, const uint8_t *twiddles, const int16_t *samples,
                                  const uint8_t *window, lane shift, complex_lane *z, unsigned_lane *power)
{
    if (GMMC_MAX_WINDOW > 256 && points > 256)
        transform(samples, window, shift, twiddles, GMMC_MAX_WINDOW / 2, z, power);
    else
        transform_256(samples, window, shift, twiddles, z, power);
}

#endif
