/* Samples to frames of speech, by whichever front end the UBM has. */
#include "cepstra.h"
#include "internal.h"
#include "settings.h"
#include "shapes.h"

uint32_t gmmc_sample_rate(const gmmc_ubm *ubm)
{
    if (ubm->bands)
        return BAND_RATE;
    return ubm->frontend ? load_u16(ubm->frontend + FRONTEND_RATE) : 0;
}

GMMC_COLD gmmc_status gmmc_frontend_start(gmmc_frontend *frontend, const gmmc_ubm *ubm)
{
    if (!ubm->bands && !ubm->frontend)
        return GMMC_UNSUPPORTED;
    if (ubm->frontend && settings_points(ubm->frontend) > GMMC_MAX_WINDOW)
        return GMMC_NO_ROOM;
    for (size_t at = 0; at < sizeof *frontend; at++)
        ((uint8_t *)frontend)[at] = 0;
    frontend->ubm = ubm;
    if (ubm->frontend)
        gmmc_cepstra_start(&frontend->state.cepstral, ubm->frontend);
    return GMMC_OK;
}

int gmmc_frontend_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame)
{
    if (frontend->ubm->bands)
        return gmmc_hearing_next(frontend, pcm, count, frame);
    return gmmc_cepstra_next(frontend, pcm, count, frame);
}
