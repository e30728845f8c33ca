/* Reads the Lloyd-Max codec's files in place. A mask's rank locates any Gaussian's indices. */
#include "handles.h"
#include "internal.h"
#include "speaker.h"

#define MAX_LEVEL_Q20 ((uint32_t)1 << 25)
#define MAX_VALUE ((int32_t)1 << 30)
#define COLUMN_BYTES 7 /* a 32-bit offset, and a 24-bit spread in units of 64 */

static uint32_t count_bits(uint32_t word)
{
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* How many of the first `count` bits are set. The checksum that ends the file makes the last load safe. */
static uint32_t rank_of(const uint8_t *mask, uint32_t count)
{
    uint32_t rank = 0;
    for (; count >= 32; count -= 32, mask += 4)
        rank += count_bits(load_u32(mask));
    return rank + count_bits(load_u32(mask) & (((uint32_t)1 << count) - 1));
}

/* Where a Gaussian's indices start, in bits, or -1 if its deltas are zero. */
static int32_t row_position(const gmmc_speaker *speaker, int kind, uint16_t index)
{
    const gmmc_stream *stream = &speaker->streams[kind];
    if (!stream->indices || (stream->mask && !(load_u8(stream->mask + index / 8) >> index % 8 & 1)))
        return -1;
    uint32_t row = stream->mask ? rank_of(stream->mask, index) : index;
    return (int32_t)(row * (kind == STREAM_WEIGHTS ? 1 : speaker->ubm->dimensions) * speaker->bits);
}

/* Means come out in Q14 feature units; log2 weights and log2 variances in Q20. */
GMMC_INLINE int32_t stream_value(const gmmc_speaker *speaker, int kind, int32_t position, uint16_t column)
{
    if (position < 0)
        return 0;
    const gmmc_stream *stream = &speaker->streams[kind];
    uint32_t at = (uint32_t)position + (uint32_t)column * speaker->bits;
    int32_t index =
        (int32_t)load_bits(stream->indices, at, speaker->bits) - ((int32_t)1 << (speaker->bits - 1));
    /* The table holds the positive levels, and the rest mirror them. */
    int32_t sign = index >> 31;
    int32_t level_q20 = ((int32_t)load_u32(speaker->levels + 4 * (index ^ sign)) ^ sign) - sign;
    int32_t offset = (int32_t)load_u32(stream->statistics + COLUMN_BYTES * column);
    int32_t spread = (int32_t)(load_u32(stream->statistics + COLUMN_BYTES * column + 3) >> 8);
    int64_t value = offset + ((int64_t)spread * level_q20 >> 14);
    return value > MAX_VALUE ? MAX_VALUE : value < -MAX_VALUE ? -MAX_VALUE : (int32_t)value;
}

static int lloyd_mean_shift(const gmmc_speaker *speaker, uint16_t index, int16_t *shift)
{
    int32_t position = row_position(speaker, STREAM_MEANS, index), magnitudes = 0;
    const uint8_t *record = ubm_record(speaker->ubm, index);
    const uint8_t *scales = record_scales(record, round_up4(speaker->ubm->dimensions));
    for (uint16_t d = 0; position >= 0 && d < speaker->ubm->dimensions; d++) {
        int32_t delta =
            lane_clamp(rounded_shift(stream_value(speaker, STREAM_MEANS, position, d), 14), 32767);
        int32_t shift_q6 = rounded_shift(delta * load_i16_at(scales, d), 12 + record_precision(record));
        shift[d] = (int16_t)lane_clamp(shift_q6, MAX_SHIFT_Q6);
        magnitudes |= lane_abs(shift[d]);
    }
    return (int)magnitudes;
}

void gmmc_lloyd_gaussian(const gmmc_speaker *speaker, uint16_t index, gmmc_gaussian *gaussian)
{
    uint16_t dimensions = speaker->ubm->dimensions;
    int32_t log_sigmas_q12[GMMC_MAX_DIMENSIONS], weight_cost_q12 = 0;
    int direct = speaker->route == ROUTE_DIRECT;
    if (!direct) {
        uint16_t base = speaker->proxies ? load_u16(speaker->proxies + 2 * index) : index;
        weight_cost_q12 = gmmc_gaussian_unshape(ubm_record(speaker->ubm, base), dimensions, gaussian->means,
                                                log_sigmas_q12);
    }
    int32_t weights = row_position(speaker, STREAM_WEIGHTS, index);
    int32_t means = row_position(speaker, STREAM_MEANS, index);
    int32_t variances = row_position(speaker, STREAM_VARIANCES, index);
    for (uint16_t d = 0; d < dimensions; d++) {
        int32_t mean = rounded_shift(stream_value(speaker, STREAM_MEANS, means, d), 14);
        int32_t log_sigma_q12 = rounded_shift(stream_value(speaker, STREAM_VARIANCES, variances, d), 9);
        gaussian->means[d] = (int16_t)lane_clamp(direct ? mean : mean + gaussian->means[d], GMMC_FRAME_MAX);
        log_sigmas_q12[d] = direct ? log_sigma_q12 : log_sigma_q12 + log_sigmas_q12[d];
    }
    weight_cost_q12 -= rounded_shift(stream_value(speaker, STREAM_WEIGHTS, weights, 0), 8);
    gmmc_gaussian_shape(gaussian, dimensions, weight_cost_q12, log_sigmas_q12);
}

static const uint8_t *find_levels(const gmmc_levels *levels, uint16_t family, uint16_t bits)
{
    for (size_t at = 0; levels && levels->size - at >= LEVELS_BYTES;) {
        const uint8_t *table = levels->bytes + at;
        uint16_t table_bits = load_u16(table + LEVELS_BITS);
        if (table_bits < 1 || table_bits > 16 || levels->size - at - LEVELS_BYTES < (uint32_t)2 << table_bits)
            break;
        if (table_bits == bits && load_u16(table + LEVELS_FAMILY) == family) {
            uint32_t all = 0;
            for (uint32_t level = 0; level < (uint32_t)1 << (bits - 1); level++)
                all |= load_u32(table + LEVELS_BYTES + 4 * level);
            return all < MAX_LEVEL_Q20 ? table + LEVELS_BYTES : NULL;
        }
        at += LEVELS_BYTES + ((size_t)2 << table_bits);
    }
    return NULL;
}

/* Points into the payload, and returns whether its parts fill the file exactly. */
static int view_payload(gmmc_speaker *speaker, uint8_t present)
{
    uint32_t at = SPEAKER_BYTES + LLOYD_BYTES, end = speaker->size - CHECKSUM_BYTES;
    uint32_t count = speaker->components;
    speaker->proxies = speaker->route == ROUTE_PROXY ? speaker->bytes + at : NULL;
    for (uint32_t index = 0; speaker->proxies && index < count; index++, at += 2)
        if (at + 2 > end || load_u16(speaker->bytes + at) >= speaker->ubm->components)
            return 0;
    for (int kind = 0; kind < 3; kind++) {
        gmmc_stream *stream = &speaker->streams[kind];
        uint32_t rows = count, columns = kind == STREAM_WEIGHTS ? 1 : speaker->ubm->dimensions;
        stream->mask = stream->statistics = stream->indices = NULL;
        if (!(present >> kind & 1))
            continue;
        if (speaker->route != ROUTE_DIRECT) {
            stream->mask = speaker->bytes + at;
            if ((at += (count + 7) / 8) > end)
                return 0;
            rows = rank_of(stream->mask, count);
        }
        uint32_t length = COLUMN_BYTES * columns + (rows * columns * speaker->bits + 7) / 8;
        if (length > end - at)
            return 0;
        stream->statistics = speaker->bytes + at;
        stream->indices = stream->statistics + COLUMN_BYTES * columns;
        at += length;
    }
    return at == end;
}

GMMC_COLD gmmc_status gmmc_lloyd_open(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes,
                                      size_t size, const gmmc_levels *levels)
{
    gmmc_status status = start_opening(speaker, ubm, bytes, size);
    if (status != GMMC_OK)
        return status;
    if (load_u8(bytes + SPEAKER_CODEC) != CODEC_LLOYD)
        return GMMC_UNSUPPORTED;
    if (load_u32(bytes + SPEAKER_UBM_ID) != ubm->id)
        return GMMC_WRONG_UBM;
    if ((uint32_t)size != size)
        return GMMC_INVALID;
    speaker->ubm = ubm;
    speaker->bytes = bytes;
    speaker->size = (uint32_t)size;
    if (load_u8(bytes + SPEAKER_VERSION) == VOICEPRINT_VERSION)
        return finish_opening(speaker, gmmc_print_view(speaker));
    if (size < SPEAKER_BYTES + LLOYD_BYTES + CHECKSUM_BYTES)
        return finish_opening(speaker, GMMC_INVALID);
    const uint8_t *header = bytes + SPEAKER_BYTES;
    uint8_t present = load_u8(header + LLOYD_STREAMS);
    speaker->route = load_u8(header + LLOYD_ROUTE);
    speaker->bits = load_u8(header + LLOYD_BITS);
    speaker->components = load_u16(header + LLOYD_COMPONENTS);
    if (speaker->route > ROUTE_PROXY || speaker->bits < 1 || speaker->bits > 16 || present > 7 ||
        load_u8(header + LLOYD_DIMENSIONS) != ubm->dimensions || !speaker->components ||
        speaker->components > MAX_COMPONENTS ||
        (speaker->route == ROUTE_ADAPTED && speaker->components != ubm->components) ||
        (speaker->route == ROUTE_DIRECT && present != 7) || !view_payload(speaker, present))
        return finish_opening(speaker, GMMC_INVALID);
    int means_only = speaker->route == ROUTE_ADAPTED && !(present & ~(1 << STREAM_MEANS));
    speaker->mean_shift = means_only ? lloyd_mean_shift : NULL;
    speaker->levels = find_levels(levels, speaker->route == ROUTE_DIRECT, speaker->bits);
    return finish_opening(speaker, speaker->levels ? GMMC_OK : GMMC_NO_LEVELS);
}
