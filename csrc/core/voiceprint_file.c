/* Reads a voiceprint file in place: the paper's mask and Lloyd-Max indices, then the network's vector. */
#include "arithmetic.h"
#include "internal.h"
#include "levels.h"
#include "shapes.h"
#include "speaker.h"

GMMC_INLINE int is_coded(const gmmc_speaker *speaker, uint32_t row)
{
    return load_u8(speaker->streams[STREAM_MEANS].mask + row / 8) >> row % 8 & 1;
}

/* How many of the first `count` Gaussians are coded. */
static uint32_t coded_before(const gmmc_speaker *speaker, uint32_t count)
{
    uint32_t coded = 0;
    while (count--)
        coded += (uint32_t)is_coded(speaker, count);
    return coded;
}

/* A row of indices takes whole bytes, as does a row's worth of the vector. */
static void read_levels(const uint8_t *indices, uint8_t bits, int8_t *levels)
{
    for (uint32_t at = 0; at < GMMC_PRINT_COLUMNS; at++)
        levels[at] = (int8_t)print_level(load_bits(indices, at * bits, bits), bits);
}

int gmmc_print_row(const gmmc_speaker *speaker, uint32_t row, const uint8_t **indices, int8_t *levels)
{
    uint8_t bits = row < speaker->components ? speaker->bits : (uint8_t)vector_bits(speaker->bits);
    if (row < speaker->components ? !is_coded(speaker, row) : !speaker->has_vector)
        return 0;
    read_levels(*indices, bits, levels);
    *indices += GMMC_PRINT_COLUMNS / 8 * bits;
    return 1;
}

static int print_mean_shift(const gmmc_speaker *speaker, uint16_t index, int16_t *shift)
{
    int8_t levels[GMMC_PRINT_COLUMNS];
    const uint8_t *indices = speaker->streams[STREAM_MEANS].indices;
    indices += coded_before(speaker, index) * (GMMC_PRINT_COLUMNS / 8) * speaker->bits;
    if (!gmmc_print_row(speaker, index, &indices, levels))
        return 0;
    int32_t magnitudes = 0;
    for (int d = 0; d < GMMC_PRINT_COLUMNS; d++) {
        shift[d] = (int16_t)within(rounded(levels[d] * print_spread_q10(speaker->bytes), 10), -127, 127);
        magnitudes |= lane_abs(shift[d]);
    }
    return (int)magnitudes;
}

GMMC_COLD uint32_t gmmc_print_frames(const gmmc_speaker *speaker)
{
    /* The file holds eighths of an octave. */
    int32_t eighths = lane_min(load_u8(speaker->bytes + SPEAKER_SPEECH), 30 * 8);
    uint32_t fraction_q16 = (uint32_t)exp2_minus_q16((8 - eighths % 8) * 512);
    return (uint32_t)((((uint64_t)fraction_q16 << (eighths / 8 + 1)) + 32768) >> 16);
}

void gmmc_lengths_of(gmmc_lengths *lengths, uint32_t of_shifts, uint32_t of_vector)
{
    lengths->energy = of_shifts;
    lengths->inverse_q30[0] = gmmc_inverse_root_q30(of_shifts);
    lengths->inverse_q30[1] = gmmc_inverse_root_q30(of_vector);
}

GMMC_COLD gmmc_status gmmc_print_view(gmmc_speaker *speaker)
{
    const uint8_t *header = speaker->bytes + SPEAKER_BYTES;
    gmmc_stream *stream = &speaker->streams[STREAM_MEANS];
    uint32_t start = SPEAKER_BYTES + VOICEPRINT_BYTES + (speaker->ubm->components + 7u) / 8;
    if (speaker->ubm->version != VOICEPRINT_VERSION || speaker->size < start + CHECKSUM_BYTES)
        return GMMC_INVALID;
    speaker->components = speaker->ubm->components;
    speaker->is_print = 1;
    speaker->route = ROUTE_ADAPTED;
    speaker->bits = load_u8(header + VOICEPRINT_BITS);
    uint8_t flags = load_u8(header + VOICEPRINT_FLAGS);
    speaker->has_vector = flags & 1;
    speaker->mean_shift = print_mean_shift;
    stream->mask = header + VOICEPRINT_BYTES;
    stream->indices = speaker->bytes + start;
    uint32_t size = gmmc_print_bytes(speaker->ubm, speaker->bits, coded_before(speaker, speaker->components),
                                     speaker->has_vector);
    int valid = speaker->bits >= 1 && speaker->bits <= MOST_PRINT_BITS && flags <= 3;
    return valid && speaker->size == size ? GMMC_OK : GMMC_INVALID;
}

uint32_t gmmc_print_bytes(const gmmc_ubm *ubm, uint32_t bits, uint32_t rows, int has_vector)
{
    uint32_t indices = rows * GMMC_PRINT_COLUMNS * bits + (has_vector ? GMMC_VECTOR * vector_bits(bits) : 0);
    return SPEAKER_BYTES + VOICEPRINT_BYTES + (ubm->components + 7u) / 8 + indices / 8 + CHECKSUM_BYTES;
}
