/* Many voiceprints, compared with one in a single pass over a matrix. */
#include "arithmetic.h"
#include "kernel.h"
#include "shapes.h"
#include "speaker.h"

#define SPEAKERS_AT_ONCE 256

static void admit(const gmmc_gallery *gallery, const gmmc_speaker *speaker, size_t at)
{
    const uint8_t *indices = speaker->streams[STREAM_MEANS].indices;
    int8_t *parts[2] = {gallery->shifts + at * print_values(speaker->ubm),
                        gallery->vectors + at * GMMC_VECTOR};
    uint32_t rows[2] = {speaker->components, VECTOR_ROWS}, energies[2];
    for (uint32_t part = 0; part < 2; part++) {
        for (uint32_t row = 0; row < rows[part]; row++)
            gmmc_print_row(speaker, part * rows[0] + row, &indices, parts[part] + row * GMMC_PRINT_COLUMNS);
        energies[part] = gmmc_energy(parts[part], rows[part] * GMMC_PRINT_COLUMNS);
    }
    gmmc_gallery_entry *entry = &gallery->entries[at];
    gmmc_lengths_of(&entry->lengths, energies[0], energies[1]);
    entry->spread_q10 = print_spread_q10(speaker->bytes);
    gmmc_quality_terms(speaker->bytes, speaker->size, 0, entry->terms_q16);
}

gmmc_status gmmc_gallery_fill(const gmmc_gallery *gallery, const gmmc_ubm *ubm, const uint8_t *files,
                              const uint64_t *starts, size_t *failed)
{
    for (size_t at = 0; at < gallery->count; at++) {
        gmmc_speaker speaker;
        size_t size = (size_t)(starts[at + 1] - starts[at]);
        gmmc_status status = gmmc_lloyd_open(&speaker, ubm, files + starts[at], size, NULL);
        *failed = at;
        if (status != GMMC_OK || !speaker.is_print)
            return status != GMMC_OK ? status : GMMC_INVALID;
        admit(gallery, &speaker, at);
    }
    return GMMC_OK;
}

void gmmc_gallery_score(const gmmc_kernel *kernel, const gmmc_gallery *gallery, const gmmc_ubm *ubm,
                        const gmmc_voiceprint *print, gmmc_likeness *likenesses, int32_t *scores_q16)
{
    int16_t shifts[GMMC_PRINT_VALUES], vector[GMMC_VECTOR];
    uint32_t values = print_values(ubm);
    for (uint32_t at = 0; at < values; at++)
        shifts[at] = print->shifts_q6[at];
    for (uint32_t at = 0; at < GMMC_VECTOR; at++)
        vector[at] = print->has_vector ? print->vector[at] : 0;
    int32_t test_term_q16 = gmmc_test_term_q16(print->frames);
    for (size_t first = 0; first < gallery->count; first += SPEAKERS_AT_ONCE) {
        int32_t of_shifts[SPEAKERS_AT_ONCE], of_vectors[SPEAKERS_AT_ONCE];
        size_t count = gallery->count - first < SPEAKERS_AT_ONCE ? gallery->count - first : SPEAKERS_AT_ONCE;
        kernel->products((const uint8_t *)gallery->shifts + first * values, count, values, shifts, of_shifts);
        kernel->products((const uint8_t *)gallery->vectors + first * GMMC_VECTOR, count, GMMC_VECTOR, vector,
                         of_vectors);
        for (size_t at = 0; at < count; at++) {
            gmmc_gallery_entry entry = gallery->entries[first + at];
            const int32_t products[2] = {of_shifts[at], of_vectors[at]};
            entry.terms_q16[TEST_TERM] = test_term_q16;
            gmmc_print_likeness(ubm, print, entry.spread_q10, &entry.lengths, products,
                                &likenesses[first + at]);
            scores_q16[first + at] = gmmc_print_score_q16(ubm, &likenesses[first + at], entry.terms_q16);
        }
    }
}
