/* Two voiceprints to a calibrated score. */
#include "arithmetic.h"
#include "internal.h"
#include "shapes.h"
#include "speaker.h"

/* The dot products of the file's two parts with the voiceprint's, and the lengths of the file's. */
static void products_with(const gmmc_speaker *speaker, const gmmc_voiceprint *print, int32_t *products,
                          gmmc_lengths *lengths)
{
    const uint8_t *indices = speaker->streams[STREAM_MEANS].indices;
    uint32_t energies[2] = {0, 0};
    products[0] = products[1] = 0;
    for (uint32_t row = 0; row < speaker->components + (uint32_t)VECTOR_ROWS; row++) {
        int8_t levels[GMMC_PRINT_COLUMNS];
        int part = row >= speaker->components;
        if ((part && !print->has_vector) || !gmmc_print_row(speaker, row, &indices, levels))
            continue;
        const int8_t *values = part ? print->vector + (row - speaker->components) * GMMC_PRINT_COLUMNS
                                    : print->shifts_q6 + row * GMMC_PRINT_COLUMNS;
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++) {
            products[part] += levels[d] * values[d];
            energies[part] += (uint32_t)(levels[d] * levels[d]);
        }
    }
    gmmc_lengths_of(lengths, energies[0], energies[1]);
}

void gmmc_print_likeness(const gmmc_ubm *ubm, const gmmc_voiceprint *print, int32_t spread_q10,
                         const gmmc_lengths *lengths, const int32_t *products, gmmc_likeness *likeness)
{
    for (int part = 0; part < 2; part++)
        likeness->cosines_q16[part] =
            gmmc_cosine_q16(products[part], lengths->inverse_q30[part], print->lengths.inverse_q30[part]);
    likeness->has_vector = lengths->inverse_q30[1] && print->lengths.inverse_q30[1];
    /* Moving a Gaussian by u changes the log ratio at z by 2 u.z - u.u bits. */
    int64_t bits_q32 = ((int64_t)products[0] * 2048 - (int64_t)lengths->energy * spread_q10) * spread_q10;
    int32_t nats_a_row_q16 = (int32_t)((uint32_t)LN2_Q16 / ubm->components);
    likeness->llr_q16 = gmmc_score_q16((bits_q32 >> 16) * nats_a_row_q16);
}

int32_t gmmc_print_score_q16(const gmmc_ubm *ubm, const gmmc_likeness *likeness, const int32_t *terms_q16)
{
    const uint8_t *calibration = ubm->scoring + (likeness->has_vector ? SCORING_BYTES : 0);
    int64_t score_q32 = gmmc_weighted_terms_q32(calibration + SCORING_OFFSETS, terms_q16);
    for (int part = 0; part < 2; part++) {
        const uint8_t *slopes = calibration + (part ? SCORING_VECTOR_SLOPES : SCORING_SHIFT_SLOPES);
        int64_t slope_q32 = gmmc_weighted_terms_q32(slopes, terms_q16);
        score_q32 += (slope_q32 < 0 ? 0 : slope_q32 >> 16) * likeness->cosines_q16[part];
    }
    return gmmc_score_q16(score_q32);
}

GMMC_COLD void gmmc_print_compare(const gmmc_speaker *speaker, const gmmc_voiceprint *print,
                                  gmmc_likeness *likeness)
{
    int32_t products[2];
    gmmc_lengths lengths;
    products_with(speaker, print, products, &lengths);
    gmmc_print_likeness(speaker->ubm, print, print_spread_q10(speaker->bytes), &lengths, products, likeness);
}

GMMC_COLD void gmmc_print_decide(const gmmc_speaker *speaker, const gmmc_voiceprint *print, uint32_t one_in,
                                 gmmc_decision *decision)
{
    int32_t terms_q16[CALIBRATION_TERMS];
    gmmc_likeness likeness;
    gmmc_print_compare(speaker, print, &likeness);
    gmmc_quality_terms(speaker->bytes, speaker->size, print->frames, terms_q16);
    decision->frames = print->frames;
    decision->llr_q16 = likeness.llr_q16;
    decision->score_q16 = gmmc_print_score_q16(speaker->ubm, &likeness, terms_q16);
    decision->threshold_q16 = gmmc_threshold_q16(speaker->ubm, 1, one_in);
    decision->accepted = decision->score_q16 >= decision->threshold_q16;
}
