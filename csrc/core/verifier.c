/* Samples to a decision: the front end, selection and scoring joined up. */
#include "handles.h"
#include "internal.h"
#include "speaker.h"

/* Differs if a speaker has been opened again, from another file or after a change to its image. */
static uint32_t stamp_of(const gmmc_verifier *verifier)
{
    uint32_t stamp = 0;
    for (const gmmc_speaker *each = verifier->speakers; each != verifier->speakers + verifier->count; each++)
        stamp = 31 * stamp + each->checksum + (each->slot ? each->counter : 0);
    return stamp;
}

static int all_current(const gmmc_speaker *speakers, uint16_t count)
{
    for (uint16_t at = 0; at < count; at++)
        if (!is_current(&speakers[at]))
            return 0;
    return 1;
}

static void start_hearing(gmmc_verifier *verifier, const gmmc_ubm *ubm, uint16_t prints, uint16_t count)
{
    if (ubm->bands) {
        verifier->frontend.state.learnt.pooling = ubm->voice && prints;
        verifier->frontend.state.learnt.sparing = prints == count;
        gmmc_statistics_start(&verifier->heard.learnt, ubm);
        return;
    }
    for (int slot = 0; slot < GMMC_TOP; slot++)
        verifier->heard.cepstral.recent[slot].index = NO_GAUSSIAN;
    verifier->heard.cepstral.variety = (gmmc_variety){{0}, 0};
}

GMMC_COLD gmmc_status gmmc_verifier_adopt(gmmc_verifier *verifier, const gmmc_ubm *ubm,
                                          const gmmc_speaker *speakers, gmmc_tally *tallies, uint16_t count)
{
    /* A verifier that fails here has no speakers, so that it keeps nothing of an earlier attempt. */
    verifier->count = 0;
    if (!count)
        return GMMC_INVALID;
    if (!all_current(speakers, count))
        return GMMC_STALE;
    for (uint16_t at = 0; at < count; at++) {
        if (speakers[at].ubm->id != ubm->id || speakers[at].ubm->version != ubm->version)
            return GMMC_WRONG_UBM;
        if (tallies)
            tallies[at] = (gmmc_tally){0, 0};
        else if (!speakers[at].is_print)
            return GMMC_UNSUPPORTED;
    }
    verifier->speakers = speakers;
    verifier->tallies = tallies;
    verifier->count = count;
    verifier->ubm = ubm;
    verifier->stamp = stamp_of(verifier);
    return GMMC_OK;
}

GMMC_COLD gmmc_status gmmc_verifier_start(gmmc_verifier *verifier, const gmmc_ubm *ubm,
                                          const gmmc_speaker *speakers, gmmc_tally *tallies, uint16_t count)
{
    gmmc_status status = gmmc_verifier_adopt(verifier, ubm, speakers, tallies, count);
    if (status == GMMC_OK)
        status = gmmc_frontend_start(&verifier->frontend, ubm);
    if (status != GMMC_OK) {
        verifier->count = 0;
        return status;
    }
    uint16_t prints = 0;
    for (uint16_t at = 0; at < count; at++)
        prints = (uint16_t)(prints + speakers[at].is_print);
    start_hearing(verifier, ubm, prints, count);
    verifier->feed = gmmc_verifier_hear;
    return GMMC_OK;
}

void gmmc_verifier_feed(gmmc_verifier *verifier, const int16_t *pcm, size_t count)
{
    if (verifier->count)
        verifier->feed(verifier, pcm, count);
}

void gmmc_verifier_hear(gmmc_verifier *verifier, const int16_t *pcm, size_t count)
{
    union {
        int16_t values[GMMC_MAX_DIMENSIONS];
        int32_t alignment;
    } frame;
    while (gmmc_frontend_next(&verifier->frontend, &pcm, &count, frame.values)) {
        gmmc_selection selection;
        gmmc_select(verifier->ubm, frame.values, &selection);
        gmmc_shift *recent = NULL;
        if (verifier->ubm->bands) {
            if (verifier->frontend.speech % 2 == 0)
                gmmc_statistics_add(&verifier->heard.learnt, verifier->ubm, frame.values, &selection);
        } else {
            gmmc_variety_add(&verifier->heard.cepstral.variety, selection.index[0]);
            recent = verifier->heard.cepstral.recent;
        }
        /* A voiceprint costs nothing until the decision. */
        int all_prints = verifier->ubm->bands && verifier->frontend.state.learnt.sparing;
        for (uint16_t at = 0; !all_prints && at < verifier->count; at++)
            if (!verifier->speakers[at].is_print && is_in_place(&verifier->speakers[at]))
                gmmc_score_frame(&verifier->tallies[at], &verifier->speakers[at], frame.values, &selection,
                                 at ? NULL : recent);
    }
}

GMMC_COLD gmmc_status gmmc_verifier_decide(const gmmc_verifier *verifier, uint32_t one_in,
                                           gmmc_decision *decision)
{
    *decision = (gmmc_decision){0};
    if (!verifier->count)
        return GMMC_INVALID;
    if (!all_current(verifier->speakers, verifier->count) || stamp_of(verifier) != verifier->stamp)
        return GMMC_STALE;
    uint64_t each = (uint64_t)one_in * verifier->count;
    gmmc_status status =
        one_in < 2 ? GMMC_INVALID
                   : gmmc_check_speech(verifier->ubm, &verifier->frontend, &verifier->heard.cepstral.variety);
    gmmc_voiceprint print;
    if (verifier->ubm->bands)
        gmmc_voiceprint_make(&print, verifier->ubm, &verifier->heard.learnt,
                             &verifier->frontend.state.learnt.voice.pool);
    one_in = each >> 32 ? UINT32_MAX : (uint32_t)each;
    for (uint16_t at = 0; at < verifier->count; at++) {
        gmmc_decision candidate;
        if (verifier->speakers[at].is_print)
            gmmc_print_decide(&verifier->speakers[at], &print, one_in, &candidate);
        else
            gmmc_decide(&verifier->speakers[at], &verifier->tallies[at], one_in, &candidate);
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
