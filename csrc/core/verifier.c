/* Samples to a decision: the front end, selection and scoring joined up. */
#include "internal.h"
#include "speaker.h"

gmmc_status gmmc_verifier_start(gmmc_verifier *verifier, const gmmc_ubm *ubm, const gmmc_speaker *speakers,
                                gmmc_tally *tallies, uint16_t count)
{
    const gmmc_variety none = {{0}, 0};
    for (uint16_t at = 0; at < count; at++) {
        if (speakers[at].ubm->id != ubm->id)
            return GMMC_WRONG_UBM;
        tallies[at].total = 0;
        tallies[at].frames = 0;
    }
    for (int slot = 0; slot < GMMC_TOP; slot++)
        verifier->recent[slot].index = NO_GAUSSIAN;
    verifier->variety = none;
    verifier->speakers = speakers;
    verifier->tallies = tallies;
    verifier->count = count;
    return count ? gmmc_frontend_start(&verifier->frontend, ubm) : GMMC_INVALID;
}

void gmmc_verifier_feed(gmmc_verifier *verifier, const int16_t *pcm, size_t count)
{
    union {
        int16_t values[GMMC_MAX_DIMENSIONS];
        int32_t alignment;
    } frame;
    while (gmmc_frontend_next(&verifier->frontend, &pcm, &count, frame.values)) {
        gmmc_selection selection;
        gmmc_select(verifier->speakers->ubm, frame.values, &selection);
        gmmc_variety_add(&verifier->variety, selection.index[0]);
        for (uint16_t at = 0; at < verifier->count; at++)
            gmmc_score_frame(&verifier->tallies[at], &verifier->speakers[at], frame.values, &selection,
                             at ? NULL : verifier->recent);
    }
}

gmmc_status gmmc_verifier_decide(const gmmc_verifier *verifier, uint32_t one_in, gmmc_decision *decision)
{
    uint64_t each = (uint64_t)one_in * verifier->count;
    gmmc_status status =
        one_in < 2 ? GMMC_INVALID
                   : gmmc_check_speech(verifier->speakers->ubm, &verifier->frontend, &verifier->variety);
    for (uint16_t at = 0; at < verifier->count; at++) {
        gmmc_decision candidate;
        gmmc_decide(&verifier->speakers[at], &verifier->tallies[at], each >> 32 ? UINT32_MAX : (uint32_t)each,
                    &candidate);
        /* Raw and normalised scores have different scales, so compare margins. */
        if (at == 0 || (int64_t)candidate.score_q16 - candidate.threshold_q16 >
                           (int64_t)decision->score_q16 - decision->threshold_q16) {
            *decision = candidate;
            decision->speaker = at;
        }
    }
    decision->accepted &= status == GMMC_OK;
    return status;
}
