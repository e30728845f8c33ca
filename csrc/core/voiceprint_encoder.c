/* A voiceprint to a speaker file. */
#include "arithmetic.h"
#include "file.h"
#include "internal.h"
#include "levels.h"
#include "shapes.h"
#include "speaker.h"

/* More bits pay only while most of the Gaussians still fit. */
#define WANTED_QUARTERS 3

GMMC_COLD void gmmc_print_plan(const gmmc_ubm *ubm, size_t size, int has_vector, uint32_t *bits,
                               uint32_t *rows)
{
    uint32_t wanted = (uint32_t)ubm->components * WANTED_QUARTERS / 4;
    for (*bits = MOST_PRINT_BITS; *bits > 1 && gmmc_print_bytes(ubm, *bits, wanted, has_vector) > size;)
        --*bits;
    for (*rows = ubm->components; *rows && gmmc_print_bytes(ubm, *bits, *rows, has_vector) > size;)
        --*rows;
}

static uint8_t *store(uint8_t *out, uint32_t value, int bytes)
{
    for (; bytes--; value >>= 8)
        *out++ = (uint8_t)value;
    return out;
}

/* Sets the bits of the `rows` Gaussians that moved most, or of all that moved. Returns how many, and their
 * energy. */
static uint32_t choose_rows(const gmmc_voiceprint *print, uint32_t components, uint32_t rows, uint8_t *mask,
                            uint32_t *total)
{
    uint32_t energies[GMMC_PRINT_ROWS] = {0}, chosen = 0;
    for (uint32_t row = 0; row < components; row++)
        energies[row] = gmmc_energy(print->shifts_q6 + row * GMMC_PRINT_COLUMNS, GMMC_PRINT_COLUMNS);
    store(mask, 0, (int)(components + 7) / 8);
    for (*total = 0; chosen < rows; chosen++) {
        uint32_t best = 0;
        for (uint32_t row = 1; row < components; row++)
            best = energies[row] > energies[best] ? row : best;
        if (!energies[best])
            break;
        mask[best / 8] |= (uint8_t)(1 << best % 8);
        *total += energies[best];
        energies[best] = 0;
    }
    return chosen;
}

/* The index of the level nearest to value / spread. */
static uint32_t nearest_index(int32_t value, int32_t spread_q10, uint32_t bits)
{
    uint32_t index = 0;
    for (uint32_t step = (uint32_t)1 << (bits - 1); step; step >>= 1)
        if (value * 2048 >=
            (print_level(index + step - 1, bits) + print_level(index + step, bits)) * spread_q10)
            index += step;
    return index;
}

/* `count` is a multiple of 8. */
static uint8_t *pack(uint8_t *out, const int8_t *values, uint32_t count, int32_t spread_q10, uint32_t bits)
{
    for (uint32_t at = 0, waiting = 0, filled = 0; at < count; at++) {
        waiting |= nearest_index(values[at], spread_q10, bits) << filled;
        for (filled += bits; filled >= 8; filled -= 8, waiting >>= 8)
            *out++ = (uint8_t)waiting;
    }
    return out;
}

GMMC_COLD uint32_t gmmc_print_encode(const gmmc_voiceprint *print, const gmmc_ubm *ubm, uint32_t bits,
                                     uint32_t rows, uint8_t *file)
{
    uint8_t *header = file + SPEAKER_BYTES, *mask = header + VOICEPRINT_BYTES;
    uint32_t energy;
    rows = choose_rows(print, ubm->components, rows, mask, &energy);
    int32_t spread_q10 = UNIT_SPREAD_Q10;
    if (bits < MOST_PRINT_BITS && rows)
        spread_q10 = (int32_t)gmmc_root(energy * 32 / rows);

    store(file, SPEAKER_MAGIC_VALUE, 2);
    file[SPEAKER_VERSION] = VOICEPRINT_VERSION;
    file[SPEAKER_CODEC] = CODEC_LLOYD;
    store(file + SPEAKER_UBM_ID, ubm->id, 4);
    store(file + SPEAKER_SCORE_OFFSET, 0, 2);
    store(file + SPEAKER_SCORE_GAIN, 256, 2);
    file[SPEAKER_SPEECH] = print->frames ? (uint8_t)rounded(log2_q16((int32_t)print->frames), 13) : 0;
    header[VOICEPRINT_BITS] = (uint8_t)bits;
    header[VOICEPRINT_FLAGS] = print->has_vector;
    store(header + VOICEPRINT_SPREAD, (uint32_t)spread_q10, 2);

    uint8_t *out = mask + (ubm->components + 7) / 8;
    for (uint32_t row = 0; row < ubm->components; row++)
        if (mask[row / 8] >> row % 8 & 1)
            out =
                pack(out, print->shifts_q6 + row * GMMC_PRINT_COLUMNS, GMMC_PRINT_COLUMNS, spread_q10, bits);
    if (print->has_vector)
        out = pack(out, print->vector, GMMC_VECTOR, UNIT_SPREAD_Q10, vector_bits(bits));
    uint32_t size = (uint32_t)(out - file);
    store(out, gmmc_crc32(0, file, size), CHECKSUM_BYTES);
    return size + CHECKSUM_BYTES;
}
