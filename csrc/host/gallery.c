/* Many voiceprint files, compared with one voiceprint. Only their vectors are expanded. */
#include <math.h>
#include <string.h>

#include "arithmetic.h"
#include "kernel.h"
#include "levels.h"
#include "shapes.h"
#include "speaker.h"

/* So few that fetching the next ones overlaps with the arithmetic on these. */
#define SPEAKERS_AT_ONCE 16
#define SPEAKERS_AHEAD 48
#define SPEECH_TERM 2
#define SIZE_TERM 3
#define LOWEST_SCORE_Q16 (-((int32_t)1 << 30))
/* Covers rounding: this much of the calibration's weights, and as much again of a score of 1. */
#define SLACK 1e-4f

typedef struct {
    const gmmc_kernel *kernel;
    const gmmc_gallery *gallery;
    const gmmc_ubm *ubm;
    const gmmc_voiceprint *print;
    int32_t test_term_q16;
    int16_t shifts[GMMC_PRINT_VALUES], vector[GMMC_VECTOR];
} query;

/* A weighted sum of the quality terms, once the attempt's is known. */
typedef struct {
    float constant, of_speech, of_size;
} quality_sum;

/* The calibration for two vectors, in floating point, as it applies to one attempt. */
typedef struct {
    quality_sum offset, shift_slope, vector_slope;
    float own_scale;
    gmmc_shift_limit limit;
} ceiling_rule;

/* gmmc_inverse_root_q30, on hardware that has roots and division. */
static int32_t inverse_root_q30(uint32_t energy)
{
    return energy ? (int32_t)(((int64_t)1 << 33) / (int32_t)sqrt(64.0 * energy)) : 0;
}

static coded_rows rows_of(const gmmc_ubm *ubm, const uint8_t *file)
{
    const uint8_t *mask = file + SPEAKER_BYTES + VOICEPRINT_BYTES;
    uint32_t mask_bytes = (ubm->components + 7u) / 8;
    coded_rows rows = {mask + mask_bytes, 0, load_u8(file + SPEAKER_BYTES + VOICEPRINT_BITS)};
    for (uint32_t at = 0; at < mask_bytes; at++)
        rows.mask |= (uint64_t)mask[at] << 8 * at;
    rows.mask &= UINT64_MAX >> (64 - ubm->components);
    return rows;
}

static void admit(const gmmc_gallery *gallery, const gmmc_speaker *speaker, size_t at)
{
    int8_t *vector = gallery->vectors + at * GMMC_VECTOR;
    uint32_t bits = vector_bits(speaker->bits);
    int32_t terms_q16[CALIBRATION_TERMS];
    if (speaker->has_vector) {
        const uint8_t *checksum = speaker->bytes + speaker->size - CHECKSUM_BYTES;
        gmmc_unpack_levels(checksum - GMMC_VECTOR / 8 * bits, GMMC_VECTOR, bits, vector);
    } else {
        memset(vector, 0, GMMC_VECTOR);
    }
    gmmc_quality_terms(speaker->bytes, speaker->size, 0, terms_q16);
    gallery->inverse_lengths_q30[at] = inverse_root_q30(gmmc_energy(vector, GMMC_VECTOR));
    gallery->speech_terms_q16[at] = terms_q16[SPEECH_TERM];
    gallery->size_terms_q16[at] = terms_q16[SIZE_TERM];
}

gmmc_status gmmc_gallery_fill(const gmmc_gallery *gallery, const gmmc_ubm *ubm, size_t *failed)
{
    for (size_t at = 0; at < gallery->count; at++) {
        gmmc_speaker speaker;
        const uint8_t *file = gallery->files + gallery->starts[at];
        size_t size = (size_t)(gallery->starts[at + 1] - gallery->starts[at]);
        gmmc_status status = gmmc_lloyd_open(&speaker, ubm, file, size, NULL);
        *failed = at;
        if (status != GMMC_OK || !speaker.is_print)
            return status != GMMC_OK ? status : GMMC_INVALID;
        admit(gallery, &speaker, at);
    }
    return GMMC_OK;
}

static void start_query(query *asked, const gmmc_kernel *kernel, const gmmc_gallery *gallery,
                        const gmmc_ubm *ubm, const gmmc_voiceprint *print)
{
    asked->kernel = kernel;
    asked->gallery = gallery;
    asked->ubm = ubm;
    asked->print = print;
    asked->test_term_q16 = gmmc_test_term_q16(print->frames);
    for (uint32_t at = 0; at < print_values(ubm); at++)
        asked->shifts[at] = print->shifts_q6[at];
    for (uint32_t at = 0; at < GMMC_VECTOR; at++)
        asked->vector[at] = print->has_vector ? print->vector[at] : 0;
}

/* For the next SPEAKERS_AT_ONCE speakers, or those that are left. Returns how many. */
static size_t vector_products(const query *asked, size_t first, int32_t *products)
{
    const gmmc_gallery *gallery = asked->gallery;
    size_t count = gallery->count - first < SPEAKERS_AT_ONCE ? gallery->count - first : SPEAKERS_AT_ONCE;
    if (first + SPEAKERS_AHEAD + SPEAKERS_AT_ONCE <= gallery->count)
        for (size_t byte = 0; byte < SPEAKERS_AT_ONCE * GMMC_VECTOR; byte += CACHE_LINE)
            __builtin_prefetch(gallery->vectors + (first + SPEAKERS_AHEAD) * GMMC_VECTOR + byte);
    asked->kernel->products((const uint8_t *)gallery->vectors + first * GMMC_VECTOR, count, GMMC_VECTOR,
                            asked->vector, products);
    return count;
}

static int32_t score_of(const query *asked, size_t at, int32_t vector_product, gmmc_likeness *likeness)
{
    const gmmc_gallery *gallery = asked->gallery;
    const uint8_t *file = gallery->files + gallery->starts[at];
    const coded_rows rows = rows_of(asked->ubm, file);
    /* A SIMD kernel reads into the next file, so the last one goes to plain C. */
    int is_last = at + 1 == gallery->count;
    coded_sums sums = (is_last ? gmmc_plain_coded_sums : asked->kernel->coded_sums)(&rows, asked->shifts);
    const int32_t products[2] = {sums.product, vector_product};
    const gmmc_lengths lengths = {
        .energy = sums.energy,
        .inverse_q30 = {inverse_root_q30(sums.energy), gallery->inverse_lengths_q30[at]}};
    const int32_t terms_q16[CALIBRATION_TERMS] = {65536, asked->test_term_q16, gallery->speech_terms_q16[at],
                                                  gallery->size_terms_q16[at]};
    gmmc_print_likeness(asked->ubm, asked->print, print_spread_q10(file), &lengths, products, likeness);
    return gmmc_print_score_q16(asked->ubm, likeness, terms_q16);
}

void gmmc_gallery_score(const gmmc_kernel *kernel, const gmmc_gallery *gallery, const gmmc_ubm *ubm,
                        const gmmc_voiceprint *print, gmmc_likeness *likenesses, int32_t *scores_q16)
{
    query asked;
    start_query(&asked, kernel, gallery, ubm, print);
    for (size_t first = 0; first < gallery->count; first += SPEAKERS_AT_ONCE) {
        int32_t products[SPEAKERS_AT_ONCE];
        size_t count = vector_products(&asked, first, products);
        for (size_t at = first; at < first + count; at++)
            scores_q16[at] = score_of(&asked, at, products[at - first], &likenesses[at]);
    }
}

/* In Q16. `field` is of the calibration for when both sides have a vector. */
static quality_sum quality_sum_of(const query *asked, uint32_t field, float *slack_q16)
{
    float weights[CALIBRATION_TERMS];
    for (uint32_t term = 0; term < CALIBRATION_TERMS; term++) {
        weights[term] = (float)load_i32_at(asked->ubm->scoring + SCORING_BYTES + field, term);
        *slack_q16 += SLACK * fabsf(weights[term]);
    }
    return (quality_sum){weights[0] + weights[TEST_TERM] * (float)asked->test_term_q16 / 65536,
                         weights[SPEECH_TERM] / 65536, weights[SIZE_TERM] / 65536};
}

static inline float value_of(quality_sum sum, float speech_q16, float size_q16)
{
    return sum.constant + sum.of_speech * speech_q16 + sum.of_size * size_q16;
}

static inline float not_negative(float value)
{
    return value > 0 ? value : 0;
}

static ceiling_rule rule_for(const query *asked, gmmc_shift_limit limit)
{
    float slack_q16 = SLACK * 65536;
    ceiling_rule rule;
    rule.offset = quality_sum_of(asked, SCORING_OFFSETS, &slack_q16);
    rule.shift_slope = quality_sum_of(asked, SCORING_SHIFT_SLOPES, &slack_q16);
    rule.vector_slope = quality_sum_of(asked, SCORING_VECTOR_SLOPES, &slack_q16);
    rule.offset.constant += slack_q16;
    rule.own_scale = (float)asked->print->lengths.inverse_q30[1] * 0x1p-60f;
    rule.limit = limit;
    return rule;
}

/* The most that each speaker could score, given its vector's product. */
static void find_ceilings(const ceiling_rule *rule, const gmmc_gallery *gallery, size_t first, size_t count,
                          const int32_t *restrict products, float *restrict ceilings_q16)
{
    for (size_t at = 0; at < count; at++) {
        float speech_q16 = (float)gallery->speech_terms_q16[first + at];
        float size_q16 = (float)gallery->size_terms_q16[first + at];
        float scale = (float)gallery->inverse_lengths_q30[first + at] * rule->own_scale;
        float cosine = (float)products[at] * scale;
        float shift_cosine = rule->limit.base + rule->limit.rise * not_negative(cosine);
        float ceiling_q16 = value_of(rule->offset, speech_q16, size_q16) +
                            not_negative(value_of(rule->shift_slope, speech_q16, size_q16)) * shift_cosine +
                            not_negative(value_of(rule->vector_slope, speech_q16, size_q16)) * cosine;
        /* Without two vectors, there is nothing to go by. */
        ceilings_q16[at] = scale > 0 ? ceiling_q16 : INFINITY;
    }
}

/* Puts `score` in place of the least of a heap's. */
static void replace_least(int32_t *heap, size_t count, int32_t score)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= score)
            break;
        heap[at] = heap[child];
    }
    heap[at] = score;
}

/* Speakers who wait to be scored, so that many files can be fetched from memory together. */
typedef struct {
    size_t count, places[2 * SPEAKERS_AT_ONCE];
    int32_t products[2 * SPEAKERS_AT_ONCE];
} shortlist_queue;

/* Adds the speakers whose ceilings reach the bar. */
static void enqueue(shortlist_queue *queue, const gmmc_gallery *gallery, size_t first, size_t count,
                    const int32_t *products, const float *ceilings_q16, int32_t bar_q16)
{
    /* Scores stop at the lowest, but ceilings do not. */
    const float least_q16 = bar_q16 > LOWEST_SCORE_Q16 ? (float)bar_q16 : -INFINITY;
    int any = 0;
    for (size_t at = 0; at < count; at++)
        any |= ceilings_q16[at] >= least_q16;
    for (size_t at = 0; any && at < count; at++) {
        queue->places[queue->count] = first + at;
        queue->products[queue->count] = products[at];
        queue->count += ceilings_q16[at] >= least_q16;
        __builtin_prefetch(gallery->starts + first + at);
    }
}

static void fetch_files(const shortlist_queue *queue, const gmmc_gallery *gallery)
{
    for (size_t place = 0; place < queue->count; place++) {
        const uint64_t *starts = gallery->starts + queue->places[place];
        for (uint64_t byte = starts[0]; byte < starts[1]; byte += CACHE_LINE)
            __builtin_prefetch(gallery->files + byte);
    }
}

size_t gmmc_gallery_search(const gmmc_kernel *kernel, const gmmc_gallery *gallery, const gmmc_ubm *ubm,
                           const gmmc_voiceprint *print, gmmc_shift_limit limit, int32_t *best_q16,
                           size_t top, gmmc_match *matches)
{
    query asked;
    shortlist_queue queue = {0};
    size_t found = 0;
    start_query(&asked, kernel, gallery, ubm, print);
    const ceiling_rule rule = rule_for(&asked, limit);
    for (size_t first = 0; first < gallery->count; first += SPEAKERS_AT_ONCE) {
        int32_t products[SPEAKERS_AT_ONCE];
        float ceilings_q16[SPEAKERS_AT_ONCE];
        size_t count = vector_products(&asked, first, products);
        find_ceilings(&rule, gallery, first, count, products, ceilings_q16);
        enqueue(&queue, gallery, first, count, products, ceilings_q16, best_q16[0]);
        if (queue.count < SPEAKERS_AT_ONCE && first + count < gallery->count)
            continue;
        fetch_files(&queue, gallery);
        for (size_t place = 0; place < queue.count; place++) {
            gmmc_likeness likeness;
            size_t at = queue.places[place];
            int32_t score_q16 = score_of(&asked, at, queue.products[place], &likeness);
            if (score_q16 >= best_q16[0]) {
                replace_least(best_q16, top, score_q16);
                matches[found++] = (gmmc_match){(int32_t)at, score_q16, likeness.llr_q16};
            }
        }
        queue.count = 0;
    }
    return found;
}
