/* The stateful half of the cepstral front end: deltas, RASTA and running normalisation. */
#include "cepstra.h"
#include "detector.h"
#include "framing.h"
#include "internal.h"
#include "spectrum.h"
#include "speech_signs.h"

#define PRIOR_FRAMES 20
#define MEMORY_FRAMES 150
#define RASTA_GAIN_Q12 410 /* a tenth, since slope() gives ten times the slope */
#define RASTA_LEAK_Q8 5    /* a pole at 0.98 */
#define LEAST_VARIANCE_Q12 16

enum { NORMALISE_NONE, NORMALISE_MEAN, NORMALISE_VARIANCE };

GMMC_COLD void gmmc_cepstra_start(gmmc_cepstra *cepstra, const uint8_t *section)
{
    const frontend_settings settings = view_settings(section);
    cepstra->weight = PRIOR_FRAMES;
    for (uint32_t c = 0; c < settings.cepstra; c++) {
        int32_t deviation_q8 = load_i16_at(settings.priors, settings.cepstra + c);
        cepstra->mean_q14[c] = (int32_t)load_i16_at(settings.priors, c) * 64;
        cepstra->variance_q12[c] = deviation_q8 * deviation_q8 >> 4;
    }
}

static void normalise(gmmc_cepstra *cepstra, int32_t *cepstra_q8, uint32_t count, int with_variance)
{
    if (cepstra->weight < MEMORY_FRAMES)
        cepstra->weight++;
    int32_t share_q16 = (int32_t)((uint32_t)65536 / cepstra->weight);
    for (uint32_t c = 0; c < count; c++) {
        cepstra->mean_q14[c] += (cepstra_q8[c] - (cepstra->mean_q14[c] >> 6)) * share_q16 >> 10;
        cepstra_q8[c] -= cepstra->mean_q14[c] >> 6;
    }
    for (uint32_t c = 0; with_variance && c < count; c++) {
        int32_t centred_q8 = lane_clamp(cepstra_q8[c], GMMC_FRAME_MAX);
        int32_t *variance_q12 = &cepstra->variance_q12[c];
        *variance_q12 += (((centred_q8 * centred_q8 >> 4) - *variance_q12) >> 6) * share_q16 >> 10;
        int32_t log_deviation_q12 = log2_q16(lane_max(*variance_q12, LEAST_VARIANCE_Q12)) >> 5;
        cepstra_q8[c] = centred_q8 * exp2_minus_q16(log_deviation_q12) >> 10;
    }
}

static void remember(gmmc_cepstra *cepstra, const frontend_settings *settings, const int32_t *spectrum)
{
    cepstra->newest = cepstra->newest == 4 ? 0 : cepstra->newest + 1;
    if (cepstra->analysed < 5)
        cepstra->analysed++;
    int16_t *row = cepstra->history[cepstra->newest];
    for (uint32_t c = 0; c < settings->cepstra; c++)
        row[c] = (int16_t)saturate(spectrum[SPECTRUM_CEPSTRA + c] >> 12, 15);
    row[PAST_ENERGY] = (int16_t)spectrum[SPECTRUM_ENERGY];
    row[PAST_VERDICT] = (int16_t)gmmc_detect(&cepstra->detector, spectrum, &row[PAST_VOICING]);
    row[PAST_PITCH] = cepstra->detector.voiced_pitch_q6;
}

int gmmc_cepstra_finish(gmmc_frontend *frontend, const int32_t *spectrum, int16_t *frame)
{
    const uint8_t *section = frontend->ubm->frontend;
    const frontend_settings settings = view_settings(section);
    gmmc_cepstra *cepstra = &frontend->state.cepstral;
    const int16_t *past[5];
    int32_t features_q8[2 * GMMC_MAX_CEPSTRA + PROSODY_FEATURES];
    remember(cepstra, &settings, spectrum);
    if (cepstra->analysed < 5)
        return 0;
    UNROLL(5)
    for (int age = 0, row = cepstra->newest; age < 5; age++) {
        row = row == 4 ? 0 : row + 1;
        past[age] = cepstra->history[row];
    }

    /* RASTA is a leaky sum of deltas. It runs through pauses too. */
    uint8_t rasta = load_u8(section + FRONTEND_RASTA);
    for (uint32_t c = 0; rasta && c < settings.cepstra; c++) {
        cepstra->rasta_q12[c] +=
            (slope(past, c) * RASTA_GAIN_Q12 - cepstra->rasta_q12[c] * RASTA_LEAK_Q8) >> 8;
        features_q8[c] = saturate(cepstra->rasta_q12[c] >> 4, 15);
    }
    uint8_t detect = load_u8(section + FRONTEND_DETECT);
    int verdict = past[2][PAST_VERDICT];
    int only_prominent = detect == DETECT_PROMINENT && frontend->ubm->version == PROMINENT_VERSION;
    if (detect) {
        frontend->repeated += verdict == VERDICT_REPEATED;
        int near_a_voice = (verdict & VERDICT_LOUD) && cepstra->detector.hangover;
        if (!near_a_voice && !(only_prominent && (verdict & VERDICT_CLEAR)))
            return 0;
        gmmc_note_passed(&cepstra->detector, past);
    }
    for (uint32_t c = 0; !rasta && c < settings.cepstra; c++)
        features_q8[c] = past[2][c];
    uint8_t normalisation = load_u8(section + FRONTEND_NORMALISE);
    if (normalisation != NORMALISE_NONE)
        normalise(cepstra, features_q8, settings.cepstra, normalisation == NORMALISE_VARIANCE);

    if (normalisation != NORMALISE_VARIANCE)
        gmmc_note_ripple(&cepstra->detector, features_q8, settings.cepstra,
                         normalisation || rasta ? settings.filters : 0);

    /* The speech checks have now counted the fainter frames too. */
    if (only_prominent && !(verdict & VERDICT_PROMINENT))
        return 0;

    int32_t *next = features_q8 + settings.cepstra;
    for (uint32_t c = 0, deltas = load_u8(section + FRONTEND_DELTAS); c < deltas; c++)
        *next++ = slope(past, c) >> 1;
    next[0] = slope(past, PAST_ENERGY) >> 1;
    next[1] = past[2][PAST_PITCH];
    next[2] = past[2][PAST_VOICING];
    const uint8_t *gains = settings.ranges + 2 * settings.dimensions;
    for (uint32_t d = 0; d < settings.dimensions; d++) {
        int32_t centred_q8 = saturate(features_q8[d] - load_i16_at(settings.ranges, d), 16);
        frame[d] = (int16_t)lane_clamp(centred_q8 * load_i16_at(gains, d) >> 8, GMMC_FRAME_MAX);
    }
    for (uint32_t d = settings.dimensions; d % 4; d++)
        frame[d] = 0;
    frontend->speech++;
    return 1;
}

int gmmc_cepstra_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame)
{
    uint32_t points = GMMC_MAX_WINDOW > 256 ? settings_points(frontend->ubm->frontend) : 256;
    for (int32_t shift; (shift = gmmc_framing_take(&frontend->framing, points, pcm, count)) != 0;) {
        analysis work;
        analyse_window(frontend->ubm->frontend, frontend->framing.samples.values, shift, &work);
        if (gmmc_cepstra_finish(frontend, work.out.spectrum, frame))
            return 1;
    }
    return 0;
}
