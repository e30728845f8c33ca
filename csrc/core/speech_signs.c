#include "speech_signs.h"
#include "detector.h"
#include "lanes.h"

#define DRIFT_Q6 6
#define JUMP_Q6 100
#define ENVELOPE_CEPSTRA 4
#define MOVING_Q8 2600
#define RIPPLE_FROM 10
#define RIPPLE_TO 19
#define HELD_PITCH_Q6 2
#define HELD_LEVEL_Q8 200
#define PEAKY_Q8_A_FILTER 270
#define USUAL_FILTERS 24

/* The signs of a tone, and for how many frames on end speech may show each. */
enum { SIGN_HELD_PITCH, SIGN_HELD_LEVEL, SIGN_PEAKY };
enum { HELD_PITCH_FRAMES = 11, HELD_LEVEL_FRAMES = 10, PEAKY_FRAMES = 6 };

/* A streak grows by up to one for each frame that shows the sign, and shrinks with each that does not. */
GMMC_INLINE void extend_streak(gmmc_detector *detector, int sign, int32_t step_q4, int32_t usual_frames)
{
    int32_t streak_q4 = lane_max(0, lane_min(detector->streaks_q4[sign] + step_q4, INT16_MAX));
    detector->streaks_q4[sign] = (int16_t)streak_q4;
    detector->tonal = (int16_t)lane_max(detector->tonal, (streak_q4 >> 4) - usual_frames);
}

void gmmc_note_passed(gmmc_detector *detector, const int16_t *const *past)
{
    int32_t step_q6 = lane_abs((int32_t)past[2][PAST_PITCH] - past[1][PAST_PITCH]), motion_q8 = 0;
    uint32_t voiced = past[2][PAST_VOICING] > VOICED_Q8 && past[1][PAST_VOICING] > VOICED_Q8;
    UNROLL(ENVELOPE_CEPSTRA)
    for (uint32_t c = 0; c < ENVELOPE_CEPSTRA; c++)
        motion_q8 += lane_abs(slope(past, c));
    detector->passed++;
    detector->voiced += voiced;
    detector->gliding += voiced && step_q6 > DRIFT_Q6 && step_q6 < JUMP_Q6;
    detector->moving += motion_q8 > MOVING_Q8;
    int32_t pitch_q4 = step_q6 > HELD_PITCH_Q6 ? -16 : past[2][PAST_VOICING] > VOICED_Q8 ? 16 : -4;
    int level_held = step_q6 <= DRIFT_Q6 && lane_abs(slope(past, PAST_ENERGY)) < HELD_LEVEL_Q8;
    extend_streak(detector, SIGN_HELD_PITCH, pitch_q4, HELD_PITCH_FRAMES);
    extend_streak(detector, SIGN_HELD_LEVEL, level_held ? 16 : -16, HELD_LEVEL_FRAMES);
}

/* A voice's spectrum changes most in its broad shape, and an instrument's in its fine detail. */
void gmmc_note_ripple(gmmc_detector *detector, const int32_t *cepstra_q8, uint32_t count, uint32_t filters)
{
    int32_t envelope_q8 = 0, middle_q8 = 0, ripple_q8 = 0;
    if (count < RIPPLE_TO)
        return;
    UNROLL(ENVELOPE_CEPSTRA)
    for (uint32_t c = 0; c < ENVELOPE_CEPSTRA; c++)
        envelope_q8 += lane_abs(cepstra_q8[c]);
    UNROLL(16)
    for (uint32_t c = ENVELOPE_CEPSTRA; c < RIPPLE_FROM; c++)
        middle_q8 += lane_abs(cepstra_q8[c]);
    UNROLL(16)
    for (uint32_t c = RIPPLE_FROM; c < RIPPLE_TO; c++)
        ripple_q8 += lane_abs(cepstra_q8[c]);
    detector->envelope_lead =
        lane_clamp(detector->envelope_lead + 4 * envelope_q8 - 3 * ripple_q8, (int32_t)1 << 30);
    int32_t excess_q8 = middle_q8 + ripple_q8 - PEAKY_Q8_A_FILTER * lane_max((int32_t)filters, USUAL_FILTERS);
    if (filters)
        extend_streak(detector, SIGN_PEAKY, lane_max(-32, lane_min(excess_q8 >> 7, 16)), PEAKY_FRAMES);
}
