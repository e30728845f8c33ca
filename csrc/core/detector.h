/* Voice activity, one window at a time. */
#ifndef GMMC_DETECTOR_H
#define GMMC_DETECTOR_H

#include "measures.h"

#define VOICED_Q8 1280 /* the pitch salience above which a window is voiced */

enum { VERDICT_QUIET, VERDICT_LOUD, VERDICT_REPEATED };
/* A loud window's verdict may also have these bits. */
enum { VERDICT_PROMINENT = 4, VERDICT_CLEAR = 8 };

/* Returns a verdict on the window's level, and sets *voicing_q8. It is speech if it is loud and
 * detector->hangover is not zero, now or within two windows. */
int gmmc_detect(gmmc_detector *detector, const int32_t *spectrum, int16_t *voicing_q8);

/* How far the sound is from repeating, in the units of mismatch[0]. */
uint16_t gmmc_loop_mismatch(const gmmc_detector *detector);

#endif
