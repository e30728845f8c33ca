/* The host library: the core's arithmetic in batches and on SIMD kernels, and the encoders.
 * Every result equals the core's, bit for bit. A function that allocates returns GMMC_NO_ROOM if it cannot.
 */
#ifndef GMMC_HOST_H
#define GMMC_HOST_H

#include "gmmc.h"
#include "internal.h"

/* Declarations shared with the Python binding start here. */

typedef struct gmmc_kernel gmmc_kernel;
typedef struct gmmc_roster gmmc_roster;
typedef struct gmmc_tables gmmc_tables;

/* The kernels that this CPU can run, fastest first, then NULL. The last one is plain C. */
const gmmc_kernel *gmmc_kernel_at(size_t position);
const char *gmmc_kernel_name(const gmmc_kernel *kernel);

/* Multiplies samples by `scale`, and rounds them to PCM, to even on a tie. Returns their peak before scaling,
 * which is NaN or infinite if any of them is. */
float gmmc_round_samples(const float *samples, size_t count, float scale, int16_t *pcm);
/* The same for samples that are 16-bit PCM, and which it first writes to `samples`, at full scale 1. */
float gmmc_rescale_pcm(const int16_t *source, float *samples, size_t count, float scale, int16_t *pcm);

/* Frames are rows of int16, padded to a multiple of 4. Returns 0 if a value is NaN or infinite. */
int gmmc_quantise_frames(const gmmc_kernel *kernel, const float *features, size_t count, uint16_t dimensions,
                         const float *centres, const float *gains, int16_t *frames);

/* A UBM's matrices, laid out for one kernel. They view the UBM, and may be shared between threads. Returns
 * NULL if there is no room. */
gmmc_tables *gmmc_tables_create(const gmmc_kernel *kernel, const gmmc_ubm *ubm);
void gmmc_tables_destroy(gmmc_tables *tables);

/* Returns the frames written. `frames` has room for one for each hop of samples, and two more. */
size_t gmmc_frontend_batch(const gmmc_tables *tables, gmmc_frontend *frontend, const int16_t *pcm,
                           size_t count, int16_t *frames);
/* The voice network by itself: `steps` pairs of frames of centred bands to a pool, and a pool to a vector. */
void gmmc_voice_batch(const gmmc_tables *tables, gmmc_voice *voice, const int16_t *bands_q7, size_t steps);
void gmmc_vector_batch(const gmmc_tables *tables, const gmmc_pool *pool, int8_t *vector);

/* What one voiceprint leaves for the next, which then costs less the less has changed. Start it at zero. */
typedef struct {
    int16_t centred_q8[GMMC_PRINT_ROWS][GMMC_PRINT_COLUMNS];
    int32_t products[32]; /* one for each direction */
} gmmc_compensator;

/* As gmmc_voiceprint_make. */
void gmmc_voiceprint_batch(const gmmc_tables *tables, gmmc_compensator *compensator,
                           const gmmc_statistics *statistics, const gmmc_pool *pool, gmmc_voiceprint *print);

/* One stream of audio against one voiceprint, for a decision after every few samples. */
typedef struct {
    gmmc_frontend frontend;
    int32_t llr_q16, score_q16; /* of the speech so far, once there is any */
    /* The rest is private. */
    const gmmc_tables *tables;
    gmmc_statistics statistics;
    gmmc_compensator compensator;
    int8_t levels[GMMC_PRINT_VALUES + GMMC_VECTOR];
    gmmc_lengths lengths;
    int32_t spread_q10, terms_q16[4];
} gmmc_attempt;

gmmc_status gmmc_attempt_start(gmmc_attempt *attempt, const gmmc_tables *tables, const uint8_t *file,
                               size_t size);
/* Returns the frames of speech so far, or 0 until gmmc_heard_enough. */
uint32_t gmmc_attempt_hear(gmmc_attempt *attempt, const int16_t *pcm, size_t count);

void gmmc_statistics_batch(const gmmc_tables *tables, gmmc_statistics *statistics, const int16_t *frames,
                           const gmmc_selection *selections, size_t count);

/* Writes `count` records. Means are [count][dimensions] in feature units, as are log2 sigmas. */
void gmmc_build_records(size_t count, uint16_t dimensions, const int32_t *weight_costs_q12,
                        const int16_t *means, const int32_t *log_sigmas_q12, uint8_t *records);

/* `variety` may be NULL. */
gmmc_status gmmc_select_batch(const gmmc_kernel *kernel, const gmmc_ubm *ubm, const int16_t *frames,
                              size_t count, int exhaustive, gmmc_selection *selections,
                              gmmc_variety *variety);

/* Adds posterior sums of [1, x] and, if `squares`, x^2, to the rows of `sums`, visiting every record.
 * Adds the frames' cost, in bits, to *cost. */
gmmc_status gmmc_accumulate(const gmmc_kernel *kernel, const uint8_t *records, uint16_t components,
                            uint16_t dimensions, const int16_t *frames, size_t count, int squares,
                            double *sums, double *cost);

/* A roster holds speakers expanded for scoring, sixteen to a tile. File n is files[starts[n]..starts[n + 1]).
 * On failure *failed is the file at fault. */
gmmc_status gmmc_roster_create(const gmmc_kernel *kernel, const gmmc_ubm *ubm, const gmmc_levels *levels,
                               const uint8_t *files, const uint64_t *starts, size_t count,
                               gmmc_roster **roster, size_t *failed);
void gmmc_roster_destroy(gmmc_roster *roster);
size_t gmmc_roster_bytes(const gmmc_roster *roster);
/* Adds to totals[n] for each speaker n that `wanted` marks, and maybe others. NULL marks all. */
gmmc_status gmmc_roster_score(const gmmc_roster *roster, const int16_t *frames,
                              const gmmc_selection *selections, size_t count, const uint8_t *wanted,
                              int64_t *totals);
/* Adds to products[n] the dot product of a mean-only speaker's shifts, in Q6 units of z, with `values`, which
 * has a row for each Gaussian, padded to a multiple of 4. */
void gmmc_roster_products(const gmmc_roster *roster, const float *values, float *products);
void gmmc_roster_results(const gmmc_roster *roster, const int64_t *totals, uint32_t frames, int32_t *llrs_q16,
                         int32_t *scores_q16);

/* A gallery holds voiceprint files, which are as for a roster. The caller owns the arrays.
 * gmmc_gallery_fill writes the last four, which have a row for each speaker. */
typedef struct {
    size_t count;
    const uint8_t *files;
    const uint64_t *starts;
    int8_t *vectors;
    int32_t *inverse_lengths_q30, *speech_terms_q16, *size_terms_q16;
} gmmc_gallery;

typedef struct {
    int32_t place, score_q16, llr_q16;
} gmmc_match;

/* The most that the shifts' cosine is taken to be: `base`, plus `rise` times the vectors' if that is
 * positive. Lengths are rounded down, so a cosine can pass 1, but none passes 8/7. */
typedef struct {
    float base, rise;
} gmmc_shift_limit;

/* On failure *failed is the file at fault. */
gmmc_status gmmc_gallery_fill(const gmmc_gallery *gallery, const gmmc_ubm *ubm, size_t *failed);
void gmmc_gallery_score(const gmmc_kernel *kernel, const gmmc_gallery *gallery, const gmmc_ubm *ubm,
                        const gmmc_voiceprint *print, gmmc_likeness *likenesses, int32_t *scores_q16);
/* `best_q16` is a heap of the `top` highest scores so far, least first, to carry from gallery to gallery.
 * Start it at INT32_MIN. This lists every speaker who enters the heap or ties with its least, and returns
 * how many. `matches` has room for the whole gallery.
 * It passes over whoever could not, even with shifts at the `limit`. */
size_t gmmc_gallery_search(const gmmc_kernel *kernel, const gmmc_gallery *gallery, const gmmc_ubm *ubm,
                           const gmmc_voiceprint *print, gmmc_shift_limit limit, int32_t *best_q16,
                           size_t top, gmmc_match *matches);

/* A bank's seal for each name and file. Each name ends in a zero, and the files are as for a roster. */
void gmmc_seals(const char *names, const uint8_t *files, const uint64_t *starts, size_t count,
                uint32_t *seals);

/* A column of text goes to `numbers`, or if that is NULL, to `codes`, which number its distinct words.
 * Word n is text[spans[2n]..spans[2n + 1]). Each array has room for every row, and `words` starts at 0. */
typedef struct {
    double *numbers;
    uint32_t *codes, *spans, words;
} gmmc_column;

/* Each of the rows ends in a newline. A separator of 0 means spaces and tabs. Returns 0 unless every row has
 * just `width` fields, none of them empty, and at most `longest_line` bytes. */
int gmmc_split_rows(const char *text, size_t rows, char separator, size_t longest_line, gmmc_column *columns,
                    size_t width);

/* For the bootstrap. `counts` has a row of `draws` values under 16 for each speaker. Trial t weighs the
 * product of rows first[t] and second[t]. This adds up the weights of `trials` trials, into `totals`. */
void gmmc_weigh_trials(const uint8_t *counts, size_t draws, const uint16_t *first, const uint16_t *second,
                       size_t trials, int64_t *totals);

/* A mean-only speaker's shifts, [M][D], in Q6 units of z. */
void gmmc_expand_shifts(const gmmc_kernel *kernel, const gmmc_speaker *speaker, int16_t *shifts);

/* Quantises (value - offset) / spread, column by column, to one of the 2^bits levels that the ascending
 * `thresholds` divide, and packs the indices. `packed` has 8 spare bytes. */
void gmmc_pack_indices(const double *values, size_t rows, size_t columns, const double *offsets,
                       const double *spreads, const double *thresholds, uint8_t bits, uint8_t *packed);
void gmmc_unpack_indices(const uint8_t *packed, size_t rows, size_t columns, const double *offsets,
                         const double *spreads, const double *levels, uint8_t bits, double *values);

/* `encoder` is gmmc_compact_encoder_size() bytes. `price` is the squared error, in steps, that a bit is
 * worth. */
size_t gmmc_compact_encoder_size(void);
void gmmc_compact_begin(void *encoder, const gmmc_ubm *ubm, uint8_t step, float price, uint8_t *payload,
                        size_t capacity);
/* Codes the next `rows` rows of `values`, given in steps, and replaces them with their levels. */
void gmmc_compact_rows(void *encoder, float *values, uint32_t rows);
/* Returns the payload's size, which is over the capacity if it did not fit. */
size_t gmmc_compact_end(void *encoder);

/* Declarations shared with the Python binding end here. */

#endif
