/* The checks on a whole recording that keep loops, tones and buzzes from being scored.
 * formats/FRONTEND.md defines them. Every count is of frames. */
#include "detector.h"
#include "internal.h"

/* Bounds that speech keeps. */
#define SPEECH_PER_REPEATED 4 /* at most one repeated frame for this many of speech */
#define PASSED_PER_TONAL 16   /* at most one frame of held tone in this many */
#define PASSED_PER_VOICED 16  /* at least one voiced frame in this many */
#define VOICED_PER_GLIDING 4  /* at least one gliding frame in this many voiced ones */
#define MOVING_SIXTEENTHS 10  /* at least this share of frames have a moving envelope */
#define VISITS_Q8 36          /* at least this many new Gaussians a frame */
#define UNVOICED_VISITS_Q8 60 /* or this many, for sound that is hardly voiced */

/* Nearer bounds. Speech may cross one or two. A sound that scrapes past the bounds above crosses more. */
#define MOST_DOUBTS 2
#define USUAL_PASSED_PER_VOICED 8
#define USUAL_VOICED_PER_GLIDING 2
#define USUAL_VOICED_PER_STEADY 8 /* a voice does not glide all the time, as a siren does */
#define USUAL_MOVING_QUARTERS 3
#define LOW_MOVING_SIXTEENTHS 11
#define USUAL_LEAD_Q8 3072 /* of the envelope over the ripple, a frame */
#define USUAL_VISITS_Q8 48
#define USUAL_LOOP_HALVES                                                                                    \
    3 /* the best loop's mismatch, in halves of the mismatch between neighbouring frames */

#define VARIETY_SLOTS 256
#define VARIETY_FRAMES 448      /* after which no more new Gaussians are expected */
#define LONGEST_LOOP_PASSED 300 /* frames that a loop can give out before it is noticed */
#define CLEAR_LOOP_HALVES 4     /* from which the sound is plainly no loop */

void gmmc_variety_add(gmmc_variety *variety, uint16_t best_gaussian)
{
    uint8_t *byte = &variety->visited[best_gaussian / 8 % sizeof variety->visited];
    uint8_t bit = (uint8_t)(1 << best_gaussian % 8);
    if (!(*byte & bit))
        variety->count++;
    *byte |= bit;
}

static int hardly_voiced(const gmmc_detector *heard)
{
    return heard->voiced < heard->passed / USUAL_PASSED_PER_VOICED;
}

static int moves(const gmmc_detector *heard, uint32_t sixteenths)
{
    return (uint64_t)heard->moving * 16 >= (uint64_t)heard->passed * sixteenths;
}

static int unlike_a_loop(const gmmc_detector *heard, uint32_t halves)
{
    return 2 * (uint32_t)gmmc_loop_mismatch(heard) >= halves * heard->mismatch[0];
}

/* Speech is partly voiced, its pitch is seldom still, and its spectral envelope keeps moving. */
static int lively(const gmmc_detector *heard)
{
    int voiced = heard->voiced >= heard->passed / PASSED_PER_VOICED;
    int gliding = heard->gliding >= heard->voiced / VOICED_PER_GLIDING;
    return voiced && gliding && moves(heard, MOVING_SIXTEENTHS) && heard->envelope_lead >= 0;
}

/* Speech opens the detector to whatever follows it. A tone lies far from every Gaussian, where a few frames
 * can outweigh the speech. */
static int toneless(const gmmc_detector *heard)
{
    return !heard->passed || (uint32_t)heard->tonal <= heard->passed / PASSED_PER_TONAL;
}

/* Speech keeps visiting new Gaussians. A smaller UBM has fewer to visit. */
static int varied(const gmmc_detector *heard, uint32_t visited, uint32_t components, uint32_t visits_q8)
{
    uint32_t frames = heard->passed < VARIETY_FRAMES ? heard->passed : VARIETY_FRAMES;
    uint32_t slots = components < VARIETY_SLOTS ? components : VARIETY_SLOTS;
    uint32_t needed_q8 = frames * visits_q8 * slots / VARIETY_SLOTS;
    return visited >= needed_q8 >> 8;
}

/* How many of the nearer bounds a lively sound crosses. */
static int doubts(const gmmc_detector *heard, uint32_t visited, uint32_t components)
{
    int sluggish = heard->moving < heard->passed / 4 * USUAL_MOVING_QUARTERS;
    int very_sluggish = !moves(heard, LOW_MOVING_SIXTEENTHS);
    int seldom_glides = heard->gliding < heard->voiced / USUAL_VOICED_PER_GLIDING;
    int always_glides = heard->gliding > heard->voiced - heard->voiced / USUAL_VOICED_PER_STEADY;
    /* The lead is zero where the front end has too few cepstra to measure it. */
    int rippled = heard->envelope_lead && (uint32_t)heard->envelope_lead / USUAL_LEAD_Q8 < heard->passed;
    int monotonous = !varied(heard, visited, components, USUAL_VISITS_Q8);
    int nearly_loops = heard->passed && !unlike_a_loop(heard, USUAL_LOOP_HALVES);
    return hardly_voiced(heard) + sluggish + very_sluggish + (seldom_glides || always_glides) + rippled +
           monotonous + nearly_loops;
}

GMMC_COLD gmmc_status gmmc_check_speech(const gmmc_ubm *ubm, const gmmc_frontend *frontend,
                                        const gmmc_variety *variety)
{
    const gmmc_detector *heard = &frontend->state.cepstral.detector;
    if (ubm->bands)
        return gmmc_hearing_check(frontend);
    if (frontend->repeated > frontend->speech / SPEECH_PER_REPEATED)
        return GMMC_NOT_SPEECH;
    if (frontend->speech < GMMC_MIN_FRAMES)
        return GMMC_TOO_LITTLE_SPEECH;
    uint32_t visits_q8 = hardly_voiced(heard) ? UNVOICED_VISITS_Q8 : VISITS_Q8;
    int speech = lively(heard) && toneless(heard) &&
                 varied(heard, variety->count, ubm->components, visits_q8) &&
                 doubts(heard, variety->count, ubm->components) <= MOST_DOUBTS;
    return speech ? GMMC_OK : GMMC_NOT_SPEECH;
}

int gmmc_heard_enough(const gmmc_frontend *frontend)
{
    if (frontend->speech >= GMMC_RUNNING_FRAMES && frontend->ubm->bands)
        return gmmc_hearing_check(frontend) == GMMC_OK;
    if (frontend->speech >= LONGEST_LOOP_PASSED)
        return 1;
    return frontend->speech >= GMMC_RUNNING_FRAMES &&
           unlike_a_loop(&frontend->state.cepstral.detector, CLEAR_LOOP_HALVES);
}
