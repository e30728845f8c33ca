/* The last stage of the cepstral front end. The host calls it after analysing many windows at once. */
#ifndef GMMC_FRONTEND_H
#define GMMC_FRONTEND_H

#include "gmmc.h"

/* Adds one window's spectrum; returns whether `frame` now holds the speech frame of two windows ago. */
int gmmc_frontend_finish(gmmc_frontend *frontend, const int32_t *spectrum, int16_t *frame);

#endif
