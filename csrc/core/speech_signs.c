#include "speech_signs.h"
#include "detector.h"
#include "lanes.h"

/* Steps in pitch from one frame to the next, in Q6 of the pitches' spacing. */
#define HELD_PITCH_Q6 2 /* up to this, a note is held */
#define DRIFT_Q6 6      /* past this, the pitch glides */
#define JUMP_Q6 100     /* and from this, it jumps */

/* Slopes, as slope() gives them. */
#define MOVING_Q8 2600    /* of the envelope's cepstra together */
#define HELD_LEVEL_Q8 200 /* of the energy */

/* The cepstra describe the spectrum's envelope, then its middle detail, then its ripple. */
#define ENVELOPE_CEPSTRA 4
#define RIPPLE_FROM 10
#define RIPPLE_TO 19
#define ENVELOPE_WEIGHT 4
#define RIPPLE_WEIGHT 3
#define MAX_LEAD_Q8 ((int32_t)1 << 30)
#define PEAKY_Q8_A_FILTER 270
#define USUAL_FILTERS 24
#define PEAKY_STEP_BITS 7 /* from an excess in Q8 to a streak's step */

/* The signs of a tone, and for how many frames on end speech may show each. */
enum { SIGN_HELD_PITCH, SIGN_HELD_LEVEL, SIGN_PEAKY };
enum { HELD_PITCH_FRAMES = 11, HELD_LEVEL_FRAMES = 10, PEAKY_FRAMES = 6 };
#define FRAME_Q4 16

/* A streak grows by up to one for each frame that shows the sign, and shrinks with each that does not. */
GMMC_INLINE void extend_streak(gmmc_detector *detector, int sign, int32_t step_q4, int32_t usual_frames)
{
    int32_t streak_q4 = lane_max(0, lane_min(detector->streaks_q4[sign] + step_q4, INT16_MAX));
    detector->streaks_q4[sign] = (int16_t)streak_q4;
    detector->tonal = (int16_t)lane_max(detector->tonal, (streak_q4 >> 4) - usual_frames);
}

GMMC_INLINE int32_t held_pitch_step_q4(int32_t step_q6, int voiced)
{
    if (step_q6 > HELD_PITCH_Q6)
        return -FRAME_Q4;
    return voiced ? FRAME_Q4 : -FRAME_Q4 / 4;
}

GMMC_INLINE int32_t sum_of_magnitudes(const int32_t *values, uint32_t from, uint32_t to)
{
    int32_t sum = 0;
    UNROLL(16)
    for (uint32_t at = from; at < to; at++)
        sum += lane_abs(values[at]);
    return sum;
}

void gmmc_note_passed(gmmc_detector *detector, const int16_t *const *past)
{
    int32_t step_q6 = lane_abs((int32_t)past[2][PAST_PITCH] - past[1][PAST_PITCH]);
    int voiced_now = past[2][PAST_VOICING] > VOICED_Q8;
    uint32_t voiced = voiced_now && past[1][PAST_VOICING] > VOICED_Q8;
    int32_t motion_q8 = 0;
    UNROLL(ENVELOPE_CEPSTRA)
    for (uint32_t c = 0; c < ENVELOPE_CEPSTRA; c++)
        motion_q8 += lane_abs(slope(past, c));
    detector->passed++;
    detector->voiced += voiced;
    detector->gliding += voiced && step_q6 > DRIFT_Q6 && step_q6 < JUMP_Q6;
    detector->moving += motion_q8 > MOVING_Q8;
    int level_held = step_q6 <= DRIFT_Q6 && lane_abs(slope(past, PAST_ENERGY)) < HELD_LEVEL_Q8;
    extend_streak(detector, SIGN_HELD_PITCH, held_pitch_step_q4(step_q6, voiced_now), HELD_PITCH_FRAMES);
    extend_streak(detector, SIGN_HELD_LEVEL, level_held ? FRAME_Q4 : -FRAME_Q4, HELD_LEVEL_FRAMES);
}

/* A voice's spectrum changes most in its broad shape, and an instrument's in its fine detail. */
void gmmc_note_ripple(gmmc_detector *detector, const int32_t *cepstra_q8, uint32_t count, uint32_t filters)
{
    if (count < RIPPLE_TO)
        return;
    int32_t envelope_q8 = sum_of_magnitudes(cepstra_q8, 0, ENVELOPE_CEPSTRA);
    int32_t middle_q8 = sum_of_magnitudes(cepstra_q8, ENVELOPE_CEPSTRA, RIPPLE_FROM);
    int32_t ripple_q8 = sum_of_magnitudes(cepstra_q8, RIPPLE_FROM, RIPPLE_TO);
    int32_t lead_q8 = ENVELOPE_WEIGHT * envelope_q8 - RIPPLE_WEIGHT * ripple_q8;
    detector->envelope_lead = lane_clamp(detector->envelope_lead + lead_q8, MAX_LEAD_Q8);
    if (!filters)
        return;
    int32_t usual_q8 = PEAKY_Q8_A_FILTER * lane_max((int32_t)filters, USUAL_FILTERS);
    int32_t step_q4 = (middle_q8 + ripple_q8 - usual_q8) >> PEAKY_STEP_BITS;
    extend_streak(detector, SIGN_PEAKY, lane_max(-2 * FRAME_Q4, lane_min(step_q4, FRAME_Q4)), PEAKY_FRAMES);
}
