/* Counts how the speech frames behave, for speech_checks.c to judge. */
#ifndef GMMC_SPEECH_SIGNS_H
#define GMMC_SPEECH_SIGNS_H

#include "measures.h"

/* Counts the middle window of `past`. */
void gmmc_note_passed(gmmc_detector *detector, const int16_t *const *past);
/* `filters` is 0 if the cepstra still hold the channel, whose own peaks could pass for a tone's. */
void gmmc_note_ripple(gmmc_detector *detector, const int32_t *cepstra_q8, uint32_t count, uint32_t filters);

#endif
