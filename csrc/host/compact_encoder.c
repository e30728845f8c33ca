/* Codes a compact speaker's rows: the mirror of core/compact.c. */
#include <math.h>

#include "compact_quantiser.h"
#include "host.h"
#include "range_encoder.h"

typedef struct {
    compact_priors priors;
    compact_model model;
    range_encoder out;
    uint32_t dimensions, row, residuals;
    uint8_t step;
    float price;
} compact_encoder;

size_t gmmc_compact_encoder_size(void)
{
    return sizeof(compact_encoder);
}

void gmmc_compact_begin(void *encoder, const gmmc_ubm *ubm, uint8_t step, float price, uint8_t *payload,
                        size_t capacity)
{
    *(compact_encoder *)encoder =
        (compact_encoder){.priors = view_priors(ubm),
                          .dimensions = ubm->dimensions,
                          .out = {.range = UINT32_MAX, .payload = payload, .capacity = capacity},
                          .step = step,
                          .price = price};
}

static void encode_nonzero(compact_encoder *encoder, int32_t magnitude, int negative, int32_t odds)
{
    for (int32_t level = 1; level <= magnitude && level < UNARY_LEVELS; level++) {
        encode_bit(&encoder->out, magnitude > level, odds);
        note_tail(&encoder->model, magnitude > level, odds);
    }
    if (magnitude >= UNARY_LEVELS) {
        int32_t excess = magnitude - UNARY_LEVELS + 1, width = lane_top_bit(excess);
        for (int32_t bit = 0; bit <= width; bit++)
            encode_bit(&encoder->out, bit < width, EVEN_ODDS);
        while (width--)
            encode_bit(&encoder->out, excess >> width & 1, EVEN_ODDS);
    }
    encode_bit(&encoder->out, negative, EVEN_ODDS);
}

void gmmc_compact_rows(void *state, float *values, uint32_t rows)
{
    compact_encoder *encoder = state;
    const compact_priors *priors = &encoder->priors;
    compact_model *model = &encoder->model;
    while (rows--) {
        uint32_t row = encoder->row++;
        int is_residual = row >= priors->rank;
        const uint8_t *column_spreads = priors->column_spreads + (is_residual ? 2 * encoder->dimensions : 0);
        start_row(model, priors, row, encoder->step);
        for (uint32_t d = 0; d < encoder->dimensions; d++, values++) {
            int32_t context = model->context + load_i16_at(column_spreads, d);
            int32_t odds = odds_at(priors, context), tail = tail_odds(model, priors, context);
            int32_t limit = is_residual ? MAX_RESIDUAL_LEVEL : MAX_COEFFICIENT_LEVEL;
            int32_t magnitude = choose_magnitude(fabsf(*values), limit, encoder->price, odds, tail);
            encode_bit(&encoder->out, magnitude > 0, odds);
            model->row_surprise += surprise(magnitude > 0, odds);
            if (magnitude) {
                encode_nonzero(encoder, magnitude, *values < 0, tail);
                refresh_context(model);
                encoder->residuals += (uint32_t)is_residual;
            }
            *values = copysignf((float)magnitude, *values);
        }
    }
}

size_t gmmc_compact_end(void *state)
{
    compact_encoder *encoder = state;
    range_encoder *out = &encoder->out;
    size_t size = finish_range(out);
    size_t overhead = SPEAKER_BYTES + COMPACT_BYTES + CHECKSUM_BYTES;
    /* Zeros are put back where the file would otherwise be too short for its residuals. */
    if (residual_limit((uint32_t)(size + overhead)) < encoder->residuals)
        size = encoder->residuals > MAX_RESIDUALS ? SIZE_MAX / 2 : (encoder->residuals + 1) / 2 - overhead;
    for (size_t at = out->size; at < size && at < out->capacity; at++)
        out->payload[at] = 0;
    return size;
}
