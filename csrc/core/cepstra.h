/* The last stage of the cepstral front end. The host calls it after analysing many windows at once. */
#ifndef GMMC_CEPSTRA_H
#define GMMC_CEPSTRA_H

#include "gmmc.h"

/* `cepstra` starts at zero. */
void gmmc_cepstra_start(gmmc_cepstra *cepstra, const uint8_t *section);

/* Adds one window's spectrum; returns whether `frame` now holds the speech frame of two windows ago. */
int gmmc_cepstra_finish(gmmc_frontend *frontend, const int32_t *spectrum, int16_t *frame);

#endif
