/* From a tally to a calibrated score and a decision. */
#include "arithmetic.h"
#include "handles.h"
#include "internal.h"
#include "speaker.h"

#define MAX_SCORE_Q16 ((int32_t)1 << 30)
#define MAX_NORMALISED_Q16 ((int32_t)1 << 26)

static int32_t saturated(int64_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : (int32_t)value;
}

static int32_t log2_q12(uint32_t value)
{
    return log2_q16(value > INT32_MAX ? INT32_MAX : value ? (int32_t)value : 1) >> 4;
}

/* min(1, sqrt(2^reference / amount)) */
static int32_t scarcity_q16(int32_t log2_amount_q12, int32_t reference)
{
    return exp2_minus_q16(lane_max(0, log2_amount_q12 - reference * 4096) / 2);
}

int32_t gmmc_test_term_q16(uint32_t frames)
{
    return scarcity_q16(log2_q12(frames), 5);
}

void gmmc_quality_terms(const uint8_t *bytes, uint32_t size, uint32_t frames, int32_t *terms_q16)
{
    terms_q16[0] = 65536;
    terms_q16[TEST_TERM] = gmmc_test_term_q16(frames);
    terms_q16[2] = scarcity_q16((int32_t)load_u8(bytes + SPEAKER_SPEECH) * 512, 7);
    terms_q16[3] = scarcity_q16(log2_q12(size), 7);
}

int32_t gmmc_threshold_q16(const gmmc_ubm *ubm, int normalised, uint32_t one_in)
{
    const uint8_t *table = ubm->calibration + (normalised ? CALIBRATION_BYTES : 0) + CALIBRATION_THRESHOLDS;
    int32_t position_q12 = log2_q12(one_in);
    int64_t below = load_i32_at(table, (uint32_t)position_q12 >> 12);
    int64_t above = load_i32_at(table, ((uint32_t)position_q12 >> 12) + 1);
    return (int32_t)(below + ((above - below) * (position_q12 & 4095) >> 12));
}

int64_t gmmc_weighted_terms_q32(const uint8_t *weights_q16, const int32_t *terms_q16)
{
    int64_t sum_q32 = 0;
    for (uint32_t term = 0; term < CALIBRATION_TERMS; term++)
        sum_q32 += (int64_t)load_i32_at(weights_q16, term) * terms_q16[term];
    return sum_q32;
}

int32_t gmmc_score_q16(int64_t score_q32)
{
    return saturated(score_q32 >> 16, MAX_SCORE_Q16);
}

int32_t gmmc_calibrated_q16(const gmmc_ubm *ubm, const uint8_t *bytes, uint32_t size, uint32_t frames,
                            int32_t llr_q16)
{
    uint16_t gain_q8 = load_u16(bytes + SPEAKER_SCORE_GAIN);
    const uint8_t *calibration = ubm->calibration + (gain_q8 ? CALIBRATION_BYTES : 0);
    int32_t terms_q16[CALIBRATION_TERMS];
    int64_t normalised_q16 = llr_q16;
    if (gain_q8)
        normalised_q16 =
            (normalised_q16 - (int32_t)(int16_t)load_u16(bytes + SPEAKER_SCORE_OFFSET) * 16) * gain_q8 >> 8;
    gmmc_quality_terms(bytes, size, frames, terms_q16);
    int64_t slope_q32 = gmmc_weighted_terms_q32(calibration + CALIBRATION_SLOPES, terms_q16);
    int64_t offset_q32 = gmmc_weighted_terms_q32(calibration + CALIBRATION_OFFSETS, terms_q16);
    /* Outside the range that it was fitted on, the slope must still never reverse the order of scores. */
    int64_t slope_q16 = slope_q32 < 0 ? 0 : slope_q32 >> 16;
    return gmmc_score_q16(slope_q16 * saturated(normalised_q16, MAX_NORMALISED_Q16) + offset_q32);
}

int32_t gmmc_mean_llr_q16(const gmmc_tally *tally)
{
    return tally->frames ? (int32_t)((int64_t)gmmc_quotient(tally->total * 16, tally->frames) * LN2_Q16 >> 16)
                         : 0;
}

GMMC_COLD gmmc_status gmmc_decide(const gmmc_speaker *speaker, const gmmc_tally *tally, uint32_t one_in,
                                  gmmc_decision *decision)
{
    *decision = (gmmc_decision){0};
    if (!is_current(speaker))
        return GMMC_STALE;
    int normalised = load_u16(speaker->bytes + SPEAKER_SCORE_GAIN) != 0;
    decision->frames = tally->frames;
    decision->llr_q16 = gmmc_mean_llr_q16(tally);
    decision->score_q16 =
        gmmc_calibrated_q16(speaker->ubm, speaker->bytes, speaker->size, tally->frames, decision->llr_q16);
    decision->threshold_q16 = gmmc_threshold_q16(speaker->ubm, normalised, one_in);
    gmmc_status status = one_in < 2                        ? GMMC_INVALID
                         : tally->frames < GMMC_MIN_FRAMES ? GMMC_TOO_LITTLE_SPEECH
                                                           : GMMC_OK;
    decision->accepted = status == GMMC_OK && decision->score_q16 >= decision->threshold_q16;
    return status;
}
