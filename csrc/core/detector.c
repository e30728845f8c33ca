/* Voice activity. Sound is speech when it stands above the noise, lies near a voiced syllable, and does not
 * repeat itself. Voicing counts only after a pitch has been heard to glide, which hum and beeps never do. */
#include "detector.h"
#include "lanes.h"

/* Levels are log2 of power, so 256 in Q8 is 3 dB. */
#define ABOVE_FLOOR_Q8 77
#define VOICED_ABOVE_FLOOR_Q8 128
#define CLEAR_ABOVE_FLOOR_Q8 512
#define BELOW_PEAK_Q8 (13 * 256)
#define PEAK_DECAY_Q16 512 /* a frame */
#define FLOOR_RISE_LIMIT_Q16 ((int32_t)2 << 16)
#define FLOOR_FALL_BITS 2 /* the floor closes 2^-n of its gap to the level, each frame */
#define FLOOR_RISE_BITS 7

/* Evidence of a voice is pitch salience, summed over frames. Pitches are in Q6 of the combs' spacing. */
#define EVIDENCE_FROM_Q8 1000
#define ENOUGH_EVIDENCE_Q8 2000
#define GLIDE_Q6 36
#define LARGEST_STEP_Q6 160
#define MIDDLE_PITCH_Q6 (GMMC_PITCHES * 32)
#define SETTLING_FRAMES 2
#define TRUST_FRAMES 500
#define HANGOVER_FRAMES 50

/* A mismatch is a leaky sum of the distances between fingerprints that lie a lag, plus one, apart. */
#define SHORTEST_LOOP 8
#define FIRST_MISMATCH 400
#define MISMATCH_DECAY_BITS 5
#define FINGERPRINT_BITS 5 /* a fingerprint counts in steps of 2^n, in Q8 */

/* Returns the best pitch's salience. */
static int32_t track_pitch(gmmc_detector *detector, const int32_t *salience_q15, int32_t *pitch_q6)
{
    int16_t *smoothed_q8 = detector->salience_q8;
    int32_t best = INT32_MIN;
    UNROLL(8)
    for (int32_t pitch = 0; pitch < GMMC_PITCHES; pitch++) {
        int32_t value_q8 = (smoothed_q8[pitch] + (salience_q15[pitch] >> 7)) >> 1;
        smoothed_q8[pitch] = (int16_t)value_q8;
        best = lane_max(best, value_q8 * 64 + pitch);
    }
    int32_t pitch = best & 63;
    *pitch_q6 = pitch * 64;
    if (pitch > 0 && pitch < GMMC_PITCHES - 1) {
        /* The top of the parabola through the peak and its neighbours. */
        int32_t left = lane_abs(smoothed_q8[pitch] - smoothed_q8[pitch - 1]);
        int32_t right = lane_abs(smoothed_q8[pitch] - smoothed_q8[pitch + 1]);
        *pitch_q6 += (int32_t)((uint32_t)left * 64 / (uint32_t)(left + right + 1)) - 32;
    }
    return best >> 6;
}

static void track_levels(gmmc_detector *detector, int32_t energy_q16)
{
    int32_t rise_q16 = energy_q16 - detector->floor_q16;
    if (rise_q16 < 0)
        detector->floor_q16 += rise_q16 >> FLOOR_FALL_BITS;
    else
        detector->floor_q16 += lane_min(rise_q16, FLOOR_RISE_LIMIT_Q16) >> FLOOR_RISE_BITS;
    detector->peak_q16 = lane_max(energy_q16, detector->peak_q16 - PEAK_DECAY_Q16);
}

/* Gathers evidence over a run of frames with a continuous pitch. */
static int heard_glide(gmmc_detector *detector, int32_t pitch_q6, int32_t evidence_q8)
{
    if (evidence_q8 <= 0 || lane_abs(pitch_q6 - detector->pitch_q6) > LARGEST_STEP_Q6) {
        detector->evidence_q8 = 0;
        detector->run = 0;
    }
    detector->pitch_q6 = (int16_t)pitch_q6;
    /* While a sound starts, its pitch seems to move even if it is steady. */
    if (detector->run < SETTLING_FRAMES) {
        detector->run++;
        detector->run_start_q6 = (int16_t)pitch_q6;
    }
    detector->evidence_q8 = lane_min(detector->evidence_q8 + lane_max(evidence_q8, 0), ENOUGH_EVIDENCE_Q8);
    return detector->evidence_q8 == ENOUGH_EVIDENCE_Q8 &&
           lane_abs(pitch_q6 - detector->run_start_q6) >= GLIDE_Q6;
}

uint16_t gmmc_loop_mismatch(const gmmc_detector *detector)
{
    uint16_t least = UINT16_MAX;
    for (int lag = SHORTEST_LOOP; lag < GMMC_LOOP_FRAMES; lag++)
        least = detector->mismatch[lag] < least ? detector->mismatch[lag] : least;
    return least;
}

/* Adds the distance from `fingerprint` to each earlier one, and returns gmmc_loop_mismatch. */
GMMC_INLINE uint16_t update_mismatches(gmmc_detector *detector, const uint8_t *earlier, uint8_t fingerprint)
{
    for (int lag = 0; lag < GMMC_LOOP_FRAMES; lag++) {
        int16_t distance = (int8_t)(fingerprint - earlier[lag]);
        distance = distance < 0 ? (int16_t)-distance : distance;
        detector->mismatch[lag] =
            (uint16_t)(detector->mismatch[lag] - (detector->mismatch[lag] >> MISMATCH_DECAY_BITS) + distance);
    }
    return gmmc_loop_mismatch(detector);
}

#include "arm_detector.h"

/* Speech resembles the frame just before it more than any earlier one. A loop does not. */
static int repeats(gmmc_detector *detector, uint8_t fingerprint)
{
    uint16_t least = update_mismatches(detector, detector->fingerprints + detector->cursor, fingerprint);
    return least < detector->mismatch[0];
}

int gmmc_detect(gmmc_detector *detector, const int32_t *spectrum, int16_t *voicing_q8)
{
    int32_t energy_q8 = spectrum[SPECTRUM_ENERGY];
    if (!detector->started) {
        detector->started = 1;
        detector->floor_q16 = energy_q8 * 256;
        detector->voiced_pitch_q6 = MIDDLE_PITCH_Q6;
        for (int lag = 1; lag < GMMC_LOOP_FRAMES; lag++)
            detector->mismatch[lag] = FIRST_MISMATCH;
    }
    track_levels(detector, energy_q8 * 256);
    int32_t above_floor_q8 = energy_q8 - (detector->floor_q16 >> 8);
    int32_t pitch_q6;
    int32_t salience_q8 = track_pitch(detector, spectrum + SPECTRUM_SALIENCE, &pitch_q6);
    int could_be_voice = above_floor_q8 > VOICED_ABOVE_FLOOR_Q8 && spectrum[SPECTRUM_SECOND_PEAK] > 0;

    if (detector->trust)
        detector->trust--;
    if (detector->hangover)
        detector->hangover--;
    if (heard_glide(detector, pitch_q6, could_be_voice ? salience_q8 - EVIDENCE_FROM_Q8 : 0))
        detector->trust = TRUST_FRAMES;
    if (salience_q8 > VOICED_Q8) {
        detector->voiced_pitch_q6 = detector->pitch_q6;
        if (detector->trust && could_be_voice)
            detector->hangover = HANGOVER_FRAMES;
    }
    *voicing_q8 = (int16_t)lane_clamp(salience_q8, GMMC_FRAME_MAX);

    int32_t below_peak_q8 = (detector->peak_q16 >> 8) - energy_q8;
    int loud = above_floor_q8 > ABOVE_FLOOR_Q8 && below_peak_q8 < BELOW_PEAK_Q8;
    int32_t half_c2_q8 = spectrum[SPECTRUM_CEPSTRA + 1] >> 13;
    uint8_t fingerprint = (uint8_t)((energy_q8 + half_c2_q8) >> FINGERPRINT_BITS);
    int repeated = loud && detector->hangover && repeats(detector, fingerprint);
    /* The ring is written twice over, so that it can be read in one run. */
    detector->cursor = (uint8_t)((detector->cursor ? detector->cursor : GMMC_LOOP_FRAMES) - 1);
    uint8_t *newest = detector->fingerprints + detector->cursor;
    newest[0] = fingerprint;
    newest[GMMC_LOOP_FRAMES] = fingerprint;
    if (repeated)
        return VERDICT_REPEATED;
    if (!loud)
        return VERDICT_QUIET;
    /* More than two fifths of the way from the floor to the peak. */
    if (3 * above_floor_q8 <= 2 * below_peak_q8)
        return VERDICT_LOUD;
    return VERDICT_LOUD | VERDICT_PROMINENT | (above_floor_q8 > CLEAR_ABOVE_FLOOR_Q8 ? VERDICT_CLEAR : 0);
}
