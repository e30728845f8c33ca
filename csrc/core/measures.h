/* What the stages of the cepstral front end tell each other about a window. */
#ifndef GMMC_MEASURES_H
#define GMMC_MEASURES_H

#include "gmmc.h"
#include "port.h"

/* What the spectrum stage gives for each window. */
enum {
    SPECTRUM_CEPSTRA = 0,               /* Q20, in log2 of power */
    SPECTRUM_ENERGY = GMMC_MAX_CEPSTRA, /* Q8, log2 */
    SPECTRUM_SECOND_PEAK,               /* positive if a second low peak is within 12 dB of the first */
    SPECTRUM_SALIENCE,                  /* Q15, one for each pitch */
    SPECTRUM_VALUES = SPECTRUM_SALIENCE + GMMC_PITCHES
};

/* What a row of history holds after its cepstra. */
enum { PAST_ENERGY = GMMC_MAX_CEPSTRA, PAST_PITCH, PAST_VOICING, PAST_VERDICT };

/* Over the five windows in `past`, oldest first; ten times the slope. */
GMMC_INLINE int32_t slope(const int16_t *const *past, uint32_t column)
{
    return 2 * ((int32_t)past[4][column] - past[0][column]) + past[3][column] - past[1][column];
}

#endif
