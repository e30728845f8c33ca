/* The checks on a whole recording that keep loops, tones and buzzes from being scored. */
#include "detector.h"
#include "internal.h"

#define VARIETY_SLOTS 256
#define MOST_DOUBTS 2
#define LONGEST_LOOP_PASSED 300 /* frames that a loop can give out before it is noticed */

void gmmc_variety_add(gmmc_variety *variety, uint16_t best_gaussian)
{
    uint8_t *byte = &variety->visited[best_gaussian / 8 % sizeof variety->visited];
    uint8_t bit = (uint8_t)(1 << best_gaussian % 8);
    if (!(*byte & bit))
        variety->count++;
    *byte |= bit;
}

/* Speech is partly voiced, its pitch is seldom still, and its spectral envelope keeps moving. */
static int lively(const gmmc_detector *heard)
{
    return heard->voiced >= heard->passed / 16 && heard->gliding >= heard->voiced / 4 &&
           heard->moving * 8 >= heard->passed * 5 && heard->envelope_lead >= 0;
}

/* Speech opens the detector to whatever follows it. A tone lies far from every Gaussian, where a few frames
 * can outweigh the speech. */
static int toneless(const gmmc_detector *heard)
{
    return !heard->passed || (uint32_t)heard->tonal <= heard->passed / 16;
}

/* Speech keeps visiting new Gaussians. */
static int varied(const gmmc_detector *heard, uint32_t visited, uint32_t components, uint32_t share_q8)
{
    uint32_t needed_q8 = (heard->passed < 448 ? heard->passed : 448) * share_q8;
    uint32_t slots = components < VARIETY_SLOTS ? components : VARIETY_SLOTS;
    return visited >= needed_q8 * slots / VARIETY_SLOTS >> 8;
}

/* Speech may come near one or two of the bounds. A sound that scrapes past them all comes near more. */
static int doubts(const gmmc_detector *heard, uint32_t visited, uint32_t components)
{
    uint32_t passed = heard->passed, lead = (uint32_t)heard->envelope_lead;
    return (heard->voiced < passed / 8) + (heard->moving < passed / 4 * 3) +
           (heard->moving * 16 < passed * 11) +
           (heard->gliding < heard->voiced / 2 || heard->gliding > heard->voiced - heard->voiced / 8) +
           (lead && lead >> 10 < 3 * passed) + !varied(heard, visited, components, 48) +
           (passed && 2 * (uint32_t)gmmc_loop_mismatch(heard) < 3 * (uint32_t)heard->mismatch[0]);
}

gmmc_status gmmc_check_speech(const gmmc_ubm *ubm, const gmmc_frontend *frontend, const gmmc_variety *variety)
{
    const gmmc_detector *heard = &frontend->detector;
    if (frontend->repeated > frontend->speech / 4)
        return GMMC_NOT_SPEECH;
    if (frontend->speech < GMMC_MIN_FRAMES)
        return GMMC_TOO_LITTLE_SPEECH;
    /* Sound that is hardly voiced has to show more variety. */
    uint32_t share_q8 = heard->voiced >= heard->passed / 8 ? 36 : 60;
    int speech = lively(heard) && toneless(heard) &&
                 varied(heard, variety->count, ubm->components, share_q8) &&
                 doubts(heard, variety->count, ubm->components) <= MOST_DOUBTS;
    return speech ? GMMC_OK : GMMC_NOT_SPEECH;
}

int gmmc_heard_enough(const gmmc_frontend *frontend)
{
    const gmmc_detector *heard = &frontend->detector;
    return frontend->speech >= LONGEST_LOOP_PASSED ||
           (frontend->speech >= GMMC_RUNNING_FRAMES &&
            gmmc_loop_mismatch(heard) >= 2 * (uint32_t)heard->mismatch[0]);
}
