/* A verifier for a microphone's own rate. A program that never asks for one does not link the filters. */
#include "internal.h"
#include "port.h"

#define CHUNK 40

static void feed_decimated(gmmc_verifier *verifier, const int16_t *pcm, size_t count)
{
    int16_t chunk[CHUNK];
    while (count)
        gmmc_verifier_hear(verifier, chunk, gmmc_decimate(&verifier->decimator, &pcm, &count, chunk, CHUNK));
}

GMMC_COLD gmmc_status gmmc_verifier_start_at(gmmc_verifier *verifier, const gmmc_ubm *ubm, uint32_t rate,
                                             const gmmc_speaker *speakers, gmmc_tally *tallies,
                                             uint16_t count)
{
    verifier->count = 0;
    gmmc_status status = gmmc_decimator_start(&verifier->decimator, ubm, rate);
    if (status == GMMC_OK)
        status = gmmc_verifier_start(verifier, ubm, speakers, tallies, count);
    if (status == GMMC_OK && verifier->decimator.factor > 1)
        verifier->feed = feed_decimated;
    return status;
}
