/* Decodes a compact file into coefficients and a sparse residual. */
#include "compact.h"
#include "compact_shift.h"
#include "handles.h"

typedef struct {
    const uint8_t *next, *end;
    uint32_t range, code;
} range_decoder;

GMMC_INLINE void take_byte(range_decoder *decoder)
{
    /* The encoder drops trailing zeros. */
    decoder->code = decoder->code << 8 | (decoder->next < decoder->end ? load_u8(decoder->next++) : 0);
}

GMMC_INLINE int decode_bit(range_decoder *decoder, int32_t odds)
{
    uint32_t split = (decoder->range >> PROBABILITY_BITS) * (uint32_t)((1 << PROBABILITY_BITS) - odds);
    int bit = decoder->code >= split;
    if (bit) {
        decoder->code -= split;
        decoder->range -= split;
    } else {
        decoder->range = split;
    }
    while (decoder->range < RANGE_FLOOR) {
        decoder->range <<= 8;
        take_byte(decoder);
    }
    return bit;
}

/* The rest of a level that is known not to be zero. */
GMMC_INLINE int32_t decode_nonzero(range_decoder *decoder, compact_model *model, const compact_priors *priors,
                                   int32_t context)
{
    int32_t level = 1, odds = tail_odds(model, priors, context);
    for (; level < UNARY_LEVELS; level++) {
        int larger = decode_bit(decoder, odds);
        note_tail(model, larger, odds);
        if (!larger)
            break;
    }
    if (level == UNARY_LEVELS) {
        int width = 0;
        int32_t excess = 1;
        while (width < ESCAPE_BITS && decode_bit(decoder, EVEN_ODDS))
            width++;
        while (width--)
            excess = 2 * excess + decode_bit(decoder, EVEN_ODDS);
        level += excess - 1;
    }
    return decode_bit(decoder, EVEN_ODDS) ? -level : level;
}

static gmmc_status decode_rows(gmmc_speaker *speaker, int16_t *coefficients, uint16_t *row_starts,
                               uint16_t *residuals, uint32_t capacity)
{
    const compact_priors priors = view_priors(speaker->ubm);
    const uint8_t *header = speaker->bytes + SPEAKER_BYTES;
    uint32_t dimensions = speaker->ubm->dimensions, count = 0;
    uint8_t step = load_u8(header + COMPACT_STEP);
    range_decoder decoder = {header + COMPACT_BYTES, speaker->bytes + speaker->size - CHECKSUM_BYTES,
                             UINT32_MAX, 0};
    compact_model model = {0, 0, 0, 0, 0};
    for (int byte = 0; byte < 4; byte++)
        take_byte(&decoder);
    for (uint32_t row = 0; row < priors.rank + speaker->components; row++) {
        int is_residual = row >= priors.rank;
        const uint8_t *column_spreads = priors.column_spreads + (is_residual ? 2 * dimensions : 0);
        if (is_residual)
            row_starts[row - priors.rank] = (uint16_t)count;
        start_row(&model, &priors, row, step);
        for (uint32_t d = 0; d < dimensions; d++) {
            int32_t context = model.context + load_i16_at(column_spreads, d);
            int32_t odds = odds_at(&priors, context);
            if (!decode_bit(&decoder, odds)) {
                model.row_surprise += surprise(0, odds);
                continue;
            }
            int32_t level = decode_nonzero(&decoder, &model, &priors, context);
            model.row_surprise += surprise(1, odds);
            refresh_context(&model);
            if (lane_abs(level) > (is_residual ? MAX_RESIDUAL_LEVEL : MAX_COEFFICIENT_LEVEL))
                return GMMC_INVALID;
            if (!is_residual) {
                int64_t value_q12 = ((int64_t)level * speaker->residual_unit + 128) >> 8;
                coefficients[coefficient_at(row, d, priors.rank, dimensions)] =
                    (int16_t)lane_clamp((int32_t)value_q12, MAX_COEFFICIENT_Q12);
            } else if (count == capacity) {
                return count == residual_limit(speaker->size) ? GMMC_INVALID : GMMC_NO_ROOM;
            } else {
                residuals[count++] = (uint16_t)(level * 128 + (int32_t)d);
            }
        }
    }
    row_starts[speaker->components] = (uint16_t)count;
    return GMMC_OK;
}

GMMC_COLD gmmc_status gmmc_compact_open(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes,
                                        size_t size, void *workspace, size_t workspace_size)
{
    gmmc_status status = start_opening(speaker, ubm, bytes, size);
    if (status != GMMC_OK)
        return status;
    if (load_u8(bytes + SPEAKER_CODEC) != CODEC_COMPACT)
        return GMMC_UNSUPPORTED;
    if (!ubm->priors || load_u32(bytes + SPEAKER_UBM_ID) != load_u32(ubm->priors + PRIORS_ID))
        return GMMC_WRONG_UBM;
    if (size < SPEAKER_BYTES + COMPACT_BYTES + CHECKSUM_BYTES || (uint32_t)size != size ||
        load_u8(bytes + SPEAKER_VERSION) != FIRST_VERSION)
        return GMMC_INVALID;
    if ((uintptr_t)workspace % 4)
        return GMMC_MISALIGNED;
    uint32_t coefficient_count = load_u32(ubm->priors + PRIORS_RANK) * round_up4(ubm->dimensions);
    uint32_t fixed = coefficient_count + ubm->components + 1, capacity = residual_limit((uint32_t)size);
    if (!workspace || workspace_size / 2 < fixed)
        return GMMC_NO_ROOM;
    if (workspace_size / 2 - fixed < capacity)
        capacity = (uint32_t)(workspace_size / 2 - fixed);
    int16_t *coefficients = workspace;
    uint16_t *row_starts = (uint16_t *)workspace + coefficient_count;
    uint16_t *residuals = (uint16_t *)workspace + fixed;
    for (uint32_t at = 0; at < coefficient_count; at += 2)
        coefficients[at] = coefficients[at + 1] = 0;
    speaker->ubm = ubm;
    speaker->bytes = bytes;
    speaker->size = (uint32_t)size;
    speaker->mean_shift = compact_mean_shift;
    speaker->components = ubm->components;
    speaker->route = ROUTE_ADAPTED;
    speaker->coefficients = coefficients;
    speaker->row_starts = row_starts;
    speaker->residuals = residuals;
    speaker->residual_unit = level_unit_q20(load_u8(bytes + SPEAKER_BYTES + COMPACT_STEP),
                                            load_u8(bytes + SPEAKER_BYTES + COMPACT_GAIN));
    return finish_opening(speaker, decode_rows(speaker, coefficients, row_starts, residuals, capacity));
}
